"""Scores a stored model on labelled data, through the same path that serves it, and finds likely label errors."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.inference.catalogue import Catalogue
from hypersinh.inference.model import Model
from hypersinh.preparers import PixelPreparer
from hypersinh.settings import Settings
from hypersinh.store.manifest import Manifest
from hypersinh.text.passages import Passages

from ..console import chunks, markdown_table
from ..data.examples import Examples, picture_pixels
from ..data.gathering import read_for_model
from ..data.targets import Targets, encode_targets
from ..options import Columns, EvaluationOptions
from .assessment import assess
from .scores import Scores, decide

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
        context = {"intervals": self.intervals, "majority": self.majority, "warnings": self.warnings}
        return json.dumps(
            {"model": self.model, "rows": self.rows, **self.summary, "labels": self.per_label, **context, **listed}
        )

    def report(self) -> str:
        if not self.mistakes:
            return self.tables(title=self.model)
        header = ["Likely label errors", "Label", "Model's answer", "Error" if "r2" in self.summary else "Score"]
        header += ["Text"] if self.mistakes[0].text else []
        rows = [[m.place, m.label, m.answer, m.confidence, _excerpt(m.text)][: len(header)] for m in self.mistakes]
        return f"{self.tables(title=self.model)}\n\n{markdown_table(header, rows)}"


def evaluate_model(name: str, data: str | Path, *, settings: Settings | None = None, **options: Any) -> Evaluation:
    """Data that holds its own test split is scored on that split. The options are those of `hypersinh evaluate`."""
    given, catalogue = EvaluationOptions(**options), Catalogue(settings or Settings())
    model = catalogue.load(catalogue.store.find(name, given.version))
    manifest = model.manifest
    columns = Columns(given.text_column, given.file_column, given.label_column, given.group_column)
    examples = read_for_model(Path(data), manifest, columns, prefer="test")
    targets = encode_targets(examples, manifest.task, manifest.labels)
    [scores] = score_inputs([model], examples.inputs)
    found = assess(manifest, targets.values, scores, examples.groups)
    worst = _mistakes(examples, targets, scores, manifest, given.mistakes)
    return Evaluation(**vars(found), model=str(model.version), mistakes=worst)


def score_inputs(models: Sequence[Model], inputs: Sequence[Any]) -> list[Floats]:
    """Each model's scores for texts or pictures. Models that share an encoder share its work."""
    passes = []
    for part in chunks(inputs, ROWS_PER_PASS, "Scoring"):
        if isinstance(models[0].preparer, PixelPreparer):
            passes.append([m.score_images([picture_pixels(picture, m.shape) for picture in part]) for m in models])
        else:
            passages = Passages(part)
            passes.append([model.score_passages(passages) for model in models])
    return [np.concatenate(scores) for scores in zip(*passes, strict=True)]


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
