"""Takes turns and entries from a file or a list, and refuses bad or excessive ones before any model runs."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from hypersinh.errors import InputError, check_limit
from hypersinh.readers.dates import DateOrder, WrittenDate, read_dates
from hypersinh.readers.documents import Document
from hypersinh.readers.journals import read_entries
from hypersinh.readers.transcripts import read_turns
from hypersinh.settings import Settings
from hypersinh.timeline.inputs import Entry, Input, Turn

Item = TypeVar("Item", bound=Input)
Source: TypeAlias = str | PathLike[str] | Document | Sequence[Item | Mapping[str, Any]]
"""A file's path, an opened file, or the items themselves."""


def take_turns(source: Source[Turn], client: object, settings: Settings) -> tuple[list[Turn], list[str]]:
    """The turns, and the names given for the client."""
    if isinstance(source, str | PathLike):
        source = Document.open(Path(source), settings)
    if isinstance(source, Document):
        turns, client = read_turns(source), client or source.envelope.get("client")
    else:
        turns = _validated(source, Turn, "turns", settings)
    _check_texts([turn.text for turn in turns], "turns", settings)
    names = [client] if isinstance(client, str) else client or []
    if not isinstance(names, list | tuple | set) or not all(isinstance(name, str) for name in names):
        raise InputError("client must be a speaker's name, or a list of names.", "client")
    return turns, [name for name in names if name.strip()]


def take_entries(source: Source[Entry], order: DateOrder | None, settings: Settings) -> list[tuple[datetime, str]]:
    """Dates and texts, oldest first."""
    if isinstance(source, str | PathLike):
        source = Document.open(Path(source), settings)
    if isinstance(source, Document):
        written = read_entries(source)
    else:
        written = [
            (WrittenDate(entry.date, f"entries.{index}", f"entries.{index}.date"), entry.text)
            for index, entry in enumerate(_validated(source, Entry, "entries", settings))
        ]
    texts = [text for _, text in written]
    _check_texts(texts, "entries", settings)
    entries = list(zip(read_dates([date for date, _ in written], order), texts, strict=True))
    if entries[0][0] > entries[-1][0]:
        entries.reverse()  # in a journal kept newest first, so are the entries of one day
    return sorted(entries, key=lambda entry: entry[0])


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


def _check_texts(texts: Sequence[str], field: str, settings: Settings) -> None:
    if not texts:
        raise InputError(f"There are no {field} with words in them.", field)
    check_limit(field, len(texts), settings.max_turns, "items")
    check_limit(field, sum(map(len, texts)), settings.max_request_characters, "characters")
    for index, text in enumerate(texts):
        check_limit(f"{field}.{index}.text", len(text), settings.max_text_characters, "characters")
