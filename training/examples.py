"""Labelled examples, read from tables, folders and arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar
from zipfile import BadZipFile

import numpy as np
from PIL import Image

from hypersinh.arrays import Array, Pixels
from hypersinh.errors import HypersinhError, InputError
from hypersinh.readers.folders import image_files, visible_entries
from hypersinh.readers.tables import open_table
from hypersinh.vision.photo import Photo, fit

Input = TypeVar("Input")
Picture = Path | Array

FILE_COLUMNS = ("file", "path", "image", "filename")
ARRAY_NAMES = (("x_train", "y_train"), ("x", "y"), ("images", "labels"))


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

    def __add__(self, other: "Examples[Input]") -> "Examples[Input]":
        return Examples(
            self.inputs + other.inputs,
            self.labels + other.labels,
            self.places + other.places,
            self.groups + other.groups,
        )

    def __len__(self) -> int:
        return len(self.inputs)


def read_texts(
    path: Path,
    column: str | tuple[str, ...] = "text",
    label_column: str = "label",
    group_column: str | None = None,
) -> Examples[str]:
    names = (column,) if isinstance(column, str) else column
    targets = [("label", "labels")] if label_column == "label" else [(name,) for name in label_column.split(",")]
    examples: Examples[str] = Examples()
    with open_table(path, [names, *targets, *filter(None, [group_column])]) as table:
        position, label_positions = table.index(*names), [table.index(*target) for target in targets]
        group_position = table.index(group_column) if group_column else None
        for line, cells in table.rows:
            if not cells[position].strip():
                raise InputError(f"Line {line} has nothing in its {names[0]!r} column. Fill it in or remove the row.")
            label = "|".join(cells[label_position] for label_position in label_positions)
            group = "" if group_position is None else cells[group_position].strip().casefold()
            examples.add(cells[position].strip(), label, f"{path.name}, line {line}", group)
        if not examples:
            raise InputError("The table has a header but no rows.")
    return examples


def read_pictures(
    path: Path, column: str = "file", label_column: str = "label", group_column: str | None = None
) -> Examples[Picture]:
    """Files are only listed here. Their pixels are read when they are needed."""
    if path.is_dir() or path.suffix.lower() == ".npz":
        if group_column:
            raise InputError("--group-column needs a table of files.")
        return _read_folders(path) if path.is_dir() else _read_arrays(path, ARRAY_NAMES)
    listed = read_texts(path, FILE_COLUMNS if column == "file" else column, label_column, group_column)
    files: list[Picture] = []
    for name, place in zip(listed.inputs, listed.places, strict=True):
        file = path.parent / name.replace("\\", "/")
        if not file.is_file():
            raise InputError(f"{place}: there is no file {file}.")
        files.append(file)
    return Examples(files, listed.labels, listed.places, listed.groups)


def packed_test_pictures(path: Path) -> Examples[Picture] | None:
    """The test split that an .npz file may hold beside its training split."""
    if path.suffix.lower() == ".npz" and "x_test" in _open_arrays(path):
        return _read_arrays(path, [("x_test", "y_test")])
    return None


def open_photo(file: Path) -> Photo:
    try:
        return Photo(file.read_bytes())
    except HypersinhError as error:
        raise InputError(f"{file}: {error}") from None


def picture_pixels(picture: Picture, shape: tuple[int, int, int]) -> Pixels:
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


def _read_folders(root: Path) -> Examples[Picture]:
    examples: Examples[Picture] = Examples()
    folders = [entry for entry in visible_entries(root) if entry.is_dir()]
    if {"train", "test"} <= {folder.name.lower() for folder in folders}:
        raise InputError(f"{root} holds splits, not classes. Give its train folder, and the other as --test.")
    for folder in folders:
        for file in image_files(folder):
            examples.add(file, folder.name, str(file))
    if not examples:
        raise InputError(f"{root} has no images in folders. Put each class's images in a folder named for it.")
    return examples


def _open_arrays(path: Path) -> np.lib.npyio.NpzFile:
    try:
        return np.lib.npyio.NpzFile(path)
    except BadZipFile:
        raise InputError(f"{path.name} is damaged, or is not a NumPy .npz file.") from None


def _read_arrays(path: Path, names: Sequence[tuple[str, str]]) -> Examples[Picture]:
    with _open_arrays(path) as arrays:
        found = next((pair for pair in [*names, ("x_test", "y_test")] if set(pair) <= set(arrays)), None)
        if not found:
            raise InputError(
                f"{path.name} needs the arrays x and y, or x_train and y_train; it has {', '.join(arrays)}."
            )
        try:
            images, labels = _as_pixels(arrays[found[0]], path.name), arrays[found[1]]
        except (ValueError, TypeError, BadZipFile):
            raise InputError(f"{path.name} is damaged or holds Python objects. Save plain arrays.") from None
    if len(images) != len(labels):
        raise InputError(f"{path.name} has {len(images):,} images but {len(labels):,} labels.")
    places = [f"{path.name}, {found[1]}[{row}]" for row in range(len(images))]
    return Examples(list(images), _as_labels(labels), places, [""] * len(images))


def _as_pixels(images: Array, name: str) -> Pixels:
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and images.shape[1] in (1, 3) and images.shape[3] not in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] not in (1, 3) or not images.size:
        raise InputError(
            f"{name}: images need the shape (count, height, width) or (..., 1 or 3); it is {images.shape}."
        )
    if images.dtype == np.uint8:
        return images
    low, high = images.min(), images.max()
    if not 0 <= low <= high <= 255:
        raise InputError(f"{name}: pixels must lie in 0-1 or 0-255; they span {low:g} to {high:g}.")
    pixels: Pixels = np.rint(images * (255 if high <= 1 else 1)).astype(np.uint8)
    return pixels


def _as_labels(labels: Array) -> list[str]:
    rows = labels.reshape(len(labels), -1)
    if rows.shape[1] > 1 and np.isin(rows, (0, 1)).all():  # one-hot, or several hot
        return ["|".join(map(str, np.flatnonzero(row))) for row in rows]
    return ["|".join(row) for row in rows.astype(str)]
