"""The exports of apps whose records need more than their names to be understood."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dateutil import tz

from hypersinh.readers.content import Aside, Content
from hypersinh.readers.layouts.dating import from_count
from hypersinh.readers.layouts.diary import plain_markdown
from hypersinh.readers.layouts.records import Record, joined_pieces, read_records
from hypersinh.readers.parsed import Parsed, ReadOptions

_ZONE = re.compile(r"[A-Za-z]+(?:/[\w+-]+){0,2}")


def read_telegram(content: Content, options: ReadOptions) -> Parsed | None:
    """Styled text is a list of pieces, and a call or a pinned message has an actor in place of a sender."""
    messages = _records(content.data, "messages") if content.page is None else list(_telegram_page(content.page))
    if not any(message.get("type") == "message" and "from" in message for message in messages):
        return None
    records, notices = [], []
    for number, message in enumerate(messages, 1):
        text = message.get("text")
        text = joined_pieces(text) if isinstance(text, list) else text
        sender = message.get("from") or message.get("actor") or message.get("from_id")
        if forwarded := message.get("forwarded_from"):
            sender = f"{forwarded} (forwarded)"
        records.append({"from": sender, "date": message.get("date"), "text": text})
        shown = ("action", "title", "media_type", "sticker_emoji", "file_name", "poll", "contact_information", "shown")
        if details := " · ".join(str(message[key]) for key in shown if message.get(key)):
            notices.append(Aside(details, "A notice from the program", f"Record {number}"))
    order = options.date_order if content.page is None else "day-first"
    options = replace(options, kind=options.kind or "transcript", date_order=order)
    parsed = read_records(content, messages, records, options)
    if parsed:
        parsed.set_aside += notices
    return parsed


def read_journal_app(content: Content, options: ReadOptions) -> Parsed | None:
    """Day One and Journey store each date in UTC beside the writer's time zone, and the words in Markdown or HTML."""
    entries = _records(content.data, "entries")
    if not any("creationDate" in entry or "date_journal" in entry for entry in entries):
        return None
    pictures, records = Parsed("journal"), []
    for number, entry in enumerate(entries, 1):
        text = str(entry.get("text") or "")
        if re.match(r"\s*<(?:p|div|h\d|ul|ol|blockquote|span)\b", text):
            from hypersinh.readers.containers.markup import html_text

            text = html_text(text)
        rest = {
            key: value for key, value in entry.items() if key not in ("creationDate", "date_journal", "preview_text")
        }
        records.append(rest | {"date": _local(entry), "text": plain_markdown(text, f"Record {number}", pictures)})
    parsed = read_records(content, entries, records, replace(options, text_columns=options.text_columns or ["text"]))
    if parsed:
        parsed.set_aside += pictures.set_aside
    return parsed


def _telegram_page(page: Any) -> Iterator[Record]:
    """The messages of Telegram's HTML export, in the form of its JSON. A run of one person's names them once."""
    from hypersinh.readers.containers.markup import element_text

    sender = None
    for block in page.xpath("//div[starts-with(@class, 'message ') or @class = 'page_header']"):
        parts = {part.get("class"): part for part in block.xpath("div[@class = 'body']/div")}
        stamp, name, text = (parts.pop(key, None) for key in ("pull_right date details", "from_name", "text"))
        if stamp is None:
            yield {"shown": element_text(block)}
            continue
        sender = sender if name is None else element_text(name).strip()
        message = {"type": "message", "from": sender, "date": stamp.get("title", "")[:19]}
        shown = "\n".join(map(element_text, parts.values()))
        yield message | {"text": "" if text is None else element_text(text), "shown": shown}


def _records(data: Any, key: str) -> list[Record]:
    """The list under `key`, a bare list, or one record alone."""
    found = data.get(key, [data]) if isinstance(data, dict) else data
    return found if isinstance(found, list) and all(isinstance(record, dict) for record in found) else []


def _local(entry: Record) -> str:
    stamp = str(entry.get("creationDate") or entry.get("date_journal") or "")
    name = str(entry.get("timeZone") or entry.get("timezone")).replace("\\", "")
    zone = (tz.gettz(name) if _ZONE.fullmatch(name[:80]) else None) or dt.UTC
    moment = from_count(stamp, zone)
    with suppress(ValueError, OverflowError):
        moment = moment or dt.datetime.fromisoformat(stamp)
        moment = moment.astimezone(zone) if moment.tzinfo else moment
    return moment.isoformat() if moment else stamp
