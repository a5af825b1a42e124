"""Scores a stored model on labelled data, through the same path that serves it, and finds likely label errors."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.settings import Settings
from hypersinh.store.catalogue import Catalogue
from hypersinh.store.manifest import Manifest
from hypersinh.store.model import Model
from hypersinh.text.passages import Passages

from .console import markdown_table, track
from .examples import Examples, Picture, picture_pixels
from .gathering import read_for_model
from .options import Columns
from .scoring import Scores, decide, score
from .targets import Targets, encode_targets

ROWS_PER_PASS = 256
EXCERPT_CHARACTERS = 80


@dataclass(frozen=True)
class Mistake:
    place: str
    label: str
    answer: str
    confidence: float
    """The model's score against the label. For regression, the size of the error."""
    text: str | None


@dataclass(frozen=True)
class Evaluation(Scores):
    model: str
    mistakes: list[Mistake]

    def to_json(self) -> str:
        listed = {"mistakes": [asdict(mistake) for mistake in self.mistakes]} if self.mistakes else {}
        return json.dumps({"model": self.model, "rows": self.rows, **self.summary, "labels": self.per_label, **listed})

    def report(self) -> str:
        if not self.mistakes:
            return self.tables(title=self.model)
        header = ["Likely label errors", "Label", "Model's answer", "Error" if "r2" in self.summary else "Score"]
        header += ["Text"] if self.mistakes[0].text else []
        rows = [[m.place, m.label, m.answer, m.confidence, _excerpt(m.text)][: len(header)] for m in self.mistakes]
        return f"{self.tables(title=self.model)}\n\n{markdown_table(header, rows)}"


def evaluate_model(
    name: str,
    data: str | Path,
    *,
    version: str | None = None,
    mistakes: int = 0,
    text_column: str = "text",
    file_column: str = "file",
    label_column: str = "label",
    settings: Settings | None = None,
) -> Evaluation:
    """Data that holds its own test split is scored on that split. The options are those of `hypersinh evaluate`."""
    catalogue = Catalogue(settings or Settings())
    model = catalogue.load(catalogue.store.find(name, version))
    manifest = model.manifest
    examples = read_for_model(Path(data), manifest, Columns(text_column, file_column, label_column), prefer="test")
    targets = encode_targets(examples, manifest.task, manifest.labels)
    scores = score_inputs(model, examples.inputs)
    found = score(manifest.task, manifest.labels, targets.values, decide(scores, manifest))
    worst = _mistakes(examples, targets, scores, manifest, mistakes)
    return Evaluation(found.rows, found.summary, found.per_label, str(model.version), worst)


def score_inputs(model: Model, inputs: Sequence[Any]) -> Floats:
    return score_texts(model, inputs) if model.manifest.input == "text" else score_pictures(model, inputs)


def score_texts(model: Model, texts: Sequence[str]) -> Floats:
    starts = track(range(0, len(texts), ROWS_PER_PASS), "Scoring")
    return np.concatenate([model.score_passages(Passages(texts[s : s + ROWS_PER_PASS]))[1] for s in starts])


def score_pictures(model: Model, pictures: Sequence[Picture]) -> Floats:
    starts = track(range(0, len(pictures), ROWS_PER_PASS), "Scoring")
    batches = ([picture_pixels(picture, model.shape) for picture in pictures[s : s + ROWS_PER_PASS]] for s in starts)
    return np.concatenate([model.score_images(batch) for batch in batches])


def _mistakes(
    examples: Examples[Any], targets: Targets, scores: Floats, manifest: Manifest, most: int
) -> list[Mistake]:
    def written(row: Array) -> str:
        if manifest.task == "regression":
            return "|".join(f"{value:g}" for value in row)
        return "|".join(manifest.labels[column] for column in np.flatnonzero(row))

    answers, gaps = decide(scores, manifest), np.abs(scores - targets.values)
    wrong = answers != targets.values
    if manifest.task in ("binary", "multiclass"):
        wrong &= answers
    confidence = (gaps * wrong).max(axis=1)
    return [
        Mistake(
            examples.places[row],
            written(targets.values[row]),
            written(answers[row]),
            round(float(confidence[row]), 6),
            examples.inputs[row] if manifest.input == "text" else None,
        )
        for row in np.argsort(-confidence, kind="stable")[: min(most, wrong.any(axis=1).sum())]
    ]


def _excerpt(text: str | None) -> str:
    return text[:EXCERPT_CHARACTERS] + "..." * (len(text) > EXCERPT_CHARACTERS) if text else ""
