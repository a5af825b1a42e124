"""Reads CSV, TSV, Excel, JSON and JSON Lines, gzipped or not, as people really save them."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from python_calamine import CalamineError

from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError, check_limit
from hypersinh.readers.json_records import FENCE, Record, json_records
from hypersinh.readers.workbooks import sheets

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_FORMS = (".jsonl", ".ndjson", ".json")
DELIMITERS = ",;\t|"
HEADER_WITHIN = 30  # rows
MAX_COLUMNS = 4_096

csv.field_size_limit(2**31 - 1)

Wanted = Sequence[str | tuple[str, ...]]
"""The columns that mark the header. A tuple lists names of which any one will do."""


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def problem(self) -> str | None:
        """What is wrong with the row, for a reader that asked to keep bad rows."""
        return None

    def marked(self, problem: str | None) -> "Row":
        if problem is None:
            return self
        row = _BadRow(*self)
        row.problem = problem
        return row


class _BadRow(Row):
    problem: str = ""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Iterator[Row]
    """Read as needed. None is blank, and each has a cell for every column."""

    def position(self, *names: str) -> int | None:
        """Where the first of these columns is, whatever its letter case."""
        keys = [_key(column) for column in self.columns]
        for key in map(_key, names):
            if keys.count(key) > 1:
                raise InputError(f"The table has two columns named {key!r}. Rename one.", "file")
            if key in keys:
                return keys.index(key)
        return None

    def index(self, *names: str) -> int:
        position = self.position(*names)
        if position is None:
            raise _no_header([names])
        return position


def table_suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_table(path: Path, wanted: Wanted, *, keep_bad_rows: bool = False) -> Iterator[Table]:
    """A table on disk. Errors name the file."""
    try:
        with cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield read_table(stream, table_suffix(path.name), wanted, keep_bad_rows=keep_bad_rows)
    except (InputError, TooLargeError, UnsupportedFormatError) as error:
        raise type(error)(f"{path.name}: {error}", error.field) from None


def read_table(stream: IO[bytes], suffix: str, wanted: Wanted, *, keep_bad_rows: bool = False) -> Table:
    """A table from any stream. Errors name lines, and never repeat what is on them."""
    with _explained():
        if suffix in WORKBOOKS:
            table = _read_workbook(stream, wanted)
        elif suffix in DELIMITED + JSON_FORMS:
            lines = io.TextIOWrapper(stream, encoding="utf-8-sig")
            table = _read_json(lines, suffix, wanted) if suffix in JSON_FORMS else _read_delimited(lines, wanted)
        else:
            raise UnsupportedFormatError("A table must be .csv, .tsv, .xlsx, .jsonl or .json, gzipped or not.", "file")
    named = max(index for index, name in enumerate(table.columns, 1) if name.strip())
    check_limit("file", named, MAX_COLUMNS, "columns")
    columns = table.columns[:MAX_COLUMNS]
    return Table(columns, _filled(Table(columns, table.rows), keep_bad_rows))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError("The file is not UTF-8 text. In Excel, save it as 'CSV UTF-8' or .xlsx.", "file") from None
    except (CalamineError, EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise InputError("The file is damaged, locked with a password, or not what its name says.", "file") from None


def _read_delimited(lines: Iterator[str], wanted: Wanted) -> Table:
    """The separator is whichever one reveals the wanted columns."""
    head, missing = list(islice(lines, HEADER_WITHIN)), wanted
    for skipped in range(len(head)):
        headers = []
        for mark in DELIMITERS:
            reader = csv.reader(head[skipped:], delimiter=mark, skipinitialspace=True)
            cells = next(reader)
            missing = min(missing, absent := _missing(cells, wanted), key=len)
            if not absent:
                headers.append((cells, mark, skipped + reader.line_num))
        if headers:
            columns, mark, end = max(headers, key=lambda header: len(header[0]))
            mark = mark if len(columns) > 1 else "\0"  # a lone column needs no quotes around its commas
            return Table(columns, _delimited_rows(chain(head[end:], lines), mark, end))
    raise _no_header(missing) if head else InputError("The file is empty.", "file")


def _delimited_rows(lines: Iterable[str], mark: str, lines_before: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True)
    line = lines_before + 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = lines_before + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'Line {line} has a stray quotation mark. Put the whole cell in quotes, and double ("") those inside it.',
            "file",
        ) from None


def _read_workbook(stream: IO[bytes], wanted: Wanted) -> Table:
    missing, tables = wanted, []
    for sheet in sheets(stream.read()):
        rows = (Row(line, [_cell(value) for value in values]) for line, values in enumerate(sheet, 1))
        for row in islice(rows, HEADER_WITHIN):
            missing = min(missing, _missing(row.cells, wanted), key=len)
            if not _missing(row.cells, wanted):
                tables.append(Table(row.cells, rows))
                break
    if len(tables) > 1:
        raise InputError(f"{len(tables)} sheets have the wanted columns. Save the one to read as its own file.", "file")
    if not tables:
        raise _no_header(missing)
    return tables[0]


def _read_json(lines: IO[str], suffix: str, wanted: Wanted) -> Table:
    """Reads the file twice, since any record may bring a new key."""
    records = json_records(lines, one_document=suffix == ".json")
    if not (first := next(records, None)):
        raise InputError("The file is empty.", "file")
    names: dict[str, str] = {}
    for record in chain([first], records):
        names.update((_key(name), name) for name in record.fields)
        check_limit("file", len(names), MAX_COLUMNS, "columns")
    if missing := _missing(list(names), wanted):
        raise InputError(first.problem, "file") if first.problem else _no_header(missing)
    lines.seek(0)
    positions = {key: position for position, key in enumerate(names)}

    def row(record: Record) -> Row:
        cells = [""] * len(names)
        for name, value in record.fields.items():
            if (position := positions.get(_key(name))) is not None:
                cells[position] = _cell(value)
        return Row(record.line, cells).marked(record.problem)

    return Table(list(names.values()), map(row, json_records(lines, one_document=suffix == ".json")))


def _filled(table: Table, keep_bad_rows: bool) -> Iterator[Row]:
    width, header = len(table.columns), [_key(column) for column in table.columns]
    with _explained():
        for row in table.rows:
            line, cells, problem = *row, row.problem
            if "".join(cells[width:]).strip():
                problem = (
                    f"Line {line} has {len(cells)} cells, and the header {width}. "
                    "Put quotes around text that holds the separator."
                )
                cells = [*cells[: width - 1], ", ".join(cells[width - 1 :])]
            if problem and not keep_bad_rows:
                raise InputError(problem, "file")
            # Files that were joined end to end repeat their header.
            repeated = len(cells) > 1 and _key(cells[0]) == header[0] and list(map(_key, cells)) == header
            if problem or ("".join(cells).strip() not in ("", FENCE) and not repeated):
                yield Row(line, cells[:width] + [""] * (width - len(cells))).marked(problem)


def _cell(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return "|".join(map(_cell, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value).replace("\r\n", "\n")  # NaN is a gap


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).strip("\ufeff").casefold()


def _missing(cells: Sequence[str], wanted: Wanted) -> Wanted:
    keys = set(map(_key, cells))
    return [names for names in wanted if keys.isdisjoint(map(_key, [names] if isinstance(names, str) else names))]


def _no_header(missing: Wanted) -> InputError:
    names = " and no ".join(repr(name) if isinstance(name, str) else " or ".join(map(repr, name)) for name in missing)
    return InputError(f"The table has no {names} column. It needs a header row that names its columns.", "file")
