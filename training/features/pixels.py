"""Images as pixels. Files are decoded once, onto disk, so that a large set never has to fit in memory."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Integers
from hypersinh.cores import usable_cores
from hypersinh.preparers import PixelPreparer
from hypersinh.store.manifest import PixelFeatures

from ..console import chunks, say
from ..data.examples import Picture, Shape, open_photo, picture_pixels
from ..data.splits import Split
from ..data.targets import Targets
from ..fitting.networks import image_network
from ..options import Hyperparameters
from .augmentation import Augmentation, may_mirror
from .base import Features, epochs_for

MAX_DEFAULT_SIDE = 64
MIN_SIDE = 8
IMAGES_SHOWN = 800_000  # in a whole run
SAMPLED = 100
DECODED_AT_ONCE = 256
BASELINE_ROWS = 10_000
BASELINE_SIDE = 32


class PixelGrids(Features):
    baseline_name = "Pixels with logistic regression"
    baseline_strength = 0.1

    def __init__(self, pictures: Sequence[Picture], shape: Shape, folder: Path) -> None:
        self.preparer = PixelPreparer(PixelFeatures(shape=shape))
        self.shape = shape
        self.augmentation = Augmentation(shift=max(1, min(shape[:2]) // 16))
        self._file = folder / "pixels"
        self.digests: list[bytes] = []
        """Equal for equal images."""
        with self._file.open("wb") as stream, ThreadPoolExecutor(usable_cores()) as pool:
            for part in chunks(pictures, DECODED_AT_ONCE, "Reading images"):
                for pixels in pool.map(lambda picture: picture_pixels(picture, shape), part):
                    stream.write(pixels.tobytes())
                    self.digests.append(hashlib.sha256(pixels.tobytes()).digest())

    def choose_augmentation(self, targets: Targets, split: Split, mirror: bool | None = None) -> None:
        """Settle how training images are varied. By default, a probe decides whether they are mirrored."""
        reason = "as asked"
        if mirror is None:
            mirror, reason = may_mirror(self.batch, targets, split)
        say(f"Mirroring: {'on' if mirror else 'off'}, {reason}.")
        # A number to predict may well be a position, which a shift would make wrong.
        shift = 0 if targets.task == "regression" else self.augmentation.shift
        self.augmentation = Augmentation(shift, mirror)

    def defaults(self, rows: int) -> Hyperparameters:
        batch_size = 128 if rows > 20_000 else 64 if rows > 2_000 else 16
        epochs = epochs_for(IMAGES_SHOWN // batch_size, rows, batch_size, least=10, most=40)
        return Hyperparameters(
            layers=5 if max(self.shape[:2]) <= 32 else 7,
            units=32,
            dropout=0.3,
            weight_decay=0.05,
            learning_rate=0.004,
            batch_size=batch_size,
            epochs=epochs,
            patience=epochs // 2,  # the gains come late, as the rate falls
        )

    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        return image_network(self.shape, outputs, choices)

    def batch(self, rows: Integers) -> Array:
        # Mapped afresh each time, so that pages already read do not pile up in this process.
        stored = np.memmap(self._file, np.uint8, "r").reshape(-1, *self.shape)
        return self.preparer.batch(stored[rows])

    def training_batch(self, rows: Integers, random: np.random.Generator) -> Array:
        return self.augmentation.apply(self.batch(rows), random)

    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        stride = -(-max(self.shape[:2]) // BASELINE_SIDE)

        def matrix(rows: Integers) -> Array:
            parts = np.array_split(rows, -(-len(rows) // DECODED_AT_ONCE))
            return np.concatenate(
                [self.batch(part)[:, ::stride, ::stride].reshape(len(part), -1) / 255 for part in parts]
            )

        rows = np.random.default_rng(0).permutation(split.train)[:BASELINE_ROWS]
        return rows, matrix(rows), matrix(split.test)


def sampled_shapes(pictures: Sequence[Picture]) -> set[tuple[int, ...]]:
    return {_shape(picture) for picture in pictures[:: max(1, len(pictures) // SAMPLED)]}


def choose_shape(pictures: Sequence[Picture], side: int | None) -> Shape:
    """The images' own size if they share a small one, and grey only if a sample of them all are."""
    shapes = sampled_shapes(pictures)
    height, width, channels = np.max(list(shapes), axis=0).tolist()
    if (
        side is None
        and len({shape[:2] for shape in shapes}) == 1
        and MIN_SIDE <= min(height, width) <= max(height, width) <= MAX_DEFAULT_SIDE
    ):
        return height, width, channels
    side = side or int(np.clip(max(height, width), MIN_SIDE, MAX_DEFAULT_SIDE))
    return side, side, channels


def _shape(picture: Picture) -> tuple[int, ...]:
    if not isinstance(picture, Path):
        return picture.shape
    photo = open_photo(picture)
    return *photo.stored_size[::-1], 1 if photo.is_grey else 3
