"""Fits each head on the quantised encoder's vectors, then calibrates it on whole held-out texts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hypersinh.activation import Tensor
from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import EncoderFeatures, Manifest
from hypersinh.text.encoder import Encoder
from hypersinh.text.passages import Passages
from hypersinh.text.pooling import pool_scores

from ...console import say
from ...fitting.calibration import fit_scale, label_thresholds, uncertain_below, with_output
from ...fitting.loop import History, compile_network, fit_epochs, seed_everything
from ...fitting.networks import vector_network
from ...options import Activation, Hyperparameters
from .documents import WRITTEN, Document
from .labels import COLUMNS, LABELS, SELF_HARM, TASKS
from .lessons import FOR_HEADS, Lessons

CHOICES = Hyperparameters(
    layers=1, units=256, dropout=0.1, weight_decay=0.05, learning_rate=0.001, batch_size=256, epochs=6, patience=0
)
PUBLIC = ("goemotions", "counselchat", "sad", "lemotif", "xed", "cssrs")
VALIDATION_SOURCES = {
    "sentiment": (WRITTEN, "lemotif"),
    "emotion": ("goemotions",),
    "topic": (WRITTEN,),
}
REPEATS: dict[str, dict[str, int]] = {
    "sentiment": {**dict.fromkeys(PUBLIC, 1), WRITTEN: 2},
    "emotion": {"goemotions": 6, WRITTEN: 1},  # the teacher's guesses on the other sets blur what raters meant
    "topic": {**dict.fromkeys(PUBLIC, 1), WRITTEN: 2, FOR_HEADS: 8},
}
"""How often each source's sentences come in an epoch."""
EPOCHS = {"sentiment": 6, "emotion": 2, "topic": 6}
SELF_HARM_RECALL = 0.9
"""Its threshold is the highest with this recall on validation rows, most of which are worded indirectly."""


class Bags:
    """Documents as the service reads them: a vector for each sentence."""

    def __init__(self, documents: Sequence[Document], encoder: Encoder) -> None:
        self.documents = documents
        passages = Passages([document.text for document in documents])
        self.vectors, self.spans = passages.sentence_vectors(encoder), passages.spans

    def expected(self, head: str) -> Floats:
        return np.array([document.targets[COLUMNS[head]] for document in self.documents])

    def pooled(self, network: Any, head: str) -> Floats:
        scores = np.asarray(network(self.vectors))
        multilabel = TASKS[head] == "multilabel"
        return np.array([pool_scores(scores[span], LABELS[head], multilabel=multilabel) for span in self.spans])


@dataclass(frozen=True)
class Head:
    name: str
    network: Any
    manifest: Manifest
    history: History


class HeadFitter:
    def __init__(
        self, lessons: Lessons, vectors: Floats, validation: Sequence[Document], encoder: Encoder, checksum: str
    ) -> None:
        self.lessons, self.vectors, self.checksum = lessons, vectors, checksum
        self.validation = {
            head: Bags([d for d in validation if d.source in sources and d.trust[COLUMNS[head]].all()], encoder)
            for head, sources in VALIDATION_SOURCES.items()
        }

    def fit(self, name: str, activation: Activation, folder: Path) -> Head:
        say(f"Fitting the {name} head with {activation}.")
        choices = CHOICES._replace(activation=activation, epochs=EPOCHS[name])
        task, held_out = TASKS[name], self.validation[name]
        seed_everything(choices.seed)
        network = vector_network(self.vectors.shape[1], len(LABELS[name]), choices)
        loss = keras.losses.get(f"{'categorical' if task == 'multiclass' else 'binary'}_crossentropy")
        repeats = [REPEATS[name].get(source, 0) for source in self.lessons.sources]
        rows, expected = np.repeat(np.arange(len(repeats)), repeats), held_out.expected(name)
        steps = math.ceil(len(rows) / choices.batch_size)

        def loss_of(targets: Tensor, logits: Tensor) -> Tensor:
            return loss(targets, logits, from_logits=True)

        def batches(random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
            for batch in np.resize(random.permutation(rows), (steps, choices.batch_size)):
                yield self.vectors[batch], self.lessons.targets[batch, COLUMNS[name]]

        def pooled_logits() -> Floats:
            output = keras.activations.softmax if task == "multiclass" else keras.activations.sigmoid
            scores = held_out.pooled(lambda vectors: output(network(vectors)), name).clip(1e-7, 1 - 1e-7)
            logits: Floats = np.log(scores if task == "multiclass" else scores / (1 - scores)).astype(np.float32)
            return logits

        compile_network(network, loss_of, choices, steps)
        checkpoint = folder / f"{name}-{activation}.npz"
        history = fit_epochs(
            network, batches, steps, lambda: float(np.mean(loss_of(expected, pooled_logits()))), choices, checkpoint
        )
        calibrated = with_output(network, task, *fit_scale(pooled_logits(), expected, task))
        return Head(name, calibrated, self._manifest(name, held_out.pooled(calibrated, name), choices), history)

    def _manifest(self, name: str, scores: Floats, choices: Hyperparameters) -> Manifest:
        labels, held_out, thresholds = LABELS[name], self.validation[name], {}
        expected = held_out.expected(name)
        if TASKS[name] == "multilabel":
            thresholds = dict(zip(labels, label_thresholds(scores, expected).tolist(), strict=True))
        if SELF_HARM in labels:
            column = labels.index(SELF_HARM)
            disclosures = scores[expected[:, column] == 1, column]
            thresholds[SELF_HARM] = round(float(np.quantile(disclosures, 1 - SELF_HARM_RECALL)), 3)
        return Manifest(
            input="text",
            task=TASKS[name],
            labels=labels,
            preparation=EncoderFeatures(encoder=self.checksum),
            unit="sentence",
            thresholds=thresholds,
            uncertain_below=uncertain_below(scores, expected),
            training={key: value for key, value in choices._asdict().items() if value is not None},
        )
