"""Streams files through the analyser a batch at a time, and results into a CSV file."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from hypersinh.analyser import Analyser
from hypersinh.errors import InputError
from hypersinh.readers.folders import image_files
from hypersinh.readers.tables import DELIMITED, JSON_FORMS, WORKBOOKS, open_table, table_suffix
from hypersinh.results import Failure, ImageResult, TextResult
from hypersinh.spreadsheet import as_text

ROWS_PER_BATCH = 256


class Reading(NamedTuple):
    origin: str
    cells: dict[str, str]
    """The input's own columns."""
    result: TextResult | ImageResult | Failure


def read_paths(
    analyser: Analyser, paths: Sequence[Path], models: Sequence[str] | None, *, text_column: str, detect: bool
) -> Iterator[Reading]:
    for path in paths:
        if path.suffix.lower() == ".txt":
            yield _read_text_file(analyser, path, models)
        elif table_suffix(path.name) in DELIMITED + WORKBOOKS + JSON_FORMS:
            yield from _read_table(analyser, path, models, text_column)
        else:
            for file in image_files(path) if path.is_dir() else [path]:
                yield _read_image(analyser, file, models, detect)


def write_csv(readings: Iterable[Reading], out: Path) -> Iterator[Reading]:
    """Pass the readings on, and write them once all their columns are known."""
    columns: dict[str, None] = {}
    with TemporaryFile("w+", encoding="utf-8", dir=out.parent) as spool:
        for reading in readings:
            for row in _rows(reading):
                columns |= dict.fromkeys(row)
                print(json.dumps(row), file=spool)
            yield reading
        spool.seek(0)
        with out.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(map(as_text, columns))
            for row in map(json.loads, spool):
                writer.writerow(as_text(row.get(column, "")) for column in columns)


def _read_text_file(analyser: Analyser, path: Path, models: Sequence[str] | None) -> Reading:
    result: TextResult | Failure
    try:
        result = analyser.texts([path.read_bytes().decode("utf-8-sig")], models).results[0]
    except UnicodeDecodeError:
        result = Failure.of(InputError("The file is not UTF-8 text.", "text"))
    return Reading(str(path), {"file": str(path)}, result)


def _read_table(analyser: Analyser, path: Path, models: Sequence[str] | None, column: str) -> Iterator[Reading]:
    with open_table(path, [column]) as table:
        position = table.index(column)
        while rows := list(islice(table.rows, ROWS_PER_BATCH)):
            results = analyser.texts([row.cells[position] for row in rows], models).results
            for row, result in zip(rows, results, strict=True):
                yield Reading(f"{path}:{row.line}", _named(zip(table.columns, row.cells, strict=True)), result)


def _read_image(analyser: Analyser, file: Path, models: Sequence[str] | None, detect: bool) -> Reading:
    merged, data = ImageResult(), file.read_bytes()
    for model in models or [analyser.settings.image_model]:
        result = analyser.images([data], model, detect=detect).results[0]
        if isinstance(result, Failure):
            return Reading(str(file), {"file": str(file)}, result)
        merged.predictions |= result.predictions
        merged.faces += result.faces
    return Reading(str(file), {"file": str(file)}, merged)


def _rows(reading: Reading) -> Iterator[dict[str, str]]:
    """A row for the input, or one for each of its faces."""
    result = reading.result
    if isinstance(result, Failure):
        yield _named([*reading.cells.items(), ("error", result.error.detail)])
        return
    faces = result.faces if isinstance(result, ImageResult) else []
    for face in faces or [None]:
        cells = [*reading.cells.items(), *([("box", " ".join(map(str, face.box)))] if face else [])]
        for name, prediction in (result.predictions | (face.predictions if face else {})).items():
            cells.append((name, prediction.answer()))
            if prediction.scores:
                cells.append((f"{name}_score", f"{max(prediction.scores.values()):g}"))
                cells.append((f"{name}_uncertain", str(prediction.uncertain).lower()))
        yield _named(cells)


def _named(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Cells by column name. A name that is taken gains an underscore, so that no cell is lost."""
    row: dict[str, str] = {}
    for name, cell in cells:
        while name in row:
            name += "_"
        row[name] = cell
    return row
