"""Reads prepared texts with several models, sentence by sentence and as a whole."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.inference.flags import READ_FIRST, TOPIC, can_flag, find_flags, has_old_flags
from hypersinh.inference.model import Model
from hypersinh.results import Prediction, SentenceResult, TextResult
from hypersinh.store.folders import Version
from hypersinh.text.passages import Passages
from hypersinh.text.pooling import MIXED, SIDES, is_mixed

TALK, COURTESY, UNREAD = "talk", "courtesy", "unread"
FEELINGS = ("sentiment", "emotion")
COURTESY_FROM = 0.85  # lower, and happy news is taken for a sign-off
SHORT_MESSAGE = 2  # sentences; in so few, the thanks may be the point


class Reading:
    """Every model's reading of a batch of texts, as `results`."""

    def __init__(
        self, passages: Passages, models: Mapping[str, Model], shipped: Callable[[str], Model | None] = lambda _: None
    ) -> None:
        """`shipped` lends `talk`, to find courtesies, and `topic`, to find the flags that an old model misses."""
        self._passages, self._models = passages, models
        self._scores: dict[Version, Floats] = {}
        feels = any(_reads_english(model) for model in models.values() if model.version.name in FEELINGS)
        talk = shipped(TALK) if feels and len(passages.sentences) > 1 else None
        self._courtesy = self._courtesies(talk) if talk else np.zeros(len(passages.sentences), bool)
        readings = {name: self._read(model) for name, model in models.items()}

        # A user's own head may have learnt other words, but it does not screen them for flags.
        topic = next((name for name, model in models.items() if model.version.name == TOPIC), None)
        readers = [models[topic]] if topic and _reads_english(models[topic]) else models.values()
        foreign = [passages.foreign(model.encoder)[0] if model.encoder else False for model in readers]
        unread = np.all(np.broadcast_arrays(*foreign, np.ones_like(self._courtesy)), axis=0).tolist()
        courtesy = self._courtesy.tolist()
        sentences = [
            SentenceResult(
                start=sentence.start,
                end=sentence.end,
                predictions={name: parts[row] for name, (parts, _) in readings.items()},
                unread="language" if unread[row] else None,
                quoted=sentence.quoted,
                courtesy=courtesy[row],
            )
            for row, sentence in enumerate(passages.sentences)
        ]
        self.results = [
            TextResult(
                predictions={name: wholes[row] for name, (_, wholes) in readings.items()}, sentences=sentences[s]
            )
            for row, s in enumerate(passages.spans)
        ]
        if topic and can_flag(models[topic].manifest):
            self._flag(
                models[topic], readings[topic], shipped(TOPIC) if has_old_flags(models[topic].manifest) else None
            )

    def overall(self, name: str, sentences: Iterable[tuple[int, int]]) -> Prediction | None:
        """One reading of sentences from several texts, each given as (text, sentence), if the model has learnt one."""
        rows = np.array([self._passages.spans[text].start + number for text, number in sentences], int)
        model = self._models.get(name)
        if not model or "pooling" not in model.stages or not len(rows):
            return None
        return model.predictions(model.pool(self._passages, self._sentence_scores(model), [rows]))[0]

    def _sentence_scores(self, model: Model) -> Floats:
        if model.version not in self._scores:
            self._scores[model.version] = model.score_sentences(self._passages)
        return self._scores[model.version]

    def _courtesies(self, talk: Model) -> Array:
        scores = self._sentence_scores(talk)[:, talk.manifest.labels.index(COURTESY)]
        return np.asarray(scores >= COURTESY_FROM)

    def _read(self, model: Model) -> tuple[list[Prediction], list[Prediction]]:
        passages, counted = self._passages, np.ones_like(self._courtesy)
        if model.encoder:
            foreign, foreign_texts = passages.foreign(model.encoder)
            counted = ~foreign
        if model.version.name in FEELINGS:
            lengths = np.array([span.stop - span.start for span in passages.spans])
            counted &= ~(self._courtesy & (passages.is_conversation | np.repeat(lengths > SHORT_MESSAGE, lengths)))
        scores = self._sentence_scores(model)
        parts = model.predictions(scores)
        if model.manifest.unit == "whole":
            wholes = model.predictions(model.score_passages(passages))
        else:
            groups = passages.own_sentences(counted)
            wholes = model.predictions(model.pool(passages, scores, groups))
            for whole, span, rows in zip(wholes, passages.spans, groups, strict=True):
                own = {row - span.start: parts[row] for row in rows.tolist()}
                _trace(whole, own, scores[rows], model.manifest.labels)
        if model.encoder and foreign.any():
            for row in np.flatnonzero(foreign):
                _mark_foreign(parts[row], unread=_reads_english(model))
            for row in np.flatnonzero(foreign_texts):
                _mark_foreign(wholes[row], unread=_reads_english(model) and all(foreign[passages.spans[row]]))
        return parts, wholes

    def _flag(self, model: Model, reading: tuple[list[Prediction], list[Prediction]], newer: Model | None) -> None:
        parts, wholes = reading
        if newer and newer is not model:
            model, (newer_parts, newer_wholes) = newer, self._read(newer)
            for own, other in zip([*parts, *wholes], [*newer_parts, *newer_wholes], strict=True):
                _adopt_flags(own, other)
        for result, whole, span in zip(self.results, wholes, self._passages.spans, strict=True):
            own_words = [
                (number, read) for number, read in enumerate(parts[span]) if not result.sentences[number].quoted
            ]
            result.flags = find_flags(model.manifest, whole, own_words)
            for flag in result.flags:
                for number in flag.sentences:
                    result.sentences[number].courtesy = False  # a goodbye can be the disclosure


def _reads_english(model: Model) -> bool:
    """The shipped text models and their descendants. A user's own head may have learnt other words."""
    return model.encoder is not None and model.manifest.unit == "sentence"


def _mark_foreign(prediction: Prediction, *, unread: bool) -> None:
    prediction.uncertain = True
    if unread and prediction.scores:
        prediction.scores = dict.fromkeys(prediction.scores, 0)
        prediction.label, prediction.labels = (UNREAD, None) if prediction.labels is None else (None, [])
        prediction.evidence = prediction.evidence and {}


def _adopt_flags(own: Prediction, newer: Prediction) -> None:
    """Add a newer model's flags and their scores to an older model's prediction, and take none away."""
    assert own.scores is not None and own.labels is not None and newer.scores is not None
    for label in READ_FIRST:
        if label not in own.labels:
            own.scores[label] = newer.scores[label]
            if label in (newer.labels or ()):
                own.labels = sorted([*own.labels, label], key=own.scores.__getitem__, reverse=True)
                if own.evidence is not None and newer.evidence:
                    own.evidence[label] = newer.evidence[label]


def _trace(whole: Prediction, parts: Mapping[int, Prediction], scores: Floats, labels: list[str]) -> None:
    """Mark a text that pulls both ways, and point each label at the sentences behind it."""
    given: Sequence[str] = whole.labels or ([whole.label] if whole.label else [])
    if whole.label and is_mixed(scores, labels):
        whole.label, given = MIXED, SIDES
        whole.uncertain = any(all(part.uncertain for part in parts.values() if part.label == side) for side in SIDES)
    whole.evidence = {
        label: [number for number, part in parts.items() if label == part.label or label in (part.labels or ())]
        or [list(parts)[scores[:, labels.index(label)].argmax()]]
        for label in given
    }
