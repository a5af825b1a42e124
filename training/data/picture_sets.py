"""Lists labelled images in a folder per class, a table of files or an .npz file. No image file is opened here."""

from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

import numpy as np

from hypersinh.arrays import Array, Pixels
from hypersinh.errors import InputError
from hypersinh.readers.folders import image_files, visible_entries
from hypersinh.vision.photo import SUFFIXES

from ..options import Columns
from .examples import Examples, Picture, read_rows
from .label_columns import ROBOFLOW_TABLE

Part = Literal["train", "validation", "test"]

PARTS: dict[Part, tuple[str, ...]] = {
    "train": ("train", "training"),
    "validation": ("validation", "val", "valid", "dev"),
    "test": ("test", "testing"),
}
FILE_COLUMNS = ("file", "path", "image", "filename")
ARRAY_PAIRS = (("x", "y"), ("images", "labels"))


def read_picture_parts(path: Path, columns: Columns) -> dict[Part, Examples[Picture]]:
    """Each split that the data holds. Data with none is all `train`."""
    if not path.is_dir() and path.suffix.lower() != ".npz":
        return {"train": _read_listed(path, columns)}
    if columns.group:
        raise InputError("--group-column needs a table of files.")
    if not path.is_dir():
        return _read_arrays(path)
    folders = {entry.name.lower(): entry for entry in visible_entries(path) if entry.is_dir()}
    splits = {part: folders[name] for part, names in PARTS.items() for name in names if name in folders}
    # A class may well be called "train", but then it holds images and no folders.
    if "train" in splits and _holds_classes(splits["train"]):
        if len(splits) == len(folders):
            return {part: _read_folder(folder, columns) for part, folder in splits.items()}
        if len(splits) > 1:
            raise InputError(f"{path} holds splits beside other folders. Give its train folder, and --test.")
    return {"train": _read_folder(path, columns)}


def _holds_classes(folder: Path) -> bool:
    return (folder / ROBOFLOW_TABLE).exists() or any(entry.is_dir() for entry in visible_entries(folder))


def _read_folder(folder: Path, columns: Columns) -> Examples[Picture]:
    table = folder / ROBOFLOW_TABLE
    return _read_listed(table, columns) if table.exists() else _read_folders(folder)


def _read_listed(table: Path, columns: Columns) -> Examples[Picture]:
    listed = read_rows(table, FILE_COLUMNS if columns.file == "file" else (columns.file,), columns)
    files: list[Picture] = []
    for name, place in zip(listed.inputs, listed.places, strict=True):
        file = table.parent / name.replace("\\", "/")
        if not file.is_file():
            raise InputError(f"{place}: there is no file {file}.")
        files.append(file)
    return Examples(files, listed.labels, listed.places, listed.groups)


def _read_folders(root: Path) -> Examples[Picture]:
    examples: Examples[Picture] = Examples()
    for entry in visible_entries(root):
        if entry.is_dir():
            for file in image_files(entry):
                examples.add(file, entry.name, str(file))
        elif entry.suffix.lower() in SUFFIXES:
            raise InputError(f"{entry} is in no class's folder. Put each class's images in a folder named for it.")
    if not examples:
        raise InputError(f"{root} has no images in folders. Put each class's images in a folder named for it.")
    return examples


def _read_arrays(path: Path) -> dict[Part, Examples[Picture]]:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as arrays:
            keys = {key.lower(): key for key in arrays}
            parts = {
                part: _pair_up(arrays[keys[x]], arrays[keys[y]], f"{path.name}, {keys[y]}")
                for part in PARTS
                for x, y in _array_names(part)
                if x in keys and y in keys
            }
    except (ValueError, TypeError, EOFError, BadZipFile):
        raise InputError(f"{path.name} is damaged, or is not an .npz file of plain arrays.") from None
    if not parts:
        raise InputError(f"{path.name} needs the arrays x and y, or x_train and y_train; it has {', '.join(keys)}.")
    return parts


def _array_names(part: Part) -> list[tuple[str, str]]:
    forms = [form for name in PARTS[part] for form in (f"{{}}_{name}", f"{name}_{{}}")] + ["{}"] * (part == "train")
    return [(form.format(x), form.format(y)) for form in reversed(forms) for x, y in ARRAY_PAIRS]


def _pair_up(images: Array, labels: Array, name: str) -> Examples[Picture]:
    pixels = _as_pixels(images, name)
    if len(pixels) != len(labels):
        raise InputError(f"{name} has {len(labels):,} labels for {len(pixels):,} images.")
    places = [f"{name}[{row}]" for row in range(len(pixels))]
    return Examples(list(pixels), _as_labels(labels), places, [""] * len(pixels))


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
