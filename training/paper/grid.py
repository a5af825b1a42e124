"""Trains the cells that are still missing, and reports them all."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from ..console import say, show_markdown
from ..startup import loading_libraries
from . import report
from .experiments import EXPERIMENTS, Cell, keep_cell, read_cells

QUICK_ROWS = 4_000
QUICK_EPOCHS = 2


def run_grid(
    names: Sequence[str], activations: Sequence[str], seeds: Sequence[int], data: Path | None, out: Path, quick: bool
) -> None:
    folder = out / "quick" if quick else out
    folder.mkdir(parents=True, exist_ok=True)
    kept = {(cell.experiment, cell.activation, cell.seed) for cell in read_cells(folder)}
    wanted = list(product(names, activations, seeds))
    missing = [run for run in wanted if run not in kept]
    if len(missing) < len(wanted):
        say(f"{len(wanted) - len(missing)} of {len(wanted)} cells are already in {folder}.")
    if missing:
        _train(missing, data, folder, quick)

    cells = read_cells(folder)
    note = f"A quick run, of {QUICK_EPOCHS} epochs on about {QUICK_ROWS:,} rows: expect lower scores.\n\n" * quick
    (folder / "tables.md").write_text(note + report.tables(cells) + "\n", encoding="utf-8")
    (folder / "accuracy.png").write_bytes(report.plot(cells))
    show_markdown(note + report.tables([cell for cell in cells if cell.experiment in names]))
    say(f"The tables and the plot are in {folder}.")


def _train(runs: Sequence[tuple[str, str, int]], data: Path | None, folder: Path, quick: bool) -> None:
    # Imported here, so that showing finished cells does not wait for TensorFlow.
    with loading_libraries():
        from .data import load, locate
        from .runs import train_cell

    names = list(dict.fromkeys(name for name, _, _ in runs))
    if data:  # a missing file is named now, not an hour in
        for name in names:
            locate(name, data)
    for name in names:
        rows = load(name, data, QUICK_ROWS if quick else None)
        for number, (experiment, activation, seed) in enumerate(runs, 1):
            if experiment == name:
                say(f"Cell {number}/{len(runs)}: {EXPERIMENTS[name].title}, {activation}, seed {seed}")
                cell = train_cell(name, activation, seed, rows, QUICK_EPOCHS if quick else None)
                keep_cell(folder, cell)
                say(_outcome(cell))


def _outcome(cell: Cell) -> str:
    result = f"Accuracy {cell.scores['accuracy']:.3f}" if cell.scores else "Diverged"
    return f"{result} after {cell.seconds:.0f} s."
