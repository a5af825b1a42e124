"""scikit-learn's scores, the same for a training run and for `evaluate`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import Manifest, Task

from ..console import markdown_table

TITLES = {
    "accuracy": "Accuracy",
    "precision": "Weighted precision",
    "recall": "Weighted recall",
    "f1": "Weighted F1",
    "macro_f1": "Macro F1",
    "r2": "R²",
    "mae": "Mean absolute error",
    "rmse": "Root mean squared error",
}
SHORT_TITLES = {"r2": "R²", "mae": "MAE", "rmse": "RMSE"}


@dataclass(frozen=True)
class Scores:
    rows: int
    summary: dict[str, float]
    per_label: dict[str, dict[str, float]]

    def tables(self, others: Mapping[str, "Scores"] | None = None, title: str = "This model") -> str:
        """Markdown, with other models' scores on the same rows beside these."""
        columns = {title: self, **(others or {})}
        summary = [[TITLES[name], *(scores.summary[name] for scores in columns.values())] for name in self.summary]
        measures = [SHORT_TITLES.get(name, name.title()) for name in next(iter(self.per_label.values()))]
        per_label = [[label, *scores.values()] for label, scores in self.per_label.items() if any(scores.values())]
        return "\n\n".join(
            [
                markdown_table([f"On {self.rows:,} rows", *columns], summary),
                markdown_table(["Label", *measures], per_label),
            ]
        )


def decide(scores: Floats, manifest: Manifest) -> Array:
    """The model's answers, in the form of its targets."""
    if manifest.task == "regression":
        return scores
    if manifest.task == "multilabel":
        return scores >= np.array([manifest.thresholds[label] for label in manifest.labels])
    best: Array = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
    return best


def score(task: Task, labels: list[str], expected: Floats, answers: Array) -> Scores:
    if task == "regression":
        errors = {
            "r2": metrics.r2_score(expected, answers, multioutput="raw_values")
            if len(expected) > 1
            else np.zeros(len(labels)),
            "mae": metrics.mean_absolute_error(expected, answers, multioutput="raw_values"),
            "rmse": metrics.root_mean_squared_error(expected, answers, multioutput="raw_values"),
        }
        return Scores(
            len(expected),
            {name: float(row.mean()) for name, row in errors.items()},
            _by_label(labels, errors),
        )

    # An empty last column makes scikit-learn read even a single label as an indicator matrix.
    truth, given = (np.pad(np.asarray(matrix) >= 0.5, ((0, 0), (0, 1))) for matrix in (expected, answers))
    columns = list(range(len(labels)))
    precision, recall, f1, rows = metrics.precision_recall_fscore_support(truth, given, labels=columns, zero_division=0)
    weighted = metrics.precision_recall_fscore_support(
        truth, given, labels=columns, average="weighted", zero_division=0
    )
    summary = {
        "accuracy": metrics.accuracy_score(truth, given),
        **dict(zip(("precision", "recall", "f1"), weighted[:3], strict=True)),
        "macro_f1": f1[rows > 0].mean() if rows.any() else 0,
    }
    per_label = _by_label(labels, {"precision": precision, "recall": recall, "f1": f1, "rows": rows.astype(int)})
    return Scores(len(expected), {name: float(value) for name, value in summary.items()}, per_label)


def _by_label(labels: list[str], measures: Mapping[str, Array]) -> dict[str, dict[str, float]]:
    return {label: {name: row[column].item() for name, row in measures.items()} for column, label in enumerate(labels)}
