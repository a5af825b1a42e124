"""Streams the rows of a table of any size, for `classify` and `train`: CSV, TSV, Excel or JSON, gzipped or not."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from python_calamine import CalamineError

from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError, check_limit
from hypersinh.readers.columns import HEADER_WITHIN, find_columns, find_header, further_headers, with_options
from hypersinh.readers.containers.delimited import DELIMITERS, NO_DELIMITER, find_delimiter
from hypersinh.readers.containers.json_records import FENCE, Record, json_records
from hypersinh.readers.containers.text import decode
from hypersinh.readers.containers.workbooks import cell_text, sheets
from hypersinh.readers.content import Row

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_FORMS = (".jsonl", ".ndjson", ".json")
MAX_COLUMNS = 4_096
SAMPLE_ROWS = 1_000
SAMPLE_BYTES = 2**24
TEXT = "text"

Wanted = Sequence[str | tuple[str, ...]]
"""The columns that mark the header. A tuple lists names of which any one will do. With none, any header does."""
Reshape = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]
"""Turns a JSON record into the records that are read in its place."""


class NoHeaderError(InputError):
    """No row names the wanted columns."""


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


def alternatives(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def table_suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_table(path: Path, wanted: Wanted, **how: Any) -> Iterator[Table]:
    """A table on disk. Errors name the file. `how` is as for `read_table`."""
    try:
        with cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield read_table(stream, table_suffix(path.name), wanted, **how)
    except (InputError, TooLargeError, UnsupportedFormatError) as error:
        raise type(error)(f"{path.name}: {error}", error.field) from None


@contextmanager
def open_texts(path: Path, column: str = TEXT, others: Wanted = (), **how: Any) -> Iterator[tuple[Table, list[int]]]:
    """A table, and the columns that hold its words. With no column named "text", they are found as for a report."""
    with ExitStack() as stack:
        try:
            table = stack.enter_context(open_table(path, [column, *others], **how))
            positions = [table.index(column)]
        except NoHeaderError as missing:
            if column != TEXT:
                raise
            try:
                table = stack.enter_context(open_table(path, others, **how))
            except NoHeaderError:
                raise missing from None
            sample = list(islice(table.rows, SAMPLE_ROWS))
            taken = [table.index(*alternatives(names)) for names in others]
            positions = sorted(find_columns(table.columns, sample, taken).text)
            if not positions:
                raise InputError("No column holds words. Name the one to read with --text-column.", "file") from None
            table = Table(table.columns, chain(sample, table.rows))
        yield table, positions


def words_of(row: Row, positions: Sequence[int]) -> str:
    return "\n\n".join(filter(str.strip, (row.cells[position] for position in positions)))


def read_table(
    stream: IO[bytes],
    suffix: str,
    wanted: Wanted,
    *,
    keep_bad_rows: bool = False,
    reshape: Reshape = lambda fields: [fields],
) -> Table:
    """A table from any stream. Errors name lines, and never repeat what is on them."""
    with _explained():
        if suffix in WORKBOOKS:
            table = _read_workbook(stream, wanted)
        elif suffix in JSON_FORMS:
            table = _read_json(_lines(stream), suffix, wanted, reshape)
        elif suffix in DELIMITED:
            table = _read_delimited(_lines(stream), wanted)
        else:
            raise UnsupportedFormatError("A table must be .csv, .tsv, .xlsx, .jsonl or .json, gzipped or not.", "file")
    named = max(index for index, name in enumerate(table.columns, 1) if name.strip())
    check_limit("file", named, MAX_COLUMNS, "columns")
    columns = table.columns[:MAX_COLUMNS]
    with _explained():
        below = list(islice(table.rows, 2))
    rows = chain(below[further_headers(columns, below) :], table.rows)
    columns = with_options(columns, below)
    return Table(columns, _filled(Table(columns, rows), keep_bad_rows))


def _lines(stream: IO[bytes]) -> IO[str]:
    """The encoding is that of the first lines. UTF-16 needs an even number of bytes."""
    head = stream.read(SAMPLE_BYTES) + stream.readline()
    stream.seek(0)
    _, encoding = decode(head + b"\0" * (len(head) % 2))
    return io.TextIOWrapper(stream, encoding={"utf-8": "utf-8-sig"}.get(encoding, re.sub("[lb]e$", "", encoding)))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(
            "The file is not text, or mixes two encodings. In Excel, save it as 'CSV UTF-8' or .xlsx.", "file"
        ) from None
    except (CalamineError, EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise InputError("The file is damaged, locked with a password, or not what its name says.", "file") from None


def _read_delimited(lines: Iterator[str], wanted: Wanted) -> Table:
    """The separator is whichever one reveals the wanted columns."""
    head, missing = list(islice(lines, HEADER_WITHIN)), wanted
    if head and not wanted:
        rows = _delimited_rows(chain(head, lines), find_delimiter(head), 0)
        if table := _under_header(rows, wanted):
            return table
        raise _no_header([TEXT])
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
            mark = mark if len(columns) > 1 else NO_DELIMITER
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
    missing, tables = wanted, list[Table]()
    for sheet in sheets(stream.read()):
        rows = (Row(line, cells) for line, cells in enumerate(sheet, 1))
        head = list(islice(rows, HEADER_WITHIN))
        missing = min([missing, *(_missing(row.cells, wanted) for row in head)], key=len)
        tables += filter(None, [_under_header(chain(head, rows), wanted)])
    if len(tables) > 1:
        raise InputError(f"{len(tables)} sheets have the wanted columns. Save the one to read as its own file.", "file")
    if not tables:
        raise _no_header(missing or [TEXT])
    return tables[0]


def _under_header(rows: Iterator[Row], wanted: Wanted) -> Table | None:
    head = [row for row in islice(rows, HEADER_WITHIN) if any(row.cells)]
    named = (at for at, row in enumerate(head) if not _missing(row.cells, wanted))
    at = next(named, None) if wanted else find_header(head)
    return None if at is None else Table(head[at].cells, chain(head[at + 1 :], rows))


def _read_json(lines: IO[str], suffix: str, wanted: Wanted, reshape: Reshape) -> Table:
    """Reads the file twice, since any record may bring a new key."""

    def reshaped() -> Iterator[Record]:
        for record in json_records(lines, one_document=suffix == ".json"):
            yield from (record._replace(fields=fields) for fields in reshape(record.fields))

    records = reshaped()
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
                cells[position] = cell_text(value)
        return Row(record.line, cells).marked(record.problem)

    return Table(list(names.values()), map(row, reshaped()))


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


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).strip("\ufeff").casefold()


def _missing(cells: Sequence[str], wanted: Wanted) -> Wanted:
    """A question stands for its options, as in `Question [Option]`, since those may be named a row below."""
    keys = set(map(_key, cells))

    def is_there(name: str) -> bool:
        return _key(name) in keys or (name.endswith("]") and _key(name.rpartition(" [")[0] or name) in keys)

    return [names for names in wanted if not any(map(is_there, alternatives(names)))]


def _no_header(missing: Wanted) -> InputError:
    names = " and no ".join(" or ".join(map(repr, alternatives(name))) for name in missing)
    return NoHeaderError(f"The table has no {names} column. It needs a header row that names its columns.", "file")
