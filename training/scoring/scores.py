"""scikit-learn's scores, the same for a training run and for `evaluate`."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from sklearn import metrics

from hypersinh.arrays import Array, Floats
from hypersinh.inference.model import single_label
from hypersinh.store.manifest import Manifest, Task

from ..console import escaped, markdown_table
from .intervals import Interval

TITLES = {
    "accuracy": "Accuracy",
    "precision": "Weighted precision",
    "recall": "Weighted recall",
    "f1": "Weighted F1",
    "macro_f1": "Macro F1",
    "auc": "AUC",
    "r2": "R²",
    "mae": "Mean absolute error",
    "rmse": "Root mean squared error",
}
SHORT_TITLES = {"r2": "R²", "mae": "MAE", "rmse": "RMSE"}
KEY = "Recall is the share of a label's rows that were found, and precision the share of its answers that were right."


@dataclass(frozen=True)
class Scores:
    rows: int
    summary: dict[str, float]
    per_label: dict[str, dict[str, float]]
    _: KW_ONLY
    intervals: dict[str, Interval] = field(default_factory=dict)
    """The 95% interval of each score in the summary."""
    majority: dict[str, float] = field(default_factory=dict)
    """The summary for always giving the commonest answer or, for regression, the mean."""
    warnings: list[str] = field(default_factory=list)
    recall_intervals: dict[str, Interval] = field(default_factory=dict)
    """By label."""

    def tables(self, others: Mapping[str, "Scores"] | None = None, title: str = "This model") -> str:
        """Markdown, with other models' scores on the same rows beside these."""
        columns: dict[str, Mapping[str, object]] = {
            title: self.summary,
            "95% interval": {name: _span(interval) for name, interval in self.intervals.items()},
            **{name: scores.summary for name, scores in (others or {}).items()},
            "Always the mean" if "r2" in self.summary else "Majority class": self.majority,
        }
        columns = {name: column for name, column in columns.items() if column}
        summary = [[TITLES[name], *(column.get(name, "") for column in columns.values())] for name in self.summary]
        measures = [SHORT_TITLES.get(name, name.title()) for name in next(iter(self.per_label.values()))]
        measures += ["Recall's 95% interval"] * bool(self.recall_intervals)
        per_label = [
            [label, *scores.values(), _span(self.recall_intervals.get(label))]
            for label, scores in self.per_label.items()
            if any(scores.values())
        ]
        return "\n\n".join(
            [
                markdown_table([f"On {self.rows:,} rows", *columns], summary),
                markdown_table(["Label", *measures], [row[: 1 + len(measures)] for row in per_label]),
                *[KEY] * bool(self.recall_intervals),
                *(f"**{escaped(warning)}**" for warning in self.warnings),
            ]
        )


def _span(interval: Interval | None) -> str:
    return "{:.2f} to {:.2f}".format(*interval) if interval else ""


def decide(scores: Floats, manifest: Manifest) -> Array:
    """The model's answers, in the form of its targets."""
    if manifest.task == "regression":
        return scores
    if manifest.task == "multilabel":
        return scores >= np.array([manifest.thresholds[label] for label in manifest.labels])
    chosen = np.array([single_label(row, manifest) for row in scores.tolist()])
    best: Array = np.arange(scores.shape[1]) == chosen[:, None]
    return best


def score(task: Task, labels: list[str], expected: Floats, answers: Array, scores: Array | None = None) -> Scores:
    """With the `scores` behind the answers, a choice between two labels also gets its AUC."""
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
    if scores is not None and task != "multilabel" and len(labels) == 2 and rows.all():
        summary["auc"] = metrics.roc_auc_score(truth[:, 1], scores[:, 1])
    per_label = _by_label(labels, {"precision": precision, "recall": recall, "f1": f1, "rows": rows.astype(int)})
    return Scores(len(expected), {name: float(value) for name, value in summary.items()}, per_label)


def _by_label(labels: list[str], measures: Mapping[str, Array]) -> dict[str, dict[str, float]]:
    return {label: {name: row[column].item() for name, row in measures.items()} for column, label in enumerate(labels)}
