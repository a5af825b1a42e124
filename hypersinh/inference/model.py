"""A loaded model: prepared input in, scores and predictions out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import regex

from hypersinh.arrays import Floats, Integers, Pixels
from hypersinh.engines import Network
from hypersinh.errors import BrokenModelError
from hypersinh.inference.stages import CLEAR, bounded, discounted, flags_in_context, pooling_inputs
from hypersinh.preparers import Preparer, Rows, TextPreparer, VectorPreparer, batches
from hypersinh.results import Prediction
from hypersinh.store.folders import Version
from hypersinh.store.manifest import Manifest, PixelFeatures, Stage
from hypersinh.text.encoder import Encoder
from hypersinh.text.passages import Passages
from hypersinh.text.pooling import pool_scores
from hypersinh.vision import faces

NEAR_MISS = 0.5  # of a label's threshold


@dataclass(frozen=True)
class Model:
    version: Version
    manifest: Manifest
    network: Network
    preparer: Preparer
    stages: Mapping[Stage, Network] = field(default_factory=dict)

    @property
    def encoder(self) -> Encoder | None:
        return self.preparer.encoder if isinstance(self.preparer, VectorPreparer) else None

    @property
    def shape(self) -> tuple[int, int, int]:
        """An image model's height, width and channels."""
        assert isinstance(self.manifest.preparation, PixelFeatures)
        return self.manifest.preparation.shape

    def score_images(self, images: Sequence[Pixels]) -> Floats:
        return self._run(images)

    def score_sentences(self, passages: Passages) -> Floats:
        assert isinstance(self.preparer, TextPreparer)
        inputs = self.preparer.rows(passages, "sentence")
        scores = self._run(inputs)
        if self.encoder:
            for column, terms in self._terms.items():
                named = [row for row, words in enumerate(passages.words(self.encoder)) if terms.search(words)]
                scores[named, column] = np.maximum(scores[named, column], CLEAR)
        if "context" in self.stages:
            flags = [self.manifest.labels.index(label) for label in self.manifest.flags]
            alone = discounted(scores[:, flags], self.manifest) if passages.is_conversation else scores[:, flags]
            scores[:, flags] = flags_in_context(self.stages["context"], alone, inputs, passages)
        return scores

    def score_passages(self, passages: Passages) -> Floats:
        """Scores for each whole text."""
        assert isinstance(self.preparer, TextPreparer)
        if self.manifest.unit == "whole":
            return self._run(self.preparer.rows(passages, "whole"))
        return self.pool(passages, self.score_sentences(passages), passages.own_sentences())

    def pool(self, passages: Passages, scores: Floats, groups: Sequence[Integers]) -> Floats:
        """A row of scores for each group of sentences, such as a text or a session."""
        labels, multilabel = self.manifest.labels, self.manifest.task == "multilabel"
        pooled = scores[[rows[0] for rows in groups]]
        longer = {number: rows for number, rows in enumerate(groups) if len(rows) > 1}
        for number, group in longer.items():
            pooled[number] = pool_scores(scores[group], labels, multilabel=multilabel)
        if "pooling" in self.stages and self.encoder:
            distinct = {number: rows for number, group in longer.items() if len(rows := passages.distinct(group)) > 1}
            if distinct:
                vectors, known = passages.sentence_vectors(self.encoder), self.manifest.pooled_labels
                inputs = np.array([pooling_inputs(scores[rows, :known], vectors[rows]) for rows in distinct.values()])
                learnt, cells = self.stages["pooling"](inputs), np.ix_(list(distinct), range(known))
                pooled[cells] = bounded(learnt, pooled[cells], self.manifest)
        return pooled

    def predictions(self, scores: Floats) -> list[Prediction]:
        """One prediction for each row of scores."""
        return [self._prediction(row) for row in scores.astype(np.float64).round(6).tolist()]

    def warm_up(self) -> None:
        if self.manifest.input == "text":
            self.predictions(self.score_passages(Passages(["A first sentence. A second one."])))
        else:
            self.predictions(self.score_images([np.zeros(self.shape, np.uint8)]))
        if self.manifest.input == "face":
            faces.warm_up()

    @cached_property
    def _terms(self) -> dict[int, regex.Pattern[str]]:
        by_column = {self.manifest.labels.index(label): terms for label, terms in self.manifest.terms.items()}
        return {column: regex.compile(rf"\b(?:{'|'.join(terms)})") for column, terms in by_column.items()}

    @cached_property
    def _thresholds(self) -> list[float]:
        return [self.manifest.thresholds[label] for label in self.manifest.labels]

    def _prediction(self, row: list[float]) -> Prediction:
        manifest, source, version = self.manifest, self.version.source, self.version.number
        scores = dict(zip(manifest.labels, row, strict=True))
        if manifest.task == "regression":
            value, values = (row[0], None) if len(row) == 1 else (None, scores)
            return Prediction(value=value, values=values, uncertain=False, source=source, version=version)

        if manifest.task != "multilabel":
            chosen = single_label(row, manifest)
            label, uncertain = manifest.labels[chosen], row[chosen] < manifest.uncertain_below
            return Prediction(label=label, scores=scores, uncertain=uncertain, source=source, version=version)

        near = [
            entry
            for entry in zip(row, self._thresholds, manifest.labels, strict=True)
            if entry[0] >= NEAR_MISS * entry[1]
        ]
        labels = [label for score, threshold, label in sorted(near, reverse=True) if score >= threshold]
        uncertain = scores[labels[0]] < manifest.uncertain_below if labels else bool(near)
        return Prediction(labels=labels, scores=scores, uncertain=uncertain, source=source, version=version)

    def _run(self, rows: Rows) -> Floats:
        outputs = np.concatenate([self.network(batch) for batch in batches(self.preparer, rows)])
        if not np.isfinite(outputs).all():
            raise BrokenModelError(
                f"Model {self.version} gave a score that is not a number. Retrain it or roll it back."
            )
        return label_scores(outputs, self.manifest.task)


def single_label(scores: list[float], manifest: Manifest) -> int:
    """The column with the best score, though a label that reaches a threshold of its own comes before the rest."""
    if not manifest.thresholds:
        return scores.index(max(scores))
    limits = [manifest.thresholds.get(label, np.inf) for label in manifest.labels[: len(scores)]]
    return max(range(len(scores)), key=lambda column: (scores[column] >= limits[column], scores[column]))


def label_scores(outputs: Floats, task: str) -> Floats:
    """A column per label. A binary network has one output, which is the second label's score."""
    return np.hstack([1 - outputs, outputs]) if task == "binary" else outputs
