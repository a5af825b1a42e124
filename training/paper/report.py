"""The five tables and the plot, with the published figures beside ours."""

from collections.abc import Sequence
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..console import markdown_table
from ..scoring.plots import png
from .experiments import ACTIVATIONS, EXPERIMENTS, MEASURES, PRODUCT, Cell, Experiment

NAMES = {"relu": "ReLU", "leaky-relu": "leaky ReLU", "elu": "ELU", PRODUCT: "hypersinh train"}
TOLERANCE = 0.01
HEADER = ["Activation", "Accuracy", "Precision", "Recall", "F1", "Time", "Against the paper"]
OURS, PRODUCT_COLOUR, PUBLISHED = "#0072b2", "#d55e00", "#444444"

Runs = dict[str, list[Cell]]


def tables(cells: Sequence[Cell]) -> str:
    """Markdown. Each figure is the mean over seeds, with the paper's in brackets."""
    parts = []
    for experiment, runs in _grouped(cells):
        rows = [_row(experiment, activation, seeds) for activation, seeds in runs.items()]
        parts += [f"### {experiment.title}", markdown_table(HEADER, rows)]
    return "\n\n".join(parts)


def plot(cells: Sequence[Cell]) -> bytes:
    groups = _grouped(cells)
    heights = [len(runs) + 1 for _, runs in groups]
    figure = Figure(figsize=(7.5, 0.9 + 0.35 * len(groups) + 0.2 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (experiment, runs) in zip(panels, groups, strict=True):
        for row, (activation, seeds) in enumerate(runs.items()):
            ours = _measured(seeds, "accuracy")
            axes.plot(ours, [row] * len(ours), "o", color=PRODUCT_COLOUR if activation == PRODUCT else OURS, alpha=0.7)
            if published := experiment.published(activation):
                axes.plot(published["accuracy"], row, "|", color=PUBLISHED, markersize=13, markeredgewidth=2)
        labels = [NAMES.get(name, name) + " (diverged)" * (not _measured(runs[name], "accuracy")) for name in runs]
        axes.set_yticks(range(len(runs)), labels)
        axes.set_ylim(len(runs) - 0.4, -0.6)
        axes.set_title(experiment.title, loc="left", fontweight="bold", fontsize=11)
        axes.grid(axis="y", color="#e6e6e6")
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[-1].set_xlabel("Test accuracy; each panel has its own scale")
    keys = {
        "Published": Line2D([], [], marker="|", color=PUBLISHED, markersize=13, markeredgewidth=2, linestyle=""),
        "The paper's network, a dot a seed": Line2D([], [], marker="o", color=OURS, linestyle=""),
    }
    if any(cell.activation == PRODUCT for cell in cells):
        keys["The product's network"] = Line2D([], [], marker="o", color=PRODUCT_COLOUR, linestyle="")
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=3, frameon=False)
    return png(figure)


def _grouped(cells: Sequence[Cell]) -> list[tuple[Experiment, Runs]]:
    """In the paper's order, leaving out what has not been run."""
    groups = []
    for name, experiment in EXPERIMENTS.items():
        runs = {
            activation: seeds
            for activation in (*ACTIVATIONS, PRODUCT)
            if (seeds := [cell for cell in cells if (cell.experiment, cell.activation) == (name, activation)])
        }
        if runs:
            groups.append((experiment, runs))
    return groups


def _measured(seeds: Sequence[Cell], measure: str) -> list[float]:
    return [cell.scores[measure] for cell in seeds if cell.scores]


def _row(experiment: Experiment, activation: str, seeds: Sequence[Cell]) -> list[object]:
    published = experiment.published("hyper-sinh" if activation == PRODUCT else activation)
    figures = []
    for measure in MEASURES:
        values = _measured(seeds, measure)
        ours = f"{fmean(values):.3f}" if values else "-"
        figures.append(f"{ours} ({published[measure]:.2f})" if published else ours)
    accuracies, remarks = _measured(seeds, "accuracy"), []
    if accuracies and published:
        gap = round(fmean(accuracies) - published["accuracy"], 3)
        agrees = abs(gap) <= TOLERANCE and activation != PRODUCT
        remarks.append("agrees" if agrees else f"{abs(gap):.3f} {'above' if gap > 0 else 'below'}")
    if diverged := len(seeds) - len(accuracies):
        remarks.append(f"{diverged} diverged")
    name = NAMES.get(activation, activation) + f" ({len(seeds)} seeds)" * (len(seeds) > 1)
    return [name, *figures, f"{fmean(cell.seconds for cell in seeds):,.0f} s", "; ".join(remarks)]
