"""What a layout makes of a file, and the choices by which a user can overrule it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from hypersinh.readers.content import Aside, Doubt, Line
from hypersinh.readers.dates import DateOrder, Dates

Kind = Literal["transcript", "journal"]

CERTAIN = float("inf")
"""The evidence for a layout that no other kind of file has."""


@dataclass(frozen=True)
class ReadOptions:
    """Each is worked out from the file unless it is given."""

    kind: Kind | None = None
    layout: str | None = None
    date_order: DateOrder | None = None
    speaker_column: str | None = None
    text_columns: Sequence[str] = ()
    date_column: str | None = None
    time_column: str | None = None
    merge: Mapping[str, str] = field(default_factory=dict)
    """Speakers to rename. A name that is already there makes two speakers one."""

    def __post_init__(self) -> None:
        if isinstance(self.text_columns, str):
            object.__setattr__(self, "text_columns", [self.text_columns])


@dataclass
class Item:
    """A turn, an entry or a message."""

    lines: list[str]
    place: str
    row: int
    """Its row in a table or, counting from 0, its first line."""
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    date: datetime.datetime | None = None
    written_start: str = ""
    written_end: str = ""
    written_date: str = ""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.lines)).strip()


@dataclass
class ColumnsUsed:
    names: list[str]
    """All of the table's columns."""
    text: list[str]
    speaker: str | None = None
    date: str | None = None
    time: str | None = None


@dataclass
class Parsed:
    kind: Kind
    evidence: float = CERTAIN
    """How much of the file bears the layout out. The layout with the most is used."""
    items: list[Item] = field(default_factory=list)
    set_aside: list[Aside] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    columns: ColumnsUsed | None = None
    dates: Dates | None = None
    """How the items' dates were read."""
    date: datetime.date | None = None
    """A transcript's date, from the file or its name."""
    layout: str = ""
    layouts: list[str] = field(default_factory=list)
    """All those that could read the file."""
    format: str = ""

    def put_aside(self, line: Line, reason: str) -> None:
        if line.text:
            self.set_aside.append(Aside(line.text, reason, line.place))
