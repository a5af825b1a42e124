"""Finds the images in a folder."""

from collections.abc import Iterator
from pathlib import Path

from hypersinh.vision.photo import SUFFIXES


def visible_entries(folder: Path) -> list[Path]:
    """In name order, without the hidden files that operating systems leave."""
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))


def image_files(folder: Path) -> Iterator[Path]:
    """Every image in a folder and those below it."""
    for entry in visible_entries(folder):
        if entry.is_dir():
            if not folder.resolve().is_relative_to(entry.resolve()):  # a link to a folder above would never end
                yield from image_files(entry)
        elif entry.suffix.lower() in SUFFIXES:
            yield entry
