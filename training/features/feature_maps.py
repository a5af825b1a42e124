"""Images as a frozen backbone's feature maps, which are computed once and kept on disk while a head learns them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from PIL import Image, ImageOps

from hypersinh.arrays import Array, Floats, Integers

from ..console import chunks, say
from ..data.examples import Picture, Shape, open_photo
from ..data.splits import Split
from ..data.targets import Targets
from ..fitting.networks import map_network
from ..options import Hyperparameters
from ..publishing.drafts import Draft
from .backbones import Backbone
from .base import epochs_for
from .pixels import BASELINE_ROWS, PixelGrids

ENCODED_AT_ONCE = 4
GRID = 3  # cells a side that the maps are averaged down to
PLACE_WEIGHT = 0.25  # handwriting needs the cells' places, while more weight overfits photos


class FeatureMaps(PixelGrids):
    baseline_strength = 1.0

    def __init__(
        self,
        pictures: Sequence[Picture],
        shape: Shape,
        side: int,
        folder: Path,
        backbone: Backbone,
        baseline: Backbone | None,
    ) -> None:
        """The backbone sees `side` pixels a side. Without a `baseline` network, the baseline reads the same maps."""
        self._encoder, self._side = backbone.network(shape, side, GRID), side
        super().__init__(pictures, shape, folder)
        self.baseline_name = f"Frozen {(baseline or backbone).title} with logistic regression"
        self.settings = {"backbone": backbone.origin}
        self._pictures, self._maps_file, self._backbone, self._baseline = pictures, folder / "maps", backbone, baseline

    def choose_augmentation(self, targets: Targets, split: Split, mirror: bool | None = None) -> None:
        """Encodes the images. Mirroring doubles that work, so it is done only if asked for."""
        say(f"Mirroring: {'on, as asked' if mirror else 'off (--mirror turns it on)'}.")
        self._directions = (1, -1) if mirror else (1,)
        self._place_weight = 1 if targets.task == "regression" else PLACE_WEIGHT  # the target may be a position
        with self._maps_file.open("wb") as stream:
            for rows in chunks(range(len(self.digests)), ENCODED_AT_ONCE, "Encoding images"):
                pixels = super().batch(np.array(rows))
                views = [self._encoder.predict_on_batch(pixels[:, :, ::way]) for way in self._directions]
                stream.write(np.stack(views, axis=1).astype(np.float16).tobytes())
        means = self.batch(split.train[:: 1 + len(split.train) // 1_000]).mean(axis=(1, 2))
        self._centre, self._variance = means.mean(axis=0), float(means.var(axis=0).mean())

    def defaults(self, rows: int) -> Hyperparameters:
        epochs = epochs_for(400, rows, 32, least=8, most=40)
        return Hyperparameters(
            layers=1,
            units=128,
            dropout=0.5,
            weight_decay=0.05,
            learning_rate=0.001,
            batch_size=32,
            epochs=epochs,
            patience=epochs // 2,
        )

    def network(self, outputs: int, choices: Hyperparameters) -> Any:
        shape = self._encoder.output_shape[1:]
        return map_network(shape, self._centre, self._variance, outputs, choices, self._place_weight)

    def batch(self, rows: Integers) -> Array:
        return self._maps(rows, 0)

    def training_batch(self, rows: Integers, random: np.random.Generator) -> Array:
        return self._maps(rows, random.integers(len(self._directions), size=len(rows)))

    def baseline_inputs(self, split: Split) -> tuple[Integers, Any, Any]:
        """As one would do it by hand: with centre crops, and with no rows kept back for validation."""
        baseline, side = self._baseline, self._side
        network: Any = baseline and baseline.network((side, side, 3), side, grid=1)

        def maps(rows: Sequence[int]) -> Array:
            if not baseline:
                return self.batch(np.array(rows))
            crops = np.array([_centre_crop(self._pictures[row], side, baseline.crop) for row in rows], np.float32)
            return np.asarray(network.predict_on_batch(crops))

        def vectors(rows: Integers) -> Floats:
            parts = chunks(rows.tolist(), ENCODED_AT_ONCE, "Scoring the baseline")
            return np.concatenate([maps(part).mean(axis=(1, 2)) for part in parts])

        rows = np.random.default_rng(0).permutation(np.concatenate([split.train, split.validation]))[:BASELINE_ROWS]
        return rows, vectors(rows), vectors(split.test)

    def complete(self, draft: Draft) -> None:
        """The published network holds the backbone too, and takes pixels like any other."""
        draft.network = keras.Model(self._encoder.inputs[0], draft.network(self._encoder.outputs[0]))
        draft.sample = super().batch(np.arange(2))
        draft.sections["Data"] += f" It is a head on a frozen, pretrained {self._backbone.title}, whose terms apply."

    def _maps(self, rows: Integers, views: Integers | int) -> Floats:
        stored = np.memmap(self._maps_file, np.float16, "r")
        maps = stored.reshape(-1, len(self._directions), *self._encoder.output_shape[1:])[rows, views]
        return np.asarray(maps, np.float32)


def _centre_crop(picture: Picture, side: int, share: float) -> Array:
    if isinstance(picture, Path):
        photo = open_photo(picture)
        image = photo.decode(grey=False, scale=min(1, 2 * side / min(photo.stored_size)))
    else:
        image = Image.fromarray(np.broadcast_to(picture, (*picture.shape[:2], 3)))
    return np.asarray(ImageOps.fit(image, (side, side), bleed=(1 - share) / 2))
