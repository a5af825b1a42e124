"""What a container finds in a file, before any layout gives it a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

DITTO = "〃"
"""Stands in a cell that is merged with the one above."""

# Marks of writing direction and the like, which no one sees. Joiners stay, since emoji and some scripts need them.
_INVISIBLE = dict.fromkeys(
    map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff")
)


class Line(NamedTuple):
    text: str
    """With single plain spaces, and none at either end."""
    raw: str
    number: int
    """Its position among the file's lines."""
    place: str
    """Where a person would look for it: "Line 4", "Paragraph 4" or "Page 2"."""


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


class Grid(NamedTuple):
    """A table's rows as they stand, with any title and header among them."""

    rows: list[Row]
    unit: str = "Row"
    """With a row's number, its place: "Line", "Record" or "Sheet 2, row"."""
    lines: range = range(0)
    """For a table within a document, the numbers of the lines that hold the same text."""
    separator: str = " "

    def place(self, row: Row) -> str:
        return f"{self.unit} {row.line}"


class Cue(NamedTuple):
    """A caption, with its markup."""

    start: float | None
    end: float | None
    lines: list[Line]
    identifier: str = ""


class Aside(NamedTuple):
    """Text that is in no turn or entry."""

    text: str
    reason: str
    place: str


class Doubt(NamedTuple):
    place: str
    message: str
    """It follows on from the place, as in "Line 4" + "has no date", and never quotes anyone's words."""

    def __str__(self) -> str:
        return f"{self.place} {self.message}"


@dataclass
class Content:
    format: str
    """In a counsellor's words: "Word document"."""
    lines: list[Line] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    cues: list[Cue] = field(default_factory=list)
    data: Any = None
    """Parsed JSON."""
    page: Any = None
    """Parsed HTML."""
    set_aside: list[Aside] = field(default_factory=list)
    """What stands apart from the main text, such as comments and page headers."""
    doubts: list[Doubt] = field(default_factory=list)
    name: str = ""
    """The file's name, which may hold its date."""

    def add_line(self, raw: str, place: str) -> None:
        self.lines.append(Line(tidy(raw), raw, len(self.lines), place))

    def add_paragraph(self, text: str) -> None:
        """A paragraph of a document, with any line breaks in it."""
        for raw in text.split("\n"):
            self.add_line(raw, f"Line {len(self.lines) + 1}")

    def add_table(self, rows: Iterable[Sequence[str]]) -> None:
        """A table within a document is offered both as rows and as lines, since many only lay text out."""
        first, numbered = len(self.lines), [Row(number, list(cells)) for number, cells in enumerate(rows, 1)]
        unit = f"Table {len(self.grids) + 1}, row"
        for row in numbered:
            for raw in "\t".join(cell for cell in row.cells if cell.strip(DITTO)).split("\n"):
                self.add_line(raw, f"{unit} {row.line}")
        self.grids.append(Grid(numbered, unit, range(first, len(self.lines))))


def tidy(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())
