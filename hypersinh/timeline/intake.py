"""Takes turns and entries from a file or a list, and refuses bad or excessive ones before any model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pydantic import ValidationError

from hypersinh.errors import InputError, check_limit
from hypersinh.readers.columns import count_words
from hypersinh.readers.dates import DateOrder, WrittenDate, read_dates
from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.readers.names import UNNAMED
from hypersinh.readers.parsed import Parsed, ReadOptions
from hypersinh.settings import Settings
from hypersinh.timeline.inputs import Entry, Input, Turn

Item = TypeVar("Item", bound=Input)

_HOW_TO_DATE = "Write dates like 2026-03-14."


class ReadFile(NamedTuple):
    parsed: Parsed
    client: object
    """What a saved request gives as `client`."""


File: TypeAlias = str | PathLike[str] | Document | ReadFile
"""A file's path, an opened file, or one that has been read."""
Source: TypeAlias = File | Sequence[Item | Mapping[str, Any]]


def take_file(file: File, options: ReadOptions, settings: Settings) -> ReadFile:
    if isinstance(file, ReadFile):
        return file
    document = file if isinstance(file, Document) else Document.open(Path(file), settings)
    parsed = read_file(document, replace(options, date_order=options.date_order or settings.date_order))
    distinct = {aside.text for aside in parsed.set_aside if count_words(aside.text)}
    check_limit("file", sum(map(len, distinct)), settings.max_request_characters, "characters to set aside")
    return ReadFile(parsed, document.envelope.get("client"))


def take_turns(
    source: Source[Turn], client: object, options: ReadOptions, settings: Settings
) -> tuple[list[Turn], list[str], Parsed | None]:
    """The turns, the names given for the client and, for a file, how it was read."""
    parsed = None
    if isinstance(source, str | PathLike | Document | ReadFile):
        parsed, saved_client = take_file(source, replace(options, kind="transcript"), settings)
        if parsed.kind != "transcript":
            raise InputError("The file names no speakers. Start each turn with a name, as in 'Client: ...'.", "file")
        client = client or saved_client
        check_limit("turns", len(parsed.items), settings.max_turns, "items")
        turns = [
            Turn(speaker=item.speaker or UNNAMED, text=item.text, start=item.start, end=item.end)
            for item in parsed.items
        ]
    else:
        _refuse_file_options(options)
        turns = _validated(source, Turn, "turns", settings)
    check_texts([turn.text for turn in turns], "turns", settings)
    names = [client] if isinstance(client, str) else client or []
    if not isinstance(names, list | tuple | set) or not all(isinstance(name, str) for name in names):
        raise InputError("client must be a speaker's name, or a list of names.", "client")
    return turns, [name for name in names if name.strip()], parsed


def take_entries(
    source: Source[Entry], options: ReadOptions, settings: Settings
) -> tuple[list[tuple[datetime, str]], Parsed | None]:
    """Dates and texts, oldest first, and, for a file, how it was read."""
    parsed = None
    if isinstance(source, str | PathLike | Document | ReadFile):
        parsed = take_file(source, replace(options, kind="journal"), settings).parsed
        entries = [(item.date, item.text) for item in parsed.items if item.date]
        if not entries and parsed.doubts:
            raise InputError(f"No entry has a date that can be read. {_HOW_TO_DATE}", "file")
    else:
        _refuse_file_options(options)
        entries = _dated(_validated(source, Entry, "entries", settings), options.date_order or settings.date_order)
    check_texts([text for _, text in entries], "entries", settings)
    if entries[0][0] > entries[-1][0]:
        entries.reverse()  # in a journal kept newest first, so are the entries of one day
    return sorted(entries, key=lambda entry: entry[0]), parsed


def _dated(entries: Sequence[Entry], order: DateOrder | None) -> list[tuple[datetime, str]]:
    """A program that sends a list can put its dates right, so a doubtful one is refused."""
    dates = read_dates([WrittenDate(entry.date, f"entries.{at}") for at, entry in enumerate(entries)], order)
    if None in dates.moments:
        place = f"entries.{dates.moments.index(None)}"
        raise InputError(f"{place} has no date that can be read. {_HOW_TO_DATE}", f"{place}.date")
    dates.require_order()
    if dates.is_mixed or not dates.has_year:
        place = dates.doubts[0].place
        problem = "has its day and month the other way round from others" if dates.is_mixed else "has no year"
        raise InputError(f"{place} {problem}. {_HOW_TO_DATE}", f"{place}.date")
    return [(moment, entry.text) for moment, entry in zip(dates.moments, entries, strict=True) if moment]


def _refuse_file_options(options: ReadOptions) -> None:
    for name, value in vars(options).items():
        if value and name != "date_order":
            raise InputError(f"{name} says how to read a file, and does not apply to a list.", name)


def _validated(items: Sequence[object], shape: type[Item], field: str, settings: Settings) -> list[Item]:
    check_limit(field, len(items), settings.max_turns, "items")
    valid: list[Item] = []
    try:
        for item in items:
            valid.append(shape.model_validate(item))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join([field, str(len(valid)), *(name for name in shape.model_fields if name in fault["loc"])])
        raise InputError(f"{place}: {fault['msg']}.", place) from None
    return valid


def check_texts(texts: Sequence[str], field: str, settings: Settings) -> None:
    if not texts:
        raise InputError(f"There are no {field} with words in them.", field)
    check_limit(field, len(texts), settings.max_turns, "items")
    check_limit(field, sum(map(len, texts)), settings.max_request_characters, "characters")
    for index, text in enumerate(texts):
        check_limit(f"{field}.{index}.text", len(text), settings.max_text_characters, "characters")
