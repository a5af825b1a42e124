"""Reads prepared texts with several models, sentence by sentence and as a whole."""

from collections.abc import Mapping, Sequence

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.inference.model import Model
from hypersinh.results import Prediction, SentenceResult, TextResult
from hypersinh.text.passages import Passages
from hypersinh.text.pooling import MIXED, SIDES, is_mixed


def read_passages(passages: Passages, models: Mapping[str, Model]) -> list[TextResult]:
    readings = {name: _read(passages, model) for name, model in models.items()}
    sentences = [
        SentenceResult(start=start, end=end, predictions={name: parts[row] for name, (parts, _) in readings.items()})
        for row, (start, end, _) in enumerate(passages.sentences)
    ]
    return [
        TextResult(
            predictions={name: wholes[row] for name, (_, wholes) in readings.items()},
            sentences=sentences[span],
        )
        for row, span in enumerate(passages.spans)
    ]


def _read(passages: Passages, model: Model) -> tuple[list[Prediction], list[Prediction]]:
    sentence_scores, text_scores = model.score_passages(passages)
    parts, wholes = model.predictions(sentence_scores), model.predictions(text_scores)
    if model.manifest.unit == "sentence":
        for whole, span in zip(wholes, passages.spans, strict=True):
            _trace(whole, parts[span], sentence_scores[span], model.manifest.labels)
    if model.encoder:
        for predictions, foreign in zip((parts, wholes), passages.foreign(model.encoder), strict=True):
            for row in np.flatnonzero(foreign):
                predictions[row].uncertain = True
    return parts, wholes


def _trace(whole: Prediction, parts: Sequence[Prediction], scores: Floats, labels: list[str]) -> None:
    """Mark a text that pulls both ways, and point each label at the sentences behind it."""
    given = whole.labels or ([whole.label] if whole.label else [])
    if whole.label and is_mixed(scores, labels):
        whole.label, given = MIXED, list(SIDES)
        whole.uncertain = any(all(part.uncertain for part in parts if part.label == side) for side in SIDES)
    whole.evidence = {
        label: [row for row, part in enumerate(parts) if label == part.label or label in (part.labels or ())]
        or [int(scores[:, labels.index(label)].argmax())]
        for label in given
    }
