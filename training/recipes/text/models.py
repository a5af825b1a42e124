"""The recipe's second half: each model's head and stages, calibrated and given thresholds on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.inference.model import Model
from hypersinh.inference.texts import Reading
from hypersinh.preparers import VectorPreparer
from hypersinh.results import Prediction
from hypersinh.store.folders import Version
from hypersinh.store.manifest import EncoderFeatures, Manifest, Stage
from hypersinh.text.encoder import Encoder
from hypersinh.text.passages import Passages
from hypersinh.text.sentences import split_sentences

from ...console import say
from ...fitting.calibration import fit_scale, label_thresholds, uncertain_below, with_output
from ...options import Activation
from . import heads, stages
from .documents import DIALOGUE, WRITTEN, Corpus, Document, Example
from .labels import FLAGS, LABELS, POSSIBLE_TARGET, TASKS
from .measures import expected_of, scores_of
from .public_texts import GOEMOTIONS
from .targets import head_targets
from .terms import TERMS

PLAIN_FROM = {"self-harm": 0.45, "abuse": 0.5, "harm-to-others": 0.5}
"""Where recall of real validation texts has levelled off, and before precision falls."""
POSSIBLE_FROM = {"self-harm": 0.3, "abuse": 0.3, "harm-to-others": 0.3}
HEAD_CHOICES = heads.CHOICES._replace(learning_rate=0.002, batch_size=512, epochs=4)
TALK_SHIFTS = {"reflection": 2.5, "advice": 1.25}
"""In logits. Real ones are vaguer than the written examples, as AnnoMI's odd-numbered transcripts show."""
POOLED_COMMENTS = 12_000  # of GoEmotions', whose sentences have to be encoded a second time


@dataclass(frozen=True)
class Fitted:
    model: Model
    networks: dict[str, Any]
    """The Keras networks by file stem: `model` and the stages."""
    samples: dict[str, Floats]
    """Inputs for each of them."""

    def read(self, texts: Sequence[str]) -> list[Prediction]:
        """As the analyser would, but with no `talk` to leave courtesies out of a text's feelings."""
        name = self.model.version.name
        return [result.predictions[name] for result in Reading(_passages(tuple(texts)), {name: self.model}).results]

    def changed(self, **fields: Any) -> "Fitted":
        return replace(self, model=replace(self.model, manifest=self.model.manifest.model_copy(update=fields)))


class Fitter:
    """The heads are fitted on the quantised encoder, whose vectors are the ones that they will meet."""

    def __init__(self, corpus: Corpus, starting: Floats, encoder: Encoder, checksum: str) -> None:
        self._train, self._validation = corpus.side("train"), corpus.side("validation")
        self._starting, self._encoder = starting, encoder
        self._preparer = VectorPreparer(EncoderFeatures(encoder=checksum), encoder)

    def fit(self, name: str, activation: Activation) -> Fitted:
        say(f"Fitting {name} with {activation}.")
        choices = HEAD_CHOICES._replace(activation=activation)
        targets = head_targets(name, self._train.examples, self._starting)
        network = heads.fit_head(name, self._vectors, targets, choices)
        head = with_output(network, TASKS[name], *self._scale(name, network))
        networks, samples = {"model": head}, {"model": self._vectors}
        if TASKS[name] == "multilabel":
            read = stages.read_documents(self._documents(name), self._encoder, head)
            networks["pooling"], samples["pooling"] = stages.fit_pooling(name, read, activation)
            if name == "topic":
                networks["context"], samples["context"] = stages.fit_context(read, activation)

        order: tuple[Stage, ...] = ("context", "pooling")
        runs = {stage: networks[stage].predict_on_batch for stage in order if stage in networks}
        manifest = Manifest(
            input="text",
            task=TASKS[name],
            labels=LABELS[name],
            preparation=self._preparer.preparation,
            unit="sentence",
            stages=list(runs),
            pooled_labels=len(LABELS[name]) if runs else 0,
            thresholds=dict.fromkeys(LABELS[name], 0.4) | (PLAIN_FROM if name == "topic" else {}) if runs else {},
            flags={flag: POSSIBLE_FROM[flag] for flag in FLAGS} if name == "topic" else {},
            terms=TERMS if name == "topic" else {},
            training={key: value for key, value in choices._asdict().items() if value is not None},
        )
        model = Model(Version(name, "user", 0, Path()), manifest, lambda x: np.array(head(x)), self._preparer, runs)
        return self._with_thresholds(Fitted(model, networks, samples))

    @cached_property
    def _vectors(self) -> Floats:
        return self._encoder.vectors([example.text for example in self._train.examples])

    def _documents(self, name: str) -> list[Document]:
        if name != "emotion":
            return self._train.documents
        comments = [example for example in self._train.examples if example.source == GOEMOTIONS]
        longer = [document for document in map(_as_document, comments) if len(document.sentences) > 1]
        return [*self._train.documents, *longer[:POOLED_COMMENTS]]

    def _scale(self, name: str, network: Any) -> tuple[float, Floats]:
        """Labels that are given side by side are calibrated by their thresholds."""
        if TASKS[name] == "multilabel":
            return 1, np.zeros(len(LABELS[name]), np.float32)
        examples = [e for e in self._validation.examples if np.isfinite(expected_of([e], name)).all()]
        logits = np.asarray(network(self._encoder.vectors([example.text for example in examples])))
        scale, _ = fit_scale(logits, expected_of(examples, name), TASKS[name])
        return scale, scale * np.array([TALK_SHIFTS.get(label, 0) for label in LABELS[name]], np.float32)

    def _held_out(self, name: str) -> Sequence[Document | Example]:
        """Topics take their thresholds from whole real texts, in the mix that they were drawn in."""
        if name == "topic":
            return [document for document in self._validation.documents if document.source != DIALOGUE]
        sources = (GOEMOTIONS,) if name == "emotion" else (WRITTEN, DIALOGUE, "rmhd", "counselchat")
        return [
            e for e in self._validation.examples if e.source in sources and np.isfinite(expected_of([e], name)).all()
        ]

    def _with_thresholds(self, fitted: Fitted) -> Fitted:
        manifest, name = fitted.model.manifest, fitted.model.version.name
        rows = self._held_out(name)
        scores, expected = scores_of(fitted.read([row.text for row in rows])), expected_of(rows, name)
        expected[expected == np.float32(POSSIBLE_TARGET)] = np.nan
        changes: dict[str, Any] = {"uncertain_below": uncertain_below(scores, expected)}
        if manifest.thresholds:
            chosen = dict(zip(manifest.labels, label_thresholds(scores, expected).tolist(), strict=True))
            changes["thresholds"] = chosen | {flag: PLAIN_FROM[flag] for flag in manifest.flags}
        return fitted.changed(**changes)


def _as_document(example: Example) -> Document:
    sentences = [example._replace(text=sentence.text, labels={}) for sentence in split_sentences(example.text)]
    return Document(example.text, example.labels, example.source, example.side, sentences)


@cache
def _passages(texts: tuple[str, ...]) -> Passages:
    """Shared, so that every model needs one encoder pass."""
    return Passages(texts)
