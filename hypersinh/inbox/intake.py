"""Takes an inbox's messages from a file."""

from collections.abc import Sequence
from dataclasses import replace

from hypersinh.errors import InputError
from hypersinh.readers.columns import column_key
from hypersinh.readers.names import UNNAMED, is_role, name_key
from hypersinh.readers.parsed import Parsed, ReadOptions
from hypersinh.settings import Settings
from hypersinh.timeline.intake import File, check_texts, take_file

MANY_PEOPLE = 5
# In a journal, a dated table's "Name" may hold titles, and a number is never a speaker. Here they are senders.
SENDER_COLUMNS = ("name", "phone", "phone number", "mobile", "telephone")
SURNAME_COLUMNS = ("last name", "surname", "family name")
READ_AS_INBOX = "This looks like many people's messages, and not a conversation. Read it as an inbox."


def take_messages(file: File, options: ReadOptions, settings: Settings) -> Parsed:
    """A table's rows are read as turns are, so that none is set aside for lack of a date."""
    options = replace(options, kind="transcript")
    parsed = take_file(file, options, settings).parsed
    if columns := parsed.columns:
        named = {column_key(name): name for name in columns.names}

        def by_column(keys: Sequence[str]) -> Parsed | None:
            name = next((named[key] for key in map(column_key, keys) if key in named), None)
            return take_file(file, replace(options, speaker_column=name), settings).parsed if name else None

        if not (columns.speaker or options.speaker_column):
            parsed = by_column(SENDER_COLUMNS) or parsed
        elif column_key(columns.speaker or "") == column_key("first name") and (others := by_column(SURNAME_COLUMNS)):
            surnames = {item.row: item.speaker for item in others.items}
            for item in parsed.items:  # or two Anns would count as one person
                item.speaker = " ".join(n for n in (item.speaker, surnames.get(item.row)) if n and n != UNNAMED) or None
    if parsed.columns is None and all(item.speaker in (None, UNNAMED) for item in parsed.items):
        raise InputError("An inbox is a table with a row for each message: its words, and who sent it.", "file")
    check_texts([item.text for item in parsed.items], "messages", settings)
    parsed.items.sort(key=lambda item: item.row)
    parsed.doubts = [doubt for doubt in parsed.doubts if not doubt.message.startswith("names no speaker")]
    return parsed


def looks_like_inbox(parsed: Parsed) -> bool:
    """Whether it is a table in which many people write about once each, and so do not take turns."""
    senders = {name_key(item.speaker) for item in parsed.items if item.speaker}
    is_many = len(senders) >= max(MANY_PEOPLE, len(parsed.items) / 3)
    return parsed.columns is not None and is_many and 2 * sum(map(is_role, senders)) < len(senders)
