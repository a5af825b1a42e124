"""Labelled examples: texts read from a table, and pictures whose pixels are read when they are needed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from PIL import Image

from hypersinh.arrays import Array, Pixels
from hypersinh.errors import HypersinhError, InputError
from hypersinh.readers.tables import NoHeaderError, Table, Wanted, alternatives, open_table, open_texts, words_of
from hypersinh.vision.photo import Photo, fit

from ..console import note
from ..options import Columns
from .annotation_tools import answered_rows, flat_records
from .label_cells import ticked_columns, unpacked
from .label_columns import LabelColumns, named_columns, other_columns

Input = TypeVar("Input")
Picture = Path | Array
Shape = tuple[int, int, int]

USUAL_COLUMNS = Columns()


@dataclass
class Examples(Generic[Input]):
    inputs: list[Input] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """As written, with | between several."""
    places: list[str] = field(default_factory=list)
    """Where each came from, for error messages."""
    groups: list[str] = field(default_factory=list)

    def add(self, value: Input, label: str, place: str, group: str = "") -> None:
        self.inputs.append(value)
        self.labels.append(label)
        self.places.append(place)
        self.groups.append(group)

    def take(self, rows: Iterable[int]) -> "Examples[Input]":
        taken: Examples[Input] = Examples()
        for row in rows:
            taken.add(self.inputs[row], self.labels[row], self.places[row], self.groups[row])
        return taken

    def __add__(self, other: "Examples[Input]") -> "Examples[Input]":
        return Examples(
            self.inputs + other.inputs,
            self.labels + other.labels,
            self.places + other.places,
            self.groups + other.groups,
        )

    def __len__(self) -> int:
        return len(self.inputs)


def read_texts(path: Path, columns: Columns = USUAL_COLUMNS) -> Examples[str]:
    def read(labels: LabelColumns) -> Examples[str]:
        with open_texts(path, columns.text, _wanted(labels, columns), reshape=flat_records) as (table, positions):
            if table.position(columns.text) is None:
                names = " and ".join(repr(table.columns[position][:60]) for position in positions)
                note(f"Reading the texts under {names}. --text-column names another column.")
            return _examples(path, table, positions, labels, columns)

    return _under_label_columns(read, path, columns, [columns.text])


def read_rows(path: Path, input_names: tuple[str, ...], columns: Columns) -> Examples[str]:
    """The inputs are in whichever column has one of `input_names`."""

    def read(labels: LabelColumns) -> Examples[str]:
        with open_table(path, [input_names, *_wanted(labels, columns)], reshape=flat_records) as table:
            return _examples(path, table, [table.index(*input_names)], labels, columns)

    return _under_label_columns(read, path, columns, input_names)


def _under_label_columns(
    read: Callable[[LabelColumns], Examples[str]], path: Path, columns: Columns, inputs: Sequence[str]
) -> Examples[str]:
    try:
        return read(named_columns(columns))
    except NoHeaderError:
        return read(other_columns(path, columns, inputs))


def _wanted(labels: LabelColumns, columns: Columns) -> Wanted:
    return [*labels, *filter(None, [columns.group])]


def _examples(path: Path, table: Table, positions: list[int], labels: LabelColumns, columns: Columns) -> Examples[str]:
    examples: Examples[str] = Examples()
    named = [table.index(*alternatives(name)) for name in labels]
    rows, label_positions = answered_rows(table, named)
    group_position = table.index(columns.group) if columns.group else None
    cells = []
    for row in rows:
        if not (words := words_of(row, positions).strip()):
            name = table.columns[positions[0]].strip().casefold()
            raise InputError(f"Line {row.line} has nothing in its {name!r} column. Fill it in or remove the row.")
        cells.append([row.cells[position] for position in label_positions])
        place = f"{path.name}, line {row.line}"
        label = "|".join(unpacked(cell, f"Line {row.line}") for cell in cells[-1])
        group = "" if group_position is None else " ".join(row.cells[group_position].casefold().split())
        examples.add(words, label, place, group)
    if not examples:
        raise InputError("The table has a header but no rows.")
    if columns.task != "regression":
        names = [label or table.columns[at].strip() for label, at in zip(labels.values(), named, strict=True)]
        examples.labels = ticked_columns(names, cells, [f"Line {row.line}" for row in rows]) or examples.labels
    return examples


def open_photo(file: Path) -> Photo:
    try:
        return Photo(file.read_bytes())
    except HypersinhError as error:
        raise InputError(f"{file}: {error}") from None


def picture_pixels(picture: Picture, shape: Shape) -> Pixels:
    """The same pixels that the service would feed a model of this shape."""
    if not isinstance(picture, Path):
        if picture.shape == shape:
            return picture
        return fit(Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture), *shape)
    photo = open_photo(picture)
    try:
        return photo.pixels(*shape)
    except HypersinhError as error:
        raise InputError(f"{picture}: {error}") from None
