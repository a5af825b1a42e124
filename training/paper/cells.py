"""One cell of a table is one training run. Finished cells are kept in a file, so that a grid resumes."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from hypersinh.errors import InputError

CELLS_FILE = "cells.jsonl"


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
