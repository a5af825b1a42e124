"""What a converter gives, its checksum, and its bytes on disk."""

import csv
import gzip
import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hypersinh.arrays import Array
from hypersinh.outputs import write_whole

from ...provenance import joint_checksum
from ..sources import Source
from ..text.public_texts import Row

Arrays = dict[str, Array]
Content = bytes | Arrays | list[Row]


class Folder(NamedTuple):
    files: dict[str, Content]


class Conversion(NamedTuple):
    source: Source
    downloads: tuple[str, ...]
    """Glob patterns for the publisher's files, at any depth in the downloads folder."""
    convert: Callable[..., Content | Folder]
    """It takes a path for each pattern."""
    checksum: str
    """Of the content behind the shipped models, and not of a download, since mirrors pack it in different ways."""


def content_checksum(content: Content | Folder) -> str:
    if isinstance(content, Folder):
        return joint_checksum(f"{name} {content_checksum(content.files[name])}" for name in sorted(content.files))
    if isinstance(content, dict):
        arrays = sorted(content.items())
        return joint_checksum(part for name, a in arrays for part in (f"{name} {a.dtype} {a.shape}", a.tobytes()))
    return joint_checksum([content if isinstance(content, bytes) else _table(content)])


def write_content(path: Path, content: Content | Folder) -> None:
    if isinstance(content, Folder):
        for name, file in content.files.items():
            write_content(path / name, file)
        return
    if isinstance(content, dict):
        np.savez(stream := io.BytesIO(), allow_pickle=False, **content)
        data = stream.getvalue()
    else:
        data = content if isinstance(content, bytes) else _table(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def _table(rows: list[Row]) -> bytes:
    writer = csv.DictWriter(stream := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue().encode()
