"""Makes clean face crops look like crops from real photos: loosely framed, blurred, dim and compressed.

It is written in `keras.ops`, so it is compiled into the training step. Faces are (count, side, side), from 0 to 255.
"""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from hypersinh.activation import Tensor

# Standard deviations. The first two are those of the detector's boxes around FER's own framing.
SHIFT = 0.05
LOG_ZOOM = 0.11
LOG_ASPECT = 0.05
TILT = math.radians(13)
JPEG_BLOCK = 8


class PhotoAugmentation(keras.layers.Layer):
    """Gives each face its own random mix of faults. Most are slight, so that clean faces stay familiar."""

    def __init__(self, seed: int = 0, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.seeds = keras.random.SeedGenerator(seed)

    def call(self, inputs: Tensor) -> Tensor:
        return self.degrade(self._reframe(ops.cast(inputs[..., 0], "float32")))[..., None]

    def degrade(self, faces: Tensor) -> Tensor:
        """Every fault but the framing."""
        faults = (0.3, self._cover), (0.25, self._blur), (0.5, self._relight), (0.15, self._dim), (0.2, self._compress)
        for chance, fault in faults:
            faces = ops.where(self.uniform(faces) < chance, fault(faces), faces)
        return ops.round(ops.clip(faces, 0, 255))

    def uniform(self, faces: Tensor, low: float = 0, high: float = 1) -> Tensor:
        """One draw for each face."""
        return keras.random.uniform((ops.shape(faces)[0], 1, 1), low, high, seed=self.seeds)

    def normal(self, faces: Tensor, spread: float) -> Tensor:
        return keras.random.normal((ops.shape(faces)[0], 1, 1), stddev=spread, seed=self.seeds)

    def mirror(self, faces: Tensor) -> Tensor:
        return ops.where(self.uniform(faces) < 0.5, ops.flip(faces, 2), faces)

    def _reframe(self, faces: Tensor) -> Tensor:
        across, down = grid(faces.shape[1])
        zoom, stretch = ops.exp(self.normal(faces, LOG_ZOOM)), ops.exp(self.normal(faces, LOG_ASPECT))
        x, y = turn(across * zoom * stretch, down * zoom, self.normal(faces, TILT))
        x, y = x + self.normal(faces, SHIFT), y + self.normal(faces, SHIFT)
        # What lies beyond a crop is unknown, so it is sometimes its edge drawn out and sometimes a plain wall.
        walled = ops.logical_and(ops.maximum(ops.abs(x), ops.abs(y)) > 0.5, self.uniform(faces) < 0.5)
        return ops.where(walled, self.uniform(faces, 0, 255), sample(self.mirror(faces), x, y))

    def _cover(self, faces: Tensor) -> Tensor:
        """A hand, a cup or a strand of hair."""
        across, down = (
            ops.abs(axis - self.uniform(faces, -0.5, 0.5)) < self.uniform(faces, 0.06, 0.22)
            for axis in grid(faces.shape[1])
        )
        return ops.where(ops.logical_and(across, down), self.uniform(faces, 0, 255), faces)

    def _blur(self, faces: Tensor) -> Tensor:
        """Each direction has its own width, as when the camera shakes."""
        positions = np.arange(faces.shape[1], dtype=np.float32)
        squared_gaps = ops.convert_to_tensor((positions[:, None] - positions) ** 2)
        down, across = (ops.softmax(-squared_gaps / (2 * self.uniform(faces, 0.3, 1.3) ** 2)) for _ in range(2))
        return down @ faces @ ops.swapaxes(across, 1, 2)

    def _relight(self, faces: Tensor) -> Tensor:
        across, down = grid(faces.shape[1])
        lamp = ops.exp(across * self.normal(faces, 0.4) + down * self.normal(faces, 0.3))
        return 255 * ops.minimum(lamp * ops.power(faces / 255, ops.exp(self.normal(faces, 0.3))), 1)

    def _dim(self, faces: Tensor) -> Tensor:
        noise = keras.random.normal(ops.shape(faces), seed=self.seeds) * self.uniform(faces, 0, 3)
        return faces * self.uniform(faces, 0.15, 0.6) + noise

    def _compress(self, faces: Tensor) -> Tensor:
        """JPEG's loss: each block's cosine transform is rounded, more coarsely at higher frequencies."""
        side, order = faces.shape[1], np.arange(JPEG_BLOCK)
        cosines = np.cos(np.pi * order[:, None] * (order + 0.5) / JPEG_BLOCK)
        cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
        transform = ops.convert_to_tensor(np.kron(np.eye(side // JPEG_BLOCK), cosines), "float32")
        frequency = np.arange(side, dtype=np.float32) % JPEG_BLOCK
        step = self.uniform(faces, 2, 12) * (1 + (frequency[:, None] + frequency) / 2)
        rounded = step * ops.round(transform @ faces @ ops.transpose(transform) / step)
        return ops.transpose(transform) @ rounded @ transform


def grid(side: int) -> tuple[Tensor, Tensor]:
    """Each pixel's centre, from -0.5 to 0.5, across and down."""
    centres = ops.convert_to_tensor((np.arange(side) + 0.5) / side - 0.5, "float32")
    return centres[None, None, :], centres[None, :, None]


def turn(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    return x * ops.cos(angle) - y * ops.sin(angle), x * ops.sin(angle) + y * ops.cos(angle)


def sample(faces: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Bilinear sampling. TensorFlow cannot compile Keras' own `affine_transform`."""
    side = faces.shape[1]
    x, y = (ops.clip((axis + 0.5) * side - 0.5, 0, side - 1.001) for axis in (x, y))
    left, top = ops.floor(x), ops.floor(y)
    first = ops.cast(top * side + left, "int32") + side * side * ops.arange(ops.shape(faces)[0])[:, None, None]
    a, b, c, d = (ops.take(ops.reshape(faces, (-1,)), first + offset) for offset in (0, 1, side, side + 1))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return upper + (lower - upper) * (y - top)
