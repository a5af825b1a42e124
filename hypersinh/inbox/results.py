"""What the analyser returns for a table of many people's messages."""

import datetime
from typing import Annotated, Literal

from hypersinh.results import OMIT_IF_NONE, Result, TextResult
from hypersinh.timeline.results import FileResult

Group = Literal["plain", "possible", "unread", "other"]


class Message(TextResult):
    index: int
    """Its position among the file's messages, by which edits name it."""
    row: int
    """As a spreadsheet numbers it."""
    sender: str | None
    date: Annotated[datetime.date | None, OMIT_IF_NONE] = None
    text: str
    group: Group
    """A plain flag, a possible one, words that no model could read, or none of these."""
    sentence: int
    """The sentence that put it in its group or, in the last group, that best shows its first topic."""


class LabelTotal(Result):
    label: str
    people: int
    messages: int


class Period(Result):
    people: int
    """Different senders. A message that names none counts as a person."""
    messages: int
    topics: list[LabelTotal]
    """That of the most people first."""
    categories: dict[str, list[LabelTotal]]
    """The same for each of your own models."""


class Month(Period):
    month: str | None
    """Such as 2026-03. Null for the messages that have no date."""


class Totals(Period):
    months: list[Month]
    """Empty if no message has a date."""


class InboxResult(FileResult):
    messages: list[Message]
    """By group. The surest flags come first, and messages without one keep the file's order."""
    totals: Totals
    notes: list[str]
