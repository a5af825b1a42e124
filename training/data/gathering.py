"""Reads a run's examples: the data, and any splits that it holds or that options name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Integers
from hypersinh.errors import InputError
from hypersinh.readers.tables import NoHeaderError
from hypersinh.store.manifest import Manifest, PixelFeatures, Task

from ..options import Columns, ImageOptions, Options
from .examples import Examples, read_texts
from .face_examples import crop_examples, face_shape
from .joined_labels import split_joined
from .picture_sets import PARTS, Part, read_picture_parts


def gather(data: Path, options: Options) -> tuple[Examples[Any], Integers]:
    """All the examples, and the side that the user put each on."""
    kind = options.input
    parts = _read_parts(data, kind, options.columns)
    if "train" not in parts:
        raise InputError(f"{data.name} holds only {' and '.join(parts)} data, and none to train on.")
    if options.validation:
        parts["validation"] = _read_part(options.validation, kind, options.columns, "validation")
    if options.test:
        parts["test"] = _read_part(options.test, kind, options.columns, "test")
    ordered = [_cropped(parts[part], options) if part in parts else Examples() for part in PARTS]
    return separated(sum(ordered, Examples()), options.task), np.repeat(np.arange(len(PARTS)), list(map(len, ordered)))


def separated(examples: Examples[Any], task: Task | None, known: Sequence[str] = ()) -> Examples[Any]:
    return replace(examples, labels=split_joined(examples.labels, task, known))


def held_out_part(data: Path, options: Options) -> Part | None:
    """The split of the data that is best to score on, if it has one beside its training split."""
    has_parts = data.is_dir() or data.suffix.lower() == ".npz"
    parts = {} if options.input == "text" or not has_parts else _read_parts(data, options.input, options.columns)
    return next((part for part in reversed(PARTS) if part in parts and part != "train" and "train" in parts), None)


def read_check(options: Options) -> Examples[Any] | None:
    if not options.check:
        return None
    return _cropped(_read_part(options.check, options.input, options.columns._replace(group=None), "test"), options)


def read_for_model(
    path: Path, manifest: Manifest, columns: Columns, prefer: Part, *, numbered: bool = True
) -> Examples[Any]:
    """Data for a model whose labels are settled. If `numbered`, an array's class 0 is the model's first label."""
    columns = columns._replace(task=manifest.task, known=tuple(manifest.labels))
    try:
        examples = _read_part(path, manifest.input, _as_trained(columns, manifest), prefer)
    except NoHeaderError:
        examples = _read_part(path, manifest.input, columns, prefer)
    examples = separated(examples, manifest.task, manifest.labels)
    if manifest.input == "face" and isinstance(manifest.preparation, PixelFeatures):
        examples = crop_examples(examples, manifest.preparation.shape)
    named = manifest.task != "regression" and not any(map(str.isdecimal, manifest.labels))
    if numbered and named and path.suffix.lower() == ".npz":
        names = {str(number): label for number, label in enumerate(manifest.labels)}
        labels = ["|".join(names.get(part, part) for part in label.split("|")) for label in examples.labels]
        return replace(examples, labels=labels)
    return examples


def _as_trained(columns: Columns, manifest: Manifest) -> Columns:
    """The model's own columns in place of those that were not named. Several are read in the model's order."""
    own = {
        name: column
        for name, usual in Columns._field_defaults.items()
        if (column := manifest.training.get(f"{name}_column"))
        and _names(getattr(columns, name)) in (_names(usual), _names(column))
    }
    return columns._replace(**own)


def _cropped(examples: Examples[Any], options: Options) -> Examples[Any]:
    if isinstance(options, ImageOptions) and options.faces:
        return crop_examples(examples, face_shape(options.image_size))
    return examples


def _read_part(path: Path, kind: str, columns: Columns, prefer: Part) -> Examples[Any]:
    """All of a file or folder or, if it holds splits of its own, the one that suits best."""
    parts = _read_parts(path, kind, columns)
    return next(parts[part] for part in (prefer, *reversed(PARTS)) if part in parts)


def _read_parts(path: Path, kind: str, columns: Columns) -> dict[Part, Examples[Any]]:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if kind in ("image", "face"):
        return read_picture_parts(path, columns)
    if path.is_dir():
        raise InputError(f"{path} is a folder. A text model needs a table: CSV, TSV, xlsx or JSON Lines.")
    return {"train": read_texts(path, columns)}


def _names(columns: str) -> set[str]:
    return {name.strip().casefold() for name in columns.split(",")}
