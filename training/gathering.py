"""Gathers a run's examples from the data and from the splits that the user gave or packed with it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Integers
from hypersinh.errors import InputError
from hypersinh.store.manifest import Manifest

from .examples import Examples, read_texts
from .options import Columns, Options
from .picture_sets import PARTS, Part, read_picture_parts


def gather(data: Path, kind: str, options: Options) -> tuple[Examples[Any], Integers]:
    """All the examples, and the side that the user put each on."""
    parts = _read_parts(data, kind, options.columns)
    if "train" not in parts:
        raise InputError(f"{data.name} holds only {' and '.join(parts)} data, and none to train on.")
    if options.validation:
        parts["validation"] = read_part(options.validation, kind, options.columns, "validation")
    if options.test:
        parts["test"] = read_part(options.test, kind, options.columns, "test")
    ordered = [parts.get(part, Examples()) for part in PARTS]
    return sum(ordered, Examples()), np.repeat(np.arange(len(PARTS)), list(map(len, ordered)))


def read_part(path: Path, kind: str, columns: Columns, prefer: Part) -> Examples[Any]:
    """All of a file or folder or, if it holds splits of its own, the one that suits best."""
    parts = _read_parts(path, kind, columns)
    return next(parts[part] for part in (prefer, *reversed(PARTS)) if part in parts)


def read_for_model(path: Path, manifest: Manifest, columns: Columns, prefer: Part) -> Examples[Any]:
    """Data for a model whose labels are settled."""
    # A regression model's own columns are the default, and are read in its order.
    own = manifest.training.get("label_column")
    if own and (columns.label == "label" or _names(columns.label) == _names(own)):
        columns = columns._replace(label=own)
    examples = read_part(path, manifest.input, columns, prefer)
    # Arrays number their classes, while a model may name them.
    if path.suffix.lower() == ".npz" and manifest.task != "regression" and not any(map(str.isdecimal, manifest.labels)):
        names = {str(number): label for number, label in enumerate(manifest.labels)}
        labels = ["|".join(names.get(part, part) for part in label.split("|")) for label in examples.labels]
        return replace(examples, labels=labels)
    return examples


def _read_parts(path: Path, kind: str, columns: Columns) -> dict[Part, Examples[Any]]:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if kind != "text":
        return read_picture_parts(path, columns)
    if path.is_dir():
        raise InputError(f"{path} is a folder. A text model needs a table: CSV, TSV, xlsx or JSON Lines.")
    return {"train": read_texts(path, columns)}


def _names(columns: str) -> set[str]:
    return {name.strip().casefold() for name in columns.split(",")}
