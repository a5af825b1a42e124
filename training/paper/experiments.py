"""The paper's five experiments, and the file of our results. One cell of a table is one training run."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from hypersinh.errors import InputError

MEASURES = ("accuracy", "precision", "recall", "f1")
PAPER_ACTIVATIONS = ("hyper-sinh", "relu", "sigmoid", "tanh")
ACTIVATIONS = (*PAPER_ACTIVATIONS, "leaky-relu", "elu")
PRODUCT = "train"
"""Stands in an activation's place for the product's own network and defaults."""
CELLS_FILE = "cells.jsonl"


class Experiment(NamedTuple):
    title: str
    epochs: int
    batch_size: int
    accuracy: tuple[float, float, float, float]
    """As published, in the order of PAPER_ACTIVATIONS."""
    precision_and_f1: dict[str, tuple[float, float]]
    """As published, where they are not the accuracy."""

    def published(self, activation: str) -> dict[str, float] | None:
        if activation not in PAPER_ACTIVATIONS:
            return None
        accuracy = self.accuracy[PAPER_ACTIVATIONS.index(activation)]
        precision, f1 = self.precision_and_f1.get(activation, (accuracy, accuracy))
        return dict(zip(MEASURES, (accuracy, precision, accuracy, f1), strict=True))


# Epochs and batch sizes are our assumptions: those of the Keras tutorials that the networks match.
EXPERIMENTS = {
    "cifar10": Experiment(
        "CIFAR-10", 10, 32, (0.70, 0.71, 0.10, 0.69), {"hyper-sinh": (0.70, 0.69), "sigmoid": (0.01, 0.02)}
    ),
    "fashion-mnist": Experiment(
        "Fashion-MNIST", 10, 32, (0.85, 0.88, 0.89, 0.88), {"hyper-sinh": (0.87, 0.86), "tanh": (0.89, 0.88)}
    ),
    "mnist": Experiment("MNIST", 15, 128, (0.99, 0.99, 0.98, 0.99), {}),
    "reuters": Experiment(
        "Reuters",
        5,
        32,
        (0.80, 0.80, 0.80, 0.81),
        {"hyper-sinh": (0.79, 0.79), "relu": (0.80, 0.79), "sigmoid": (0.79, 0.78), "tanh": (0.81, 0.80)},
    ),
    "imdb": Experiment("IMDB", 5, 32, (0.86, 0.87, 0.86, 0.86), {"hyper-sinh": (0.87, 0.86)}),
}


class Cell(BaseModel):
    experiment: str
    activation: str
    seed: int
    scores: dict[str, float] | None
    """On the test rows. None if training diverged."""
    seconds: float
    device: str


def read_cells(folder: Path) -> list[Cell]:
    """The first result of each run, should two processes have made the same one."""
    file = folder / CELLS_FILE
    cells: dict[tuple[str, str, int], Cell] = {}
    for number, line in enumerate(file.read_bytes().splitlines() if file.exists() else [], 1):
        if not line.strip():
            continue
        try:
            cell = Cell.model_validate_json(line)
        except ValidationError:
            raise InputError(f"Line {number} of {file} is damaged. Delete it, and its cell is trained again.") from None
        cells.setdefault((cell.experiment, cell.activation, cell.seed), cell)
    return list(cells.values())


def keep_cell(folder: Path, cell: Cell) -> None:
    # One short append is atomic, so several processes can share a folder.
    with (folder / CELLS_FILE).open("a", encoding="utf-8") as stream:
        stream.write(cell.model_dump_json() + "\n")
