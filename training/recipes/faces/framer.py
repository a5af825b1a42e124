"""Rebuilds the framer, which is in the package and not a listed model. `hypersinh.vision.faces` has its outputs."""

import math
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from PIL import Image

from hypersinh.activation import Tensor
from hypersinh.arrays import Floats, Pixels
from hypersinh.settings import Settings
from hypersinh.store.manifest import ONNX_FILE
from hypersinh.vision.faces import FRAMER_FILE, PATCH_SHARE, PATCH_SIDE

from ...console import say
from ...fitting.loop import seed_everything
from ...provenance import file_record, provenance, run_identity, with_provenance
from ...publishing.drafts import SAMPLE_ROWS
from ...publishing.saving import network_files
from ...workspace import workspace
from ..sources import CIFAR10, FERPLUS
from .augmentation import grid, sample, turn
from .expression_data import read_ferplus
from .trainer import Trainer, with_precision

EPOCHS = 150
SOURCE_SIDE = 32  # CIFAR-10's, for the faces too, so that sharpness does not tell faces from other things
BATCH_SIZE = 1024
# Standard deviations, about half as wide again as the detector's errors.
SHIFT = 0.09
LOG_ZOOM = 0.17
TILT = math.radians(17)
HARD_NEGATIVE_SHARE = 0.2
FALSE_FACE_WEIGHT = 4
FRAMING_WEIGHTS = (4.0, 4.0, 2.0, 2.0)


def rebuild(name: str, data: Path, settings: Settings, precision: str = "float32") -> None:
    faces = read_ferplus(data)
    with np.load(CIFAR10.locate(data)) as arrays:
        sets = {FERPLUS: faces.pixels[faces.split.train, ..., 0], CIFAR10: arrays["x_train"]}
    records = {source.title: file_record(source.locate(data), len(pictures)) for source, pictures in sets.items()}
    built = provenance(records, precision)
    seed_everything(0)
    network = with_precision(framer_network(), precision)
    with workspace(settings.cache_dir, name, "builtin", run_identity(built)) as folder:
        FramerTrainer(network).train(*framer_examples(*sets.values()), EPOCHS, folder / "framer.npz")
        patches = sets[FERPLUS][:SAMPLE_ROWS, :PATCH_SIDE, :PATCH_SIDE, None].astype(np.float32)
        exported = network_files(with_precision(network, "float32"), patches)[ONNX_FILE]
        settings.models_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (file := settings.models_dir / FRAMER_FILE.name).write_bytes(with_provenance(exported, built))
    say(f"Saved {file}. To use it, copy it over {FRAMER_FILE}")


def framer_network() -> Any:
    patches = keras.Input((PATCH_SIDE, PATCH_SIDE, 1), name="patches")
    values = layers.LayerNormalization(axis=(1, 2, 3), epsilon=1, center=False, scale=False)(patches)
    for filters, pooled in ((16, False), (16, True), (32, False), (48, True), (64, False), (64, True)):
        values = layers.Conv2D(filters, 3, padding="same", use_bias=False)(values)
        values = layers.ReLU()(layers.BatchNormalization(momentum=0.95)(values))
        values = layers.MaxPooling2D()(values) if pooled else values
    summary = layers.Dense(64, activation="relu")(layers.Flatten()(values))
    return keras.Model(patches, layers.Dense(5, dtype="float32")(summary))


def framer_examples(faces: Pixels, others: Pixels) -> tuple[Pixels, Floats]:
    """Grey pictures of one size, and a 1 for each that is a face."""
    size = (SOURCE_SIDE, SOURCE_SIDE)
    pictures = [Image.fromarray(one).convert("L").resize(size, Image.Resampling.LANCZOS) for one in (*faces, *others)]
    return np.array(pictures), np.repeat(np.array([1, 0], np.float32), [len(faces), len(others)])


class FramerTrainer(Trainer):
    """Trains on badly framed faces, and on things that are not faces."""

    def __init__(self, network: Any, seed: int = 0) -> None:
        super().__init__([network], BATCH_SIZE, seed)

    def call(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        patches, is_face, corrections = self.patches(ops.cast(inputs[0], "float32"), inputs[1][:, None, None] > 0)
        outputs = self.networks[0](patches[..., None], training=True)
        framing = ops.sum(ops.abs(outputs[:, 1:] - corrections) * ops.array(FRAMING_WEIGHTS), axis=1) / 4
        missed, invented = ops.softplus(-outputs[:, 0]), FALSE_FACE_WEIGHT * ops.softplus(outputs[:, 0])
        return ops.where(is_face, missed + framing, invented)

    def patches(self, pictures: Tensor, shows_face: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A patch of each picture, whether it is a face, and the corrections that would frame it."""
        uniform, normal = self.augmentation.uniform, self.augmentation.normal
        # Some faces become negatives: turned on their side or head, or so close that only an eye or a mouth shows.
        kind = uniform(pictures) / HARD_NEGATIVE_SHARE
        is_face = ops.logical_and(shows_face, kind >= 1)
        close = ops.logical_and(shows_face, kind < 0.5)
        turned = ops.where(shows_face, ops.logical_and(kind >= 0.5, kind < 1), kind < 2)

        zoom = PATCH_SHARE * ops.exp(normal(pictures, LOG_ZOOM))
        zoom = ops.where(shows_face, zoom, zoom * ops.exp(normal(pictures, 0.3)))
        zoom = ops.where(close, uniform(pictures, 0.2, 0.4), zoom)
        tilt = ops.where(turned, uniform(pictures, 0.45 * math.pi, 1.55 * math.pi), normal(pictures, TILT))
        left, top = (normal(pictures, SHIFT) * ops.where(is_face, 1.0, 2.0) for _ in range(2))
        across, down = grid(PATCH_SIDE)
        x, y = turn(across * zoom, down * zoom, tilt)
        # Reflection hides a picture's true edge, which a photo would not show. False edges teach it to ignore them.
        patches = sample(self.augmentation.mirror(pictures), _reflect(x + left), _reflect(y + top))
        x, y = turn(across + normal(pictures, 0.1), down + normal(pictures, 0.1), normal(pictures, TILT))
        walled = ops.maximum(ops.abs(x), ops.abs(y)) > uniform(pictures, 0.45, 1.2)
        patches = self.augmentation.degrade(ops.where(walled, uniform(pictures, 0, 255), patches))

        corrections = [*turn(-left / zoom, -top / zoom, -tilt), ops.log(PATCH_SHARE / zoom), -tilt]
        return patches, is_face[:, 0, 0], ops.concatenate(corrections, axis=1)[..., 0]


def _reflect(position: Tensor) -> Tensor:
    return 0.5 - ops.abs(ops.mod(position + 0.5, 2) - 1)
