"""The pictures in a model's card."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import Task

MOST_LABELS = 50


def learning_curves(loss: Sequence[float], validation_loss: Sequence[float]) -> bytes:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes, epochs = figure.subplots(), range(1, len(loss) + 1)
    axes.plot(epochs, loss, marker=".", label="Training")
    axes.plot(epochs, validation_loss, marker=".", linestyle="--", label="Validation")
    axes.axvline(int(np.argmin(validation_loss)) + 1, color="grey", linestyle=":", label="Epoch kept")
    axes.set(title="Learning curves", xlabel="Epoch", ylabel="Loss")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return png(figure)


def confusion(task: Task, labels: list[str], expected: Floats, answers: Array) -> bytes:
    """A confusion matrix. For multilabel tasks each label has a row of counts; regression gets a scatter plot."""
    if task == "regression":
        return _scatter(labels, expected, answers)
    shown = np.sort(np.argsort(-expected.sum(axis=0), kind="stable")[:MOST_LABELS])
    truth, given = expected[:, shown] >= 0.5, np.asarray(answers[:, shown], bool)
    names = [labels[column][:30] for column in shown]
    if task == "multilabel":
        counts = np.column_stack([(truth & given).sum(0), (truth & ~given).sum(0), (~truth & given).sum(0)])
        return _matrix(counts, names, ["found", "missed", "given wrongly"])
    return _matrix(truth.T.astype(int) @ given, names, names)


def png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(
        action="ignore", category=UserWarning
    ):  # a label's script may be missing from the font
        figure.savefig(stream, format="png", dpi=100, metadata={"Software": None})
    return stream.getvalue()


def _matrix(counts: Array, rows: list[str], columns: list[str]) -> bytes:
    figure = Figure(figsize=(3.2 + 0.42 * len(columns), 2.2 + 0.32 * len(rows)), layout="constrained")
    axes, shares = figure.subplots(), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.set(title="Test rows", xlabel="Model's answer", ylabel="True label")
    return png(figure)


def _scatter(labels: list[str], expected: Floats, answers: Array) -> bytes:
    shown = labels[:4]
    figure = Figure(figsize=(4 * len(shown), 4), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, len(shown), squeeze=False)[0]):
        axes.scatter(expected[:, column], answers[:, column], s=10, alpha=0.5)
        axes.axline((expected[0, column],) * 2, slope=1, color="grey", linestyle=":")
        axes.set_title(shown[column], parse_math=False)
        axes.set(xlabel="True value", ylabel="Model's answer")
    return png(figure)
