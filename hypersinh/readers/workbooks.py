"""The sheets of an Excel or OpenDocument workbook, as rows of values."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from hypersinh.errors import TooLargeError

MAX_EMPTY_CELLS = 5_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")


def sheets(data: bytes) -> Iterator[Iterator[list[Any]]]:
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
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.height:
                yield sheet.iter_rows()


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
