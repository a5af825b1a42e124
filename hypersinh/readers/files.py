"""Reads a file of any kind: picks the layout that it bears out best, and applies the user's choices."""

import datetime as dt
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hypersinh.errors import InputError, UnsupportedFormatError
from hypersinh.readers.clocks import LATEST_SECOND
from hypersinh.readers.content import Content
from hypersinh.readers.dates import find_date
from hypersinh.readers.documents import Document
from hypersinh.readers.layouts import LAYOUTS
from hypersinh.readers.layouts.turns import is_own_words
from hypersinh.readers.names import LONGEST_NAME, UNNAMED, is_name, is_role, name_key
from hypersinh.readers.parsed import CERTAIN, Parsed, ReadOptions

_CHATS = ("dated-chat", "zoom-chat")
_HEADINGS = ("Above the first turn", "Heading", "The table's title or header", "Outside the table", "Page header")


def read_file(document: Document, options: ReadOptions | None = None) -> Parsed:
    """The file's turns or entries in its own order, with all that was set aside and all that is in doubt.

    parsed = read_file(Document.open(Path("inbox.csv"), Settings()))
    parsed.kind, parsed.date                                              # "transcript", date(2026, 3, 14)
    [(item.speaker, item.date, item.text, item.row) for item in parsed.items]
    """
    options, content = options or ReadOptions(), document.content
    _check(options)
    found = _candidates(content, options)
    parsed = found[options.layout or _best(found, content, options)]
    parsed.layouts, parsed.format = list(found), content.format
    parsed.set_aside += content.set_aside
    parsed.doubts = list(dict.fromkeys(content.doubts + parsed.doubts))
    for item in parsed.items:
        item.lines = [unicodedata.normalize("NFC", item.text).replace("\xa0", " ")]
    parsed.items = [item for item in parsed.items if item.text]
    _rename(parsed, options.merge)
    if options.kind == "journal" and parsed.kind == "transcript":
        _as_journal(parsed, content)
    if parsed.kind == "journal" and parsed.dates:
        parsed.dates.require_order()
    if parsed.kind == "transcript":
        parsed.date = _session_date(parsed, content, options)
    for item in parsed.items:
        if max(item.start or 0, item.end or 0) > LATEST_SECOND:
            item.start = item.end = None
    return parsed


def _check(options: ReadOptions) -> None:
    if options.layout and options.layout not in LAYOUTS:
        raise InputError(f"layout must be one of {', '.join(LAYOUTS)}.", "layout")
    if options.kind not in (None, "transcript", "journal"):
        raise InputError("kind must be transcript or journal.", "kind")


def _candidates(content: Content, options: ReadOptions) -> dict[str, Parsed]:
    found: dict[str, Parsed] = {}
    for name, layout in LAYOUTS.items():
        if parsed := layout.read(content, options):
            parsed.layout, found[name] = name, parsed
            if parsed.evidence == CERTAIN and not content.lines and options.layout in (None, name):
                break
    if not found:
        has_rows = content.grids or content.data
        raise InputError(
            "No column of this table holds anyone's words. It needs one for what was said or written, "
            "and one for the speaker or the date."
            if has_rows
            else "There are no words in this file.",
            "file",
        )
    if options.layout and options.layout not in found:
        raise InputError(f"The file is not laid out that way. These can read it: {', '.join(found)}.", "layout")
    return found


def _best(found: Mapping[str, Parsed], content: Content, options: ReadOptions) -> str:
    diary = found.get("diary")
    others = [parsed for parsed in found.values() if parsed is not diary and parsed.items] or list(found.values())
    best = max(others, key=lambda parsed: parsed.evidence)
    if diary is None or best.evidence == CERTAIN or options.kind == "transcript":
        return best.layout
    if best.layout in _CHATS and best.evidence > len(diary.items):
        return best.layout
    return best.layout if options.kind is None and _is_conversation(best, diary, content) else "diary"


def _is_conversation(transcript: Parsed, diary: Parsed, content: Content) -> bool:
    """A transcript may be headed by its date, and a diary may have lines such as "Mum: ...". Most words decide."""
    if transcript.layout == "times-only":
        return len(diary.items) == 1 and any(item.end or item.written_start.count(":") > 1 for item in transcript.items)
    turns = [item for item in transcript.items if item.speaker != UNNAMED]
    rows, spoken = [turn.row for turn in turns], 0
    # A date at the start of a line may just be something that was said.
    names = Counter(name_key(turn.speaker or "") for turn in turns)
    regulars = [count for name, count in names.items() if count > 1 and name != "me"]
    said = {turn.lines[0] for turn in turns if is_name(turn.speaker or "")}
    entries = [entry for entry in diary.items if not entry.row or content.lines[entry.row].text not in said]
    if not entries or (len(regulars) > 1 and sum(regulars) >= 2.5 * len(regulars) * len(entries)):
        return bool(turns)
    if len(regulars) > 1 and bisect_left(rows, entries[0].row) > len(regulars):
        return True
    ends = [entry.row for entry in entries[1:]] + [len(content.lines)]
    for entry, end in zip(entries, ends, strict=True):
        within = turns[bisect_left(rows, entry.row) : bisect_left(rows, end)]
        if not within:
            continue
        speakers = {name_key(turn.speaker or "") for turn in within}
        opening = sum(len(line.text) for line in content.lines[entry.row : within[0].row] if is_own_words(line.text))
        is_alone = len(entries) == 1
        takes_turns = len(within) > len(speakers) and (len(speakers) > 1 or is_alone)
        has_roles = sum(map(is_role, speakers)) > (0 if is_alone else 1)
        asks = is_alone and len(speakers) > 1 and any("?" in turn.text or turn.start is not None for turn in within)
        may_open_with_words = is_alone and "me" not in speakers
        if (takes_turns or has_roles or asks) and 4 * opening < (len(entry.text) if may_open_with_words else 1):
            spoken += len(entry.text)
    return spoken >= 0.75 * sum(len(entry.text) for entry in entries)


def _rename(parsed: Parsed, merge: Mapping[str, str]) -> None:
    renamed = {name_key(old): new.strip() for old, new in merge.items()}
    speakers = {name_key(item.speaker or "") for item in parsed.items}
    if not renamed.keys() <= speakers or not all(0 < len(new) <= LONGEST_NAME for new in renamed.values()):
        raise InputError("merge must give a new name to a speaker, spelt as the file spells it.", "merge")
    for item in parsed.items:
        for _ in range(min(len(renamed), 20)):  # A to B, and B to C
            item.speaker = renamed.get(name_key(item.speaker or ""), item.speaker)
        item.speaker = item.speaker and item.speaker[:LONGEST_NAME]


def _as_journal(parsed: Parsed, content: Content) -> None:
    """One person's dated messages can be read as their journal."""
    if len({name_key(item.speaker or "") for item in parsed.items}) > 1:
        raise InputError(
            "This file has several speakers, so it is not one person's journal. Read it as a transcript.", "kind"
        )
    if not all(item.date for item in parsed.items):
        error = UnsupportedFormatError if content.cues else InputError
        raise error(
            "This file has no dates, so it cannot be read as a journal. "
            "Put a date, such as 14 March 2026, above or beside each entry.",
            "file",
        )
    parsed.kind = "journal"
    parsed.items = [replace(item, start=None, end=None) for item in parsed.items]


def _session_date(parsed: Parsed, content: Content, options: ReadOptions) -> dt.date | None:
    """From the first message, the heading or the file's name, where it cannot go two ways."""
    moments = [item.date for item in parsed.items if item.date]
    if moments and parsed.dates and not parsed.dates.unsettled and parsed.dates.has_year:
        return min(moments).date()
    headings = [
        aside.text
        for aside in parsed.set_aside[:40]
        if aside.reason in _HEADINGS and not any(word in aside.text.lower() for word in ("birth", "dob", "d.o.b"))
    ]
    headings.sort(key=lambda text: not text.lower().startswith(("date", "session date")))
    first = [content.lines[item.row].text[:10] for item in parsed.items[:1] if parsed.layout == "zoom-chat"]
    texts = [*headings, *first, Path(content.name).stem]
    return next(filter(None, (find_date(text, options.date_order) for text in texts)), None)
