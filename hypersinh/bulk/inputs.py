"""The inputs of a bulk job: surveyed once, then read as batches."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from hypersinh.errors import HypersinhError, InputError, check_limit
from hypersinh.readers.containers.text import decode
from hypersinh.readers.folders import image_files
from hypersinh.readers.tables import DELIMITED, JSON_FORMS, WORKBOOKS, open_texts, table_suffix, words_of
from hypersinh.results import Failure

Kind = Literal["text", "image"]
Content = str | bytes | Failure

FILE_COLUMN = "file"
MAX_FILE_BYTES = 500_000_000
# A batch is about a second's work, so that progress is smooth and little is lost to an interruption.
BATCH_ITEMS = 256
BATCH_CHARACTERS = 30_000
BATCH_IMAGES = 64
BATCH_BYTES = 1_000_000


class Item(NamedTuple):
    origin: str
    cells: dict[str, str]
    """The input's own columns."""
    content: Content


class Inputs:
    """Every table is read through at once, so a fault that stops the job is found before any work is done."""

    def __init__(self, paths: Sequence[Path], text_column: str = "text", text: str | None = None) -> None:
        self._paths, self._text_column = paths, text_column
        self._typed = [] if text is None else [Item("", {"text": text}, text)]
        self._names_files = len(paths) > 1 or not all(map(_is_table, paths))
        self.columns = [FILE_COLUMN] if self._names_files else ["text"] * len(self._typed)
        self.kinds: set[Kind] = {"text"} if self._typed else set()
        self.count = len(self._typed)
        digest = hashlib.sha256(ascii((text_column, text)).encode())
        for file in self._files():
            status = file.stat() if file.exists() else None
            digest.update(ascii((str(file), status and (status.st_size, status.st_mtime_ns))).encode())
            self.kinds.add("text" if _is_table(file) or _is_text(file) else "image")
            self.count += self._survey(file) if _is_table(file) else 1
        self.fingerprint = digest.hexdigest()
        """Changes when any input does."""

    def items(self, skip: int = 0) -> Iterator[Item]:
        for found in islice(self._rows_and_files(), skip, None):
            yield Item(str(found), {FILE_COLUMN: str(found)}, _content(found)) if isinstance(found, Path) else found

    def _files(self) -> Iterator[Path]:
        for path in self._paths:
            yield from image_files(path) if path.is_dir() else [path]

    def _survey(self, file: Path) -> int:
        with open_texts(file, self._text_column, keep_bad_rows=True) as (table, _):
            self.columns += [name for name in self._column_names(table.columns) if name not in self.columns]
            return sum(1 for _ in table.rows)

    def _rows_and_files(self) -> Iterator[Item | Path]:
        yield from self._typed
        for file in self._files():
            yield from self._rows(file) if _is_table(file) else [file]

    def _rows(self, file: Path) -> Iterator[Item]:
        source = {FILE_COLUMN: str(file)} if self._names_files else {}
        with open_texts(file, self._text_column, keep_bad_rows=True) as (table, positions):
            names = self._column_names(table.columns)
            for row in table.rows:
                content = Failure.of(InputError(row.problem, "file")) if row.problem else words_of(row, positions)
                yield Item(f"{file}:{row.line}", source | dict(zip(names, row.cells, strict=True)), content)

    def _column_names(self, header: Sequence[str]) -> list[str]:
        return distinct((name.strip() for name in header), [FILE_COLUMN] if self._names_files else [])


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    fullness = 0.0
    for item in items:
        batch.append(item)
        if isinstance(item.content, str):
            fullness += len(item.content) / BATCH_CHARACTERS
        elif isinstance(item.content, bytes):
            fullness += max(len(item.content) / BATCH_BYTES, 1 / BATCH_IMAGES)
        if fullness >= 1 or len(batch) == BATCH_ITEMS:
            yield batch
            batch, fullness = [], 0
    if batch:
        yield batch


def distinct(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """A name that is taken gains an underscore, so that no column is lost.

    distinct(["text", "sentiment"], taken=["sentiment"])  # ["text", "sentiment_"]
    """
    used, chosen = set(taken), []
    for name in names:
        while name in used:
            name += "_"
        used.add(name)
        chosen.append(name)
    return chosen


def _is_text(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def _is_table(path: Path) -> bool:
    return table_suffix(path.name) in DELIMITED + WORKBOOKS + JSON_FORMS and not (_is_text(path) or path.is_dir())


def _content(file: Path) -> Content:
    try:
        check_limit("file", file.stat().st_size, MAX_FILE_BYTES, "bytes")
        return decode(file.read_bytes())[0] if _is_text(file) else file.read_bytes()
    except OSError as error:
        return Failure.of(InputError(f"The file cannot be read: {error.strerror}.", "file"))
    except HypersinhError as error:
        return Failure.of(error)
