"""Takes an inbox's messages from a file."""

from dataclasses import replace

from hypersinh.errors import InputError
from hypersinh.readers.columns import column_key
from hypersinh.readers.names import UNNAMED, is_role, name_key
from hypersinh.readers.parsed import Parsed, ReadOptions
from hypersinh.settings import Settings
from hypersinh.timeline.intake import File, check_texts, take_file

MANY_PEOPLE = 5
READ_AS_INBOX = "This looks like many people's messages, and not a conversation. Read it as an inbox."


def take_messages(file: File, options: ReadOptions, settings: Settings) -> Parsed:
    """A table's rows are read as turns are, so that none is set aside for lack of a date."""
    options = replace(options, kind="transcript")
    parsed = take_file(file, options, settings).parsed
    # In a journal, a dated table's "Name" may hold titles. Here it holds senders, however they are typed.
    unused = parsed.columns.names if parsed.columns and not (parsed.columns.speaker or options.speaker_column) else []
    if names := [name for name in unused if column_key(name) == "name"]:
        parsed = take_file(file, replace(options, speaker_column=names[0]), settings).parsed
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
