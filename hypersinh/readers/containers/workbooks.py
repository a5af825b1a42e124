"""The sheets of an Excel or OpenDocument workbook, as rows of values."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from hypersinh.errors import TooLargeError
from hypersinh.readers.containers.archives import damaged
from hypersinh.readers.content import DITTO, Content, Grid, Row

MAX_EMPTY_CELLS = 5_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")


def read_workbook(data: bytes) -> Content:
    try:
        found = [
            [Row(line, cells) for line, cells in enumerate(sheet, 1) if any(cells)]
            for sheet in sheets(data, mark_merged=True)
        ]
    except (CalamineError, zipfile.BadZipFile):
        raise damaged() from None
    units = [f"Sheet {number}, row" for number in range(1, len(found) + 1)] if len(found) > 1 else ["Row"]
    return Content("spreadsheet", grids=list(map(Grid, found, units)))


def cell_text(value: Any) -> str:
    """A spreadsheet's or a JSON file's value, as it would be typed."""
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return "|".join(map(cell_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value).replace("\r\n", "\n")  # NaN is a gap


def sheets(data: bytes, *, mark_merged: bool = False) -> Iterator[Iterator[list[str]]]:
    """The rows of each sheet that is not hidden, from row 1."""
    if data.startswith(b"PK"):
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                for member in archive.namelist():
                    _check_extent(archive.read(member))
        except (OSError, RuntimeError, ValueError) as error:  # zipfile has no one error for a damaged archive
            raise zipfile.BadZipFile from error
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=mark_merged)
            if sheet.height:
                yield _rows(sheet, mark_merged)


def _rows(sheet: CalamineSheet, mark_merged: bool) -> Iterator[list[str]]:
    """A range of merged cells has its value at the top, and `DITTO` below that."""
    first_column = (sheet.start or (0, 0))[1]
    merges: dict[int, dict[int, int]] = defaultdict(dict)
    for (top, left), (bottom, _) in (sheet.merged_cell_ranges if mark_merged else None) or ():
        merges[top + 1][left - first_column] = bottom
    last_rows: dict[int, int] = {}
    for number, values in enumerate(sheet.iter_rows()):
        last_rows |= merges.get(number, {})
        yield [
            cell_text(value) or (DITTO if last_rows.get(column, -1) >= number else "")
            for column, value in enumerate(values)
        ]


def _check_extent(sheet_xml: bytes) -> None:
    """Calamine stores every cell up to the farthest one, so one stray value in a tiny file can take gigabytes."""
    if cells := _FILLED_CELL.findall(sheet_xml):
        letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
        width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        height = max(int(row) for _, row in cells)
        if width * height > MAX_EMPTY_CELLS + 10 * len(cells):
            raise TooLargeError(
                f"A sheet reaches to {letters.decode()}{height}, and is nearly all empty. "
                "Delete the stray cells, or copy the table to a new file.",
                "file",
            )
