"""The model that `--from` corrects: its outputs for new rows, and the anchors that replace its training data."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Integers
from hypersinh.engines import load_keras
from hypersinh.inference.model import Model
from hypersinh.preparers import PixelPreparer, WordPreparer
from hypersinh.store.manifest import KERAS_FILE, Manifest
from hypersinh.text.passages import Passages

from ..console import chunks
from ..data.examples import Examples, picture_pixels, read_texts
from ..data.splits import text_contents
from ..data.targets import encode_targets
from ..publishing.promotion import CHECK_FILE
from .correction import LabelledOutputs
from .memory import ROWS_PER_PASS, Memory
from .readout import Outputs, Readout

REPLAY_FILE = "replay.csv"
SAMPLED_ANCHORS = 1_000


class Parent:
    def __init__(self, model: Model, other_labels: int = 0) -> None:
        """With a number of `other_labels`, only its features are used, and its own labels are dropped."""
        self.model, folder = model, model.version.folder
        self.readout = Readout(load_keras(folder / KERAS_FILE), model.manifest)
        self.memory = None if other_labels else Memory.load(folder)
        carried = () if other_labels else (REPLAY_FILE, CHECK_FILE, *model.manifest.stage_files)
        self.carried = {name: folder / name for name in carried if (folder / name).exists()}
        """The files of shipped examples and of stages, which the next version inherits."""
        if other_labels:
            self.readout.reset(other_labels)

    def read_labelled(self, examples: Examples[Any], manifest: Manifest) -> LabelledOutputs:
        """`manifest` is the new version's."""
        return LabelledOutputs(*self.read(examples.inputs), encode_targets(examples, manifest.task, manifest.labels))

    def read(self, inputs: Sequence[Any]) -> tuple[Outputs, Integers]:
        """The outputs for each input, or for each of its sentences, and the input that each row belongs to."""
        outputs, owners = [], []
        for part in chunks(inputs, ROWS_PER_PASS, "Reading"):
            batch, counts = self.prepare(part)
            outputs.append(self.readout.read([batch]))
            owners += counts
        return Outputs.join(outputs), np.repeat(np.arange(len(inputs)), owners)

    def prepare(self, inputs: Sequence[Any]) -> tuple[Array, list[int]]:
        """The network's input, and how many of its rows each input takes."""
        preparer, unit, counts = self.model.preparer, self.model.manifest.unit, [1] * len(inputs)
        if isinstance(preparer, PixelPreparer):
            return preparer.batch([picture_pixels(picture, self.model.shape) for picture in inputs]), counts
        passages = Passages(inputs)
        if unit == "sentence":
            counts = [span.stop - span.start for span in passages.spans]
        return preparer.batch(preparer.rows(passages, unit)), counts

    def anchors(self, corrected: Collection[str | bytes]) -> Outputs | None:
        """Inputs whose scores should stay as they are. A text that is being corrected is not one."""
        parts = []
        if REPLAY_FILE in self.carried:
            texts = read_texts(self.carried[REPLAY_FILE]).inputs
            kept = [text for text, content in zip(texts, text_contents(texts), strict=True) if content not in corrected]
            parts += [self.read(kept)[0]] if kept else []
        if self.memory:
            copies = int(np.clip(SAMPLED_ANCHORS // len(self.memory.means), 2, 20))
            parts.append(self.memory.sample(copies, dense=not isinstance(self.model.preparer, WordPreparer)))
        return Outputs.join(parts) if parts else None
