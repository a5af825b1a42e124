"""Labelled examples: texts read from a table, and pictures whose pixels are read when they are needed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from PIL import Image

from hypersinh.arrays import Array, Pixels
from hypersinh.errors import HypersinhError, InputError
from hypersinh.readers.tables import open_table
from hypersinh.vision.photo import Photo, fit

from ..options import Columns

Input = TypeVar("Input")
Picture = Path | Array
Shape = tuple[int, int, int]

LABEL_COLUMNS = ("label", "labels")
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
    return read_rows(path, (columns.text,), columns)


def read_rows(path: Path, input_names: tuple[str, ...], columns: Columns) -> Examples[str]:
    """The inputs are in whichever column has one of `input_names`."""
    targets = [LABEL_COLUMNS] if columns.label == "label" else [(name.strip(),) for name in columns.label.split(",")]
    examples: Examples[str] = Examples()
    with open_table(path, [input_names, *targets, *filter(None, [columns.group])]) as table:
        position, label_positions = table.index(*input_names), [table.index(*target) for target in targets]
        group_position = table.index(columns.group) if columns.group else None
        for line, cells in table.rows:
            if not cells[position].strip():
                raise InputError(
                    f"Line {line} has nothing in its {input_names[0]!r} column. Fill it in or remove the row."
                )
            label = "|".join(cells[label_position] for label_position in label_positions)
            group = "" if group_position is None else " ".join(cells[group_position].casefold().split())
            examples.add(cells[position].strip(), label, f"{path.name}, line {line}", group)
        if not examples:
            raise InputError("The table has a header but no rows.")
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
