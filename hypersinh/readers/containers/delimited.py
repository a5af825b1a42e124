"""CSV and TSV, with any of the usual separators."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hypersinh.readers.columns import HEADER_WITHIN, count_known
from hypersinh.readers.containers.json_records import FENCE
from hypersinh.readers.content import Content, Doubt, Grid, Row
from hypersinh.readers.dates import looks_like_date

DELIMITERS = ",;\t|"
NO_DELIMITER = "\0"  # a lone column needs no quotes around its commas

csv.field_size_limit(2**31 - 1)


def find_delimiter(head: Sequence[str]) -> str:
    """The one that reveals a header or, failing that, gives the most rows the same width."""

    def merit(mark: str) -> tuple[int, float]:
        rows = [cells for cells in csv.reader(head, delimiter=mark, skipinitialspace=True) if any(cells)]
        if mark == NO_DELIMITER:
            return count_known(rows[0]) if rows else 0, len(rows) / 2
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        known = max((count_known(cells) for cells in rows if len(cells) > 1), default=0)
        return known, max(widths.values(), default=0) + (mark != ",") / 10  # commas also come up in sentences

    return max(NO_DELIMITER + DELIMITERS, key=merit)


def read_delimited(text: str) -> Content:
    lines = io.StringIO(text, newline=None).readlines()
    mark = find_delimiter(lines[:HEADER_WITHIN])
    content = Content("table")
    rows = [
        row
        for row in _rows(lines, mark, content.doubts)
        if any(map(str.strip, row.cells)) and not row.cells[0].startswith((FENCE, "sep="))
    ]
    content.grids.append(Grid(rows, "Line", separator=f"{mark} " if mark in ",;" else " "))
    return content


def _rows(lines: list[str], mark: str, doubts: list[Doubt]) -> Iterator[Row]:
    """Where quotation marks break CSV's rules, they are the writer's own, and the line is split at each separator."""
    first_cells = Counter(line.partition(mark)[0] for line in lines if mark in line)

    def is_row(line: str, like: str) -> bool:
        first = line.partition(mark)[0]
        starts_as_one = mark == "\t" or first_cells[first] > 1 or looks_like_date(first)
        return mark in line and line.count(mark) == like.count(mark) and starts_as_one

    number = 0
    while number < len(lines):
        rest = map(lines.__getitem__, range(number, len(lines)))
        reader, cells = csv.reader(rest, delimiter=mark, skipinitialspace=True, strict=True), None
        with suppress(csv.Error):
            cells = next(reader)
        swallowed = lines[number + 1 : number + reader.line_num]
        if cells is None or (swallowed and all(is_row(line, lines[number]) for line in swallowed)):
            if mark != "\t":
                doubts.append(Doubt(f"Line {number + 1}", "has a stray quotation mark. Check its words."))
            cells, swallowed = lines[number].rstrip("\n").split(mark), []
        yield Row(number + 1, cells)
        number += 1 + len(swallowed)
