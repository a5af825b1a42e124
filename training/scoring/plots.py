"""The pictures in a model's card."""

import io
import warnings
from collections.abc import Collection, Mapping, Sequence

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
    uses = expected.sum(axis=0) + answers.sum(axis=0)
    shown = np.sort(np.argsort(-uses, kind="stable")[: np.clip(np.count_nonzero(uses), 1, MOST_LABELS)])
    truth, given = expected[:, shown] >= 0.5, np.asarray(answers[:, shown], bool)
    names = [labels[column][:30] + "..." * (len(labels[column]) > 30) for column in shown]
    if task == "multilabel":
        counts = np.column_stack([(truth & given).sum(0), (truth & ~given).sum(0), (~truth & given).sum(0)])
        return _matrix(counts, names, ["found", "missed", "given wrongly"])
    return _matrix(truth.T.astype(int) @ given, names, names)


def tuning(losses: Mapping[int, float], pruned: Collection[int], importances: Mapping[str, float]) -> bytes:
    """Each trial's validation loss, and how much each choice had to do with a low one."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    history, choices = figure.subplots(1, 2)
    complete = {trial: loss for trial, loss in losses.items() if trial not in pruned}
    cut_short = {trial: loss for trial, loss in losses.items() if trial in pruned}
    history.scatter(list(complete), list(complete.values()), label="Completed")
    if cut_short:
        history.scatter(list(cut_short), list(cut_short.values()), marker="x", color="grey", label="Pruned")
    best = np.minimum.accumulate([complete.get(trial, np.inf) for trial in losses])
    history.step(list(losses), best, where="post", color="C1", label="Best so far", zorder=0)
    history.set(title="Trials", xlabel="Trial", ylabel="Validation loss")
    if max(losses.values()) > 10 * min(losses.values()) > 0:
        history.set_yscale("log")
    history.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside lower left", ncols=3, frameon=False)

    choices.set_title("What mattered")
    if importances:
        choices.barh([name.replace("_", " ") for name in importances], list(importances.values()))
        choices.set(xlabel="Share of importance")
        choices.invert_yaxis()
    else:
        choices.text(0.5, 0.5, "Too few completed trials to tell", ha="center")
        choices.set_axis_off()
    return png(figure)


def png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    # A label's script may be missing from the font.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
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
        axes.update_datalim([(expected[:, column].min(),) * 2, (expected[:, column].max(),) * 2])
        axes.autoscale_view()  # on an axis of their own, answers that hug the mean would look spread out
        axes.set_title(shown[column], parse_math=False)
        axes.set(xlabel="True value", ylabel="Model's answer")
    return png(figure)
