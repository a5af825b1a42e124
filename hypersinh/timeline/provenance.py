"""The part of a result that says how a file was read, and what in it is in no turn or entry."""

import datetime
from collections.abc import Callable, Sequence
from typing import Annotated

from hypersinh.readers.columns import count_words
from hypersinh.readers.dates import DateOrder
from hypersinh.readers.parsed import Kind, Parsed
from hypersinh.results import OMIT_IF_NONE, Result, TextFlag, TextResult

MOST_NOTES = 8


class SetAside(Result):
    """Text in the file that is in no turn or entry."""

    text: str
    reason: str
    place: str
    flags: Annotated[list[TextFlag] | None, OMIT_IF_NONE] = None
    """As for a text. Absent if it has no words, or no model looked."""


class Doubt(Result):
    place: str
    message: str
    """It follows on from the place: "Line 4", then "has no date"."""


class Columns(Result):
    names: list[str]
    """All of the table's columns."""
    text: list[str]
    speaker: str | None
    date: str | None
    time: str | None


class ReadAs(Result):
    kind: Kind
    format: str
    layout: str
    layouts: list[str]
    """All those that could read the file."""
    date: Annotated[datetime.date | None, OMIT_IF_NONE] = None
    """A transcript's date, from the file or its name."""
    date_order: Annotated[DateOrder | None, OMIT_IF_NONE] = None
    """Present if some dates could have been read either way."""
    columns: Annotated[Columns | None, OMIT_IF_NONE] = None
    doubts: list[Doubt]


def read_as(parsed: Parsed) -> ReadAs:
    return ReadAs(
        kind=parsed.kind,
        format=parsed.format,
        layout=parsed.layout,
        layouts=parsed.layouts,
        date=parsed.date,
        date_order=parsed.dates.order if parsed.dates else None,
        columns=Columns(**vars(parsed.columns)) if parsed.columns else None,
        doubts=[Doubt(**doubt._asdict()) for doubt in parsed.doubts],
    )


def screened(parsed: Parsed, read_texts: Callable[[Sequence[str]], Sequence[TextResult]]) -> list[SetAside]:
    """What was set aside, with the flags of each text that has words."""
    texts = list(dict.fromkeys(aside.text for aside in parsed.set_aside if count_words(aside.text)))
    flags = {text: read.flags for text, read in zip(texts, read_texts(texts) if texts else (), strict=True)}
    return [SetAside(**aside._asdict(), flags=flags.get(aside.text)) for aside in parsed.set_aside]


def reading_notes(parsed: Parsed, set_aside: Sequence[SetAside]) -> list[str]:
    notes = [str(doubt) for doubt in parsed.doubts[:MOST_NOTES]]
    if more := len(parsed.doubts) - len(notes):
        notes.append(f"{more:,} more {'places are' if more > 1 else 'place is'} in doubt: see how this was read.")
    return flag_notes(set_aside) + notes


def flag_notes(set_aside: Sequence[SetAside]) -> list[str]:
    labels = sorted({flag.label for aside in set_aside for flag in aside.flags or ()})
    return [f"Text that was set aside has a flag for {' and '.join(labels)}. Read it too."] if labels else []
