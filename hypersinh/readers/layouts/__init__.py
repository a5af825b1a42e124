"""The second step of reading: each layout recognises its own files, and finds their turns or entries.

A layout is a function from a file's content to a `Parsed`, or to None if the file is not one of its own. It leaves no
line or cell out: what is not a turn, an entry, a speaker, a date or a time is set aside. To add one, list it here.
"""

from collections.abc import Callable
from typing import NamedTuple

from hypersinh.readers.content import Content
from hypersinh.readers.layouts import apps, captions, chats, diary, records, speakers, table, unlabelled
from hypersinh.readers.parsed import Parsed, ReadOptions


class Layout(NamedTuple):
    read: Callable[[Content, ReadOptions], Parsed | None]
    description: str


# Where two have equal evidence, the earlier is used.
LAYOUTS = {
    "captions": Layout(captions.read, "Captions, as from Zoom, Teams or Whisper"),
    "telegram": Layout(apps.read_telegram, "A Telegram chat"),
    "journal-app": Layout(apps.read_journal_app, "An export from Day One or Journey"),
    "records": Layout(records.read, "A record for each turn or entry"),
    "table": Layout(table.read, "A row for each turn or entry"),
    "dated-chat": Layout(chats.read_dated, "A chat with a date on each message, as from WhatsApp"),
    "zoom-chat": Layout(chats.read_zoom, "A saved Zoom chat"),
    "name-and-time-above": Layout(
        speakers.read_timed_above, "A name and a time above each turn, as from Teams or Otter"
    ),
    "teams-pane": Layout(speakers.read_teams_pane, "Copied from beside a Teams recording"),
    "name-before": Layout(speakers.read_before, "A name before each turn, as typed or from Meet, Rev or noScribe"),
    "name-above": Layout(speakers.read_above, "A name above each turn, as from aTrain"),
    "diary": Layout(diary.read, "A date above or before each entry, or a daily note"),
    "times-only": Layout(unlabelled.read_timed, "Times but no names"),
    "plain": Layout(unlabelled.read_plain, "Words with no names or dates"),
}
