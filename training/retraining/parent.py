"""The model that `--from` corrects: its outputs for new rows, and the anchors that replace its training data."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.engines import load_keras
from hypersinh.inference.model import Model
from hypersinh.preparers import PixelPreparer, WordPreparer
from hypersinh.store.manifest import KERAS_FILE, Manifest
from hypersinh.text.passages import Passages

from ..console import track
from ..data.examples import Examples, picture_pixels, read_texts
from ..data.splits import text_contents
from ..data.targets import encode_targets
from ..publishing.promotion import CHECK_FILE
from ..scoring.scores import decide
from .correction import LabelledOutputs, to_scores
from .memory import ROWS_PER_PASS, Memory
from .readout import Correction, Outputs, Readout

REPLAY_FILE = "replay.csv"
SAMPLED_ANCHORS = 1_000
CLOSE_CALL_SCALE = 0.5
MAX_GUARDED_FALL = 0.15  # in log odds; a larger one seldom leaves recall on real rows as it was
SAMPLE_ROWS = 16
TINY = 1e-6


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
        parts, targets = self._parts(examples.inputs), encode_targets(examples, manifest.task, manifest.labels)
        if not (self.model.stages or manifest.terms):
            return LabelledOutputs(*self._read(parts), targets)
        return LabelledOutputs(*self._read(parts), targets, partial(self._serve, parts))

    def sample(self, inputs: Sequence[Any]) -> Array:
        """The network's input for the first few."""
        return self._prepare(self._parts(inputs[:SAMPLE_ROWS])[0])[0]

    def anchors(self, corrected: Collection[str | bytes], *, adds_labels: bool) -> Outputs | None:
        """Inputs whose scores should stay as they are. A text that is being corrected is not one."""
        parts = []
        if REPLAY_FILE in self.carried:
            texts = read_texts(self.carried[REPLAY_FILE]).inputs
            kept = [text for text, content in zip(texts, text_contents(texts), strict=True) if content not in corrected]
            parts += [self._read(self._parts(kept))[0]] if kept else []
        if self.memory:
            parts.append(self._drawn(self.memory, seed=0) if parts or adds_labels else self._close_calls(self.memory))
        return Outputs.join(parts) if parts else None

    def weakened(self, labels: Collection[str], correction: Correction, manifest: Manifest) -> list[str] | None:
        """Which of these labels lose ground on rows drawn from the memory. None if the memory cannot show that.

        The drawn rows are plainer than real ones, so they keep their label long after real ones have lost it. Their
        odds show it sooner. A memory of words lacks the rare ones, in which most of a correction lies.
        """
        if not self.memory or isinstance(self.model.preparer, WordPreparer):
            return None
        old, drawn = self.model.manifest, self._drawn(self.memory, seed=1)
        before, after = to_scores(drawn.logits, old.task), to_scores(correction(drawn).logits, manifest.task)
        falls = logit(before.clip(TINY, 1 - TINY)) - logit(after[:, : len(old.labels)].clip(TINY, 1 - TINY))
        given = decide(before, old)
        means = (falls * given).sum(axis=0) / np.maximum(given.sum(axis=0), 1)
        return [
            label for label, fall in zip(old.labels, means, strict=True) if label in labels and fall > MAX_GUARDED_FALL
        ]

    def _drawn(self, memory: Memory, seed: int, most_copies: int = 20) -> Outputs:
        copies = int(np.clip(SAMPLED_ANCHORS // len(memory.means), 2, most_copies))
        return memory.sample(copies, seed, dense=not isinstance(self.model.preparer, WordPreparer))

    def _close_calls(self, memory: Memory) -> Outputs:
        """A model is so sure of its training rows that their own scores hold little back.

        These are many and less sure, as new rows are. They would also keep a new label from being learnt.
        """
        drawn = self._drawn(memory, seed=0, most_copies=SAMPLED_ANCHORS)
        return Outputs(drawn.features, CLOSE_CALL_SCALE * drawn.logits)

    def _parts(self, inputs: Sequence[Any]) -> list[Any]:
        """A pass's worth each. Texts become `Passages`, which keep their vectors."""
        parts = [inputs[start : start + ROWS_PER_PASS] for start in range(0, len(inputs), ROWS_PER_PASS)]
        return parts if isinstance(self.model.preparer, PixelPreparer) else list(map(Passages, parts))

    def _read(self, parts: Sequence[Any]) -> tuple[Outputs, Integers]:
        """The outputs for each input, or for each of its sentences, and the input that each row belongs to."""
        outputs, owners = [], []
        for part in track(parts, "Reading"):
            batch, counts = self._prepare(part)
            outputs.append(self.readout.read([batch]))
            owners += counts
        return Outputs.join(outputs), np.repeat(np.arange(len(owners)), owners)

    def _prepare(self, part: Any) -> tuple[Array, list[int]]:
        """The network's input, and how many of its rows each input takes."""
        preparer, unit = self.model.preparer, self.model.manifest.unit
        if isinstance(preparer, PixelPreparer):
            return preparer.batch([picture_pixels(picture, self.model.shape) for picture in part]), [1] * len(part)
        counts = [span.stop - span.start if unit == "sentence" else 1 for span in part.spans]
        return preparer.batch(preparer.rows(part, unit)), counts

    def _serve(self, parts: Sequence[Passages], manifest: Manifest, correction: Correction | None) -> Floats:
        def network(batch: Array) -> Floats:
            outputs = self.readout.read([batch])
            scores = to_scores((correction(outputs) if correction else outputs).logits, manifest.task)
            return scores[:, 1:] if manifest.task == "binary" else scores

        model = replace(self.model, manifest=manifest, network=network)
        return np.concatenate([model.score_passages(passages) for passages in parts])
