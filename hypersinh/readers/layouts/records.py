"""JSON with a record for each turn or entry: Whisper and its kin, cloud transcribers, Teams, chats, jrnl."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from hypersinh.errors import check_limit
from hypersinh.readers.columns import column_key, count_known, count_words
from hypersinh.readers.containers.workbooks import cell_text
from hypersinh.readers.content import Aside, Content, Grid, Row
from hypersinh.readers.dates import looks_like_date
from hypersinh.readers.layouts.table import read_grids
from hypersinh.readers.layouts.turns import LONG_TURN
from hypersinh.readers.parsed import Item, Parsed, ReadOptions

Record = dict[str, Any]

MAX_FIELDS = 500
MAX_CELLS = 5_000_000

_PIECES = ("elements", "sentences", "text", "content")  # lists whose items make up one text
_REPEATS = ("words", "tokens", "items", "text_entities", "richText", "alternatives")  # the same words again
_WORDS = (
    "text",
    "display",
    "value",
    "content",
    "punctuated_word",
    "word",
    "transcript",
    "utterance",
    "message",
    "body",
)
_WORD = re.compile(r"\w+")


def read(content: Content, options: ReadOptions) -> Parsed | None:
    if content.data is None:
        return None
    if isinstance(content.data, dict) and content.data and all(map(looks_like_date, content.data)):
        days = content.data.items()
        records = [{"date": day} | (entry if isinstance(entry, dict) else {"text": entry}) for day, entry in days]
        return read_records(replace(content, data=records), records, records, options)
    lists = list(_record_lists(content.data))
    records = max(lists, key=_merit, default=[])
    if isinstance(content.data, dict) and not _merit(records)[0]:
        records = [content.data]
    return read_records(content, records, records, options)


def read_records(
    content: Content, source: Sequence[Any], records: Sequence[Record], options: ReadOptions
) -> Parsed | None:
    """Read `records`, which were made from the list `source`. Other words in the file are set aside."""
    flat = [dict(_fields(record)) for record in records]
    names = list(dict.fromkeys(name for record in flat for name in record))
    check_limit("file", len(names), MAX_FIELDS, "different fields")
    check_limit("file", len(names) * len(flat), MAX_CELLS, "fields")
    rows = [Row(number, [record.get(name, "") for name in names]) for number, record in enumerate(flat, 1)]
    if not names or not (parsed := read_grids([Grid([Row(1, names), *rows], "Record")], options, "", has_header=True)):
        return None
    if parsed.kind == "transcript":
        parsed.items = _joined(parsed.items)
    # Transcribers give the whole text again, and in other forms, beside the turns.
    known = {word for item in parsed.items for word in _WORD.findall(f"{item.speaker} {item.text}".casefold())}
    for key, text in dict.fromkeys(_other_texts(content.data, source, "")):
        if count_words(text) and not known.issuperset(_WORD.findall(text.casefold())):
            parsed.set_aside.append(Aside(text, f"The field “{key[:200]}”", "Outside the records"))
    return parsed


def joined_pieces(pieces: Sequence[Any], joint: str = "") -> str:
    """joined_pieces(["I feel ", {"type": "bold", "text": "low"}])  # "I feel low" """
    words = (next(filter(None, map(piece.get, _WORDS)), "") if isinstance(piece, dict) else piece for piece in pieces)
    return joint.join(map(cell_text, words))


def _record_lists(value: Any, depth: int = 0) -> Iterator[list[Record]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        yield value
    if depth < 8 and (isinstance(value, dict) or (isinstance(value, list) and len(value) == 1)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _record_lists(inner, depth + 1)


def _merit(records: Sequence[Record]) -> tuple[bool, bool, bool, int]:
    """The list to read has words, then speakers, then more than a word to a record, and then the most records."""
    sample = [dict(_fields(record)) for record in records[:50]]
    keys = {column_key(name) for record in sample for name in record}
    cells = (cell for record in sample for name, cell in record.items() if "speaker" not in name.lower())
    most_words = max(map(count_words, cells), default=0)
    has_words = count_known(list(keys)) > 1 or (count_known(list(keys)) > 0 and most_words > 1) or most_words > 3
    has_text = any(re.search("text|content|word|transcript|entry|body|message|note", key) for key in keys)
    is_wrapper = len(records) == 1 and any(_merit(inner)[0] for inner in _record_lists(records[0]))
    return (
        has_words and (has_text or most_words > 3) and not (is_wrapper and most_words < 2),
        any("speaker" in key for key in keys),
        most_words > 1,
        len(records),
    )


def _fields(record: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    """A record's values by name, with those of the objects inside it as "author.name"."""
    has_text = any(isinstance(record.get(key), str) for key in _WORDS)
    for key, value in record.items():
        if key in _REPEATS and (has_text or key != "words"):
            continue
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif key == "nBest" and isinstance(value, list):  # Azure's readings, the best first
            yield f"{prefix}text", joined_pieces(value[:1])
        elif key in ("timestamp", "timestamps") and isinstance(value, list) and len(value) == 2:
            yield from zip(("start", "end"), map(cell_text, value), strict=True)
        elif isinstance(value, list) and key in (*_PIECES, "words"):
            yield f"{prefix}text", joined_pieces(value, " " * (key in ("sentences", "words")))
            times = [piece["ts"] for piece in value if isinstance(piece, dict) and "ts" in piece]
            yield from [("start", cell_text(times[0]))] if times else []
        elif isinstance(value, list):
            yield prefix + key, " | ".join(text for _, text in _other_texts(value, None, key))
        else:
            yield prefix + key, cell_text(value)


def _other_texts(value: Any, records: Sequence[Any] | None, key: str) -> Iterator[tuple[str, str]]:
    if value is records or (records and len(records) == 1 and value is records[0]):
        return
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _other_texts(inner, records, name)


def _joined(items: list[Item]) -> list[Item]:
    """Some transcribers give a record for each word. Those of one speaker are joined into turns."""
    if len(items) < 8 or any(" " in item.text or item.start is None for item in items):
        return items
    turns: list[Item] = []
    for item in items:
        last = turns[-1] if turns else None
        if last and last.speaker == item.speaker and (len(last.lines) < LONG_TURN or last.lines[-1][-1] not in ".?!"):
            last.lines.append(item.text)
            last.end = item.end
        else:
            turns.append(replace(item, lines=[item.text]))
    return [replace(turn, lines=[" ".join(turn.lines)]) for turn in turns]
