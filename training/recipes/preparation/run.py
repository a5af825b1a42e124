"""Finds each publisher's files, converts them, checks the result and writes it."""

import csv
import glob
import tarfile
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

from python_calamine import CalamineError

from hypersinh.errors import InputError

from ...console import say
from ..text.public_texts import LONGEST_CELL, SOURCES, labelled_ids, read_rows, texts_by_id
from . import checks, images, texts
from .contents import Content, Conversion, Folder, content_checksum, write_content

CONVERSIONS = [*texts.CONVERSIONS, *checks.CONVERSIONS, *images.CONVERSIONS]
# A short row gives None for a cell, which shows as an AttributeError or a TypeError.
LAYOUT_ERRORS = (ValueError, LookupError, TypeError, AttributeError, csv.Error, CalamineError)
PACKING_ERRORS = (EOFError, OSError, BadZipFile, tarfile.TarError, zlib.error)


def prepare(downloads: Path, out: Path) -> None:
    """A set that fails does not stop the others, and leaves an earlier copy in `out` as it was."""
    csv.field_size_limit(LONGEST_CELL)
    found = {one: [_find(downloads, pattern) for pattern in one.downloads] for one in CONVERSIONS}
    if not any(file for files in found.values() for file in files):
        raise InputError(f"{downloads} holds none of the publishers' files. docs/data.md lists them.")
    failed = []
    for conversion, files in found.items():
        source = conversion.source
        if not all(files):
            lacking = [pattern for pattern, file in zip(conversion.downloads, files, strict=True) if not file]
            say(f"{source.title}: skipped, since there is no {', '.join(lacking)}. It comes from {source.origin}.")
            continue
        try:
            content = _convert(conversion, list(filter(None, files)))
            verdict = _check(conversion, content, out / source.path)
        except InputError as error:
            say(f"{source.title}: not written. {error}")
            failed += [source.title] if files else []  # the first models are tried unasked
            continue
        write_content(out / source.path, content)
        say(f"{source.title}: wrote {out / source.path}. {verdict}")
    if failed:
        raise InputError(f"Not prepared: {', '.join(failed)}.")


def _find(downloads: Path, pattern: str) -> Path | None:
    """The nearest match. Unlike `Path.glob`, this follows links to folders, and keeps out of hidden ones."""
    matches = glob.glob(f"**/{pattern}", root_dir=downloads, recursive=True)  # noqa: PTH207
    return min((downloads / match for match in matches), key=lambda path: (len(path.parts), path), default=None)


def _convert(conversion: Conversion, files: list[Path]) -> Content | Folder:
    try:
        content = conversion.convert(*files)
        if not all(content.files.values() if isinstance(content, Folder) else [content]):
            raise ValueError
    except PermissionError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
    except (*LAYOUT_ERRORS, *PACKING_ERRORS):
        names = " or ".join(map(str, files))
        raise InputError(f"{names} is damaged, or is not in its publisher's layout. Download it again.") from None
    return content


def _check(conversion: Conversion, content: Content | Folder, target: Path) -> str:
    """A set that lends only its texts may differ, since the recipe finds each labelled text by its own checksum."""
    if content_checksum(content) == conversion.checksum:
        return "It matches its checksum."
    name = next((name for name, source in SOURCES.items() if source == conversion.source), None)
    if not name or not isinstance(content, list):
        raise InputError(
            "It fails its checksum, so it is not the data behind the shipped models. "
            "docs/data.md names the version to download, and gives the layout for making the file by other means."
        )
    wanted = labelled_ids(name)
    if lacking := wanted - texts_by_id(content).keys():
        with suppress(*LAYOUT_ERRORS, *PACKING_ERRORS):
            if len(wanted - texts_by_id(read_rows(target)).keys()) < len(lacking):
                raise InputError(f"It has fewer of the labelled texts than {target}, which is kept.")
        return f"Labelled texts that are absent or differ, and will not be learnt: {len(lacking):,} of {len(wanted):,}."
    return f"All {len(wanted):,} of its labelled texts match their checksums."
