"""The model that `--from` corrects: how it reads inputs, and what stands in for the data that it was trained on."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Integers
from hypersinh.engines import load_keras
from hypersinh.inference.model import Model
from hypersinh.store.manifest import KERAS_FILE, Manifest, WordFeatures
from hypersinh.text.passages import Passages
from hypersinh.text.words import bucket_ids, ngram_hashes, pad_ids

from ..console import track
from ..data.examples import Examples, picture_pixels, read_texts
from ..data.splits import text_contents
from ..data.targets import encode_targets
from ..publishing.promotion import CHECK_FILE
from .correction import Lesson
from .memory import ROWS_PER_PASS, Memory
from .readout import Readings, Readout

REPLAY_FILE = "replay.csv"
RECALLED_ROWS = 1_000


class Parent:
    def __init__(self, model: Model, other_labels: int = 0) -> None:
        """With `other_labels` it lends only its features, and nothing protects its own labels."""
        self.model, folder = model, model.version.folder
        self.readout = Readout(load_keras(folder / KERAS_FILE), model.manifest)
        self.memory = None if other_labels else Memory.load(folder)
        carried = () if other_labels else (REPLAY_FILE, CHECK_FILE)
        self.carried = {name: folder / name for name in carried if (folder / name).exists()}
        """Our own examples, which pass to the next version."""
        if other_labels:
            self.readout.forget(other_labels)

    def lesson(self, examples: Examples[Any], manifest: Manifest) -> Lesson:
        """`manifest` is the new version's."""
        return Lesson(*self.read(examples.inputs), encode_targets(examples, manifest.task, manifest.labels))

    def read(self, inputs: Sequence[Any]) -> tuple[Readings, Integers]:
        """A reading of each input or of each of its sentences, and the input that each belongs to."""
        readings, owners = [], []
        for start in track(range(0, len(inputs), ROWS_PER_PASS), "Reading"):
            batch, counts = self.prepare(inputs[start : start + ROWS_PER_PASS])
            readings.append(self.readout.read([batch]))
            owners += counts
        return Readings.join(readings), np.repeat(np.arange(len(inputs)), owners)

    def prepare(self, inputs: Sequence[Any]) -> tuple[Array, list[int]]:
        """The network's input, and how many of its rows each input takes."""
        model, counts = self.model, [1] * len(inputs)
        if model.manifest.input != "text":
            return np.array([picture_pixels(picture, model.shape) for picture in inputs], np.float32), counts
        passages, by_sentence = Passages(inputs), model.manifest.unit == "sentence"
        if by_sentence:
            inputs, counts = [s.text for s in passages.sentences], [span.stop - span.start for span in passages.spans]
        if model.encoder:
            return (passages.sentence_vectors if by_sentence else passages.text_vectors)(model.encoder), counts
        assert isinstance(model.manifest.preparation, WordFeatures)
        return pad_ids([bucket_ids(ngram_hashes(text), model.manifest.preparation.buckets) for text in inputs]), counts

    def anchors(self, corrected: Collection[str | bytes]) -> Readings | None:
        """Inputs whose scores should stay as they are. A text that is being corrected is not one."""
        parts = []
        if REPLAY_FILE in self.carried:
            texts = read_texts(self.carried[REPLAY_FILE]).inputs
            kept = [text for text, content in zip(texts, text_contents(texts), strict=True) if content not in corrected]
            parts += [self.read(kept)[0]] if kept else []
        if self.memory:
            copies = int(np.clip(RECALLED_ROWS // len(self.memory.means), 2, 20))
            parts.append(
                self.memory.recall(copies, dense=not isinstance(self.model.manifest.preparation, WordFeatures))
            )
        return Readings.join(parts) if parts else None
