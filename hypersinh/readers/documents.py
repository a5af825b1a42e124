"""A transcript or journal file, opened as text or as a table, within the limits."""

import io
import json
import os
import re
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

from hypersinh.errors import InputError, UnsupportedFormatError, check_limit
from hypersinh.readers.office import unpack, word_text
from hypersinh.readers.tables import DELIMITERS, Table, read_table
from hypersinh.settings import Settings

SUBTITLES = (".vtt", ".srt")
PROSE = (".txt", ".md", ".docx")
TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
RECORD_LISTS = ("turns", "entries", "segments", "utterances")
TEXT_COLUMNS = ("text", "entry", "utterance", "content", "message", "transcript", "body", "note", "notes", "journal")
SHEET_ROWS = 2**20  # Excel may save every row of a sheet, empty or not
LONGEST_TITLE = 40  # words
MARKUP_ALLOWANCE = 5  # times, names and cue numbers can outweigh the words several times over


class Document:
    """No error repeats the file's name or contents."""

    def __init__(self, name: str, data: bytes, settings: Settings) -> None:
        self.suffix, self._data, self._settings = Path(name).suffix.lower(), data, settings
        if self.suffix not in (known := SUBTITLES + PROSE + TABLES):
            raise UnsupportedFormatError(f"The file's name must end in one of {', '.join(known)}.", "file")
        check_limit("file", len(data), settings.max_body_bytes, "bytes")
        if not data.strip():
            raise InputError("The file is empty.", "file")
        if self.suffix in (".json", ".jsonl"):
            check_limit("file", data.count(b"[") + data.count(b"{"), 50 * settings.max_turns, "lists and objects")
        if self.suffix in (".csv", ".tsv", ".jsonl"):
            check_limit("file", max(data.count(b"\n"), data.count(b"\r")), SHEET_ROWS, "lines")
        if self.suffix in TABLES and self.suffix != ".xlsx":
            check_limit("file", sum(map(data.count, DELIMITERS.encode())), 5 * SHEET_ROWS, "separators")

    @classmethod
    def open(cls, path: Path, settings: Settings) -> Self:
        if not os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` would repeat words that were passed as a path)
            raise InputError("There is no such file. Give a file's path, or a list of turns or entries.", "file")
        check_limit("file", path.stat().st_size, settings.max_body_bytes, "bytes")
        return cls(path.name, path.read_bytes(), settings)

    @cached_property
    def text(self) -> str:
        try:
            if self.suffix == ".docx":
                text = word_text(self._unpacked())
            else:
                text = io.TextIOWrapper(io.BytesIO(self._data), encoding="utf-8-sig").read()
        except UnicodeDecodeError:
            raise InputError("The file is not UTF-8 text. Save it again with the encoding UTF-8.", "file") from None
        if self.suffix not in TABLES:
            check_limit("file", len(text), MARKUP_ALLOWANCE * self._settings.max_request_characters, "characters")
            check_limit("file", text.count("\n"), 20 * self._settings.max_turns, "lines")
        return text

    @cached_property
    def envelope(self) -> dict[str, Any]:
        """The object around the records of a JSON file that has one, as a request's body does."""
        if self.suffix != ".json" or not self.text.lstrip().startswith("{"):
            return {}
        try:
            return {key.casefold(): value for key, value in json.loads(self.text).items()}
        except (ValueError, RecursionError):
            return {}  # the table reader names the line

    def table(self, columns: tuple[str, ...]) -> tuple[Table, int]:
        """The table that has one of these columns, and which of its columns holds the words."""
        stream = self._unpacked() if self.suffix == ".xlsx" else io.BytesIO(self._data)
        if lists := [self.envelope[key] for key in RECORD_LISTS if isinstance(self.envelope.get(key), list)]:
            stream = io.BytesIO(json.dumps(lists[0]).encode())
        table = read_table(stream, self.suffix, [columns, TEXT_COLUMNS])
        rows = list(islice(table.rows, self._settings.max_turns + 1))
        check_limit("file", len(rows), self._settings.max_turns, "rows or more")
        found = (position for name in TEXT_COLUMNS if (position := table.position(name)) is not None)
        # A column named "Entry" may only number the rows.
        worded = (position for position in found if any(re.search(r"[^\d\s.]", row.cells[position]) for row in rows))
        return Table(table.columns, iter(rows)), next(worded, table.index(*TEXT_COLUMNS))

    def place(self, line: int) -> str:
        return f"{ {'.json': 'Record', '.xlsx': 'Row', '.docx': 'Paragraph'}.get(self.suffix, 'Line') } {line}"

    def _unpacked(self) -> io.BytesIO:
        return unpack(self._data, self._settings.max_unpacked_bytes)


def is_title(preamble: str) -> bool:
    """Whether what stands above the first turn or entry can be passed over, as no one's own words."""
    return len(preamble.split()) <= LONGEST_TITLE and not re.search(r"\b[Ii]\b", preamble)
