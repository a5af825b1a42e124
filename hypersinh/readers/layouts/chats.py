"""Chats saved as text: WhatsApp, Zoom, and the many apps that stamp each message with its date."""

import re
from collections import Counter
from collections.abc import Sequence

from hypersinh.readers.clocks import TIME, settle_times
from hypersinh.readers.content import Aside, Content, Line
from hypersinh.readers.dates import DATE, NUMERIC_DATE, is_date
from hypersinh.readers.layouts.dating import date_messages
from hypersinh.readers.layouts.turns import Label, gather_turns, label_of
from hypersinh.readers.names import is_field, is_name, name_key, opens_a_sentence
from hypersinh.readers.parsed import Parsed, ReadOptions

_FLAGS = re.IGNORECASE | re.VERBOSE
_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\ ?[ap]\.?\ ?m\b\.?|\ in\ the\ [a-z]+|\ at\ night)?"
_STAMP = rf"""(?P<date>(?> {NUMERIC_DATE}\.?,?\ (?:(?:at|um|à)\ )?{_CLOCK} | {_CLOCK},?\ {NUMERIC_DATE}
    | (?=[^\]]{{0,40}}\d:\d\d){DATE} ))"""
_NAME = r"(?:~\ ?)?(?P<name>[^:]{1,120}?)"
_OPENS_WITH_STAMP = re.compile(rf"\[?{_STAMP}(?:\]|\ [-–])", _FLAGS)
_MESSAGES = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"\[?{_STAMP}\]?(?:\ [-–|]|[:,])?\ {_NAME}:(?:\ |$)",  # WhatsApp, Signal
        rf"{_NAME},?\ [\[(]{_STAMP}[\])](?::\ ?|$)",  # Telegram, when copied
        rf"{_NAME}\ (?:[-–—]\ )?{_STAMP}$",  # Discord, Teams
        rf"\[{_STAMP}\]\ {_NAME}(?<![.?!])$",
    )
]
_ZOOM = re.compile(
    rf"(?:\d{{4}}-\d\d-\d\d )?{TIME} (?P<from>From )?(?P<name>[^:]{{1,120}}?)(?P<to> [Tt]o [^:]{{1,140}}?)? ?:(?: |$)"
)
_PLACEHOLDER = re.compile(
    r"<[^<>]{0,30}(?:omitted|omitido|omis|ausgeschlossen|weggelaten|omessi|oculta)>|<attached: [^<>]+>|null"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card|video note) omitted|\S+ \(file attached\)"
    r"|(?:This message was deleted|You deleted this message|Waiting for this message)\.?"
    r"|Missed (?:voice|video) call.{0,30}|Messages and calls are end-to-end encrypted\..*"
    r"|(?:Reacted to|Removed an? \S+ reaction from|Replying to) [\"“].*"
)
_SUFFIX = re.compile(r" ?(<This message was edited>|<attached: [^<>]+>|(?:image|video) omitted)$")


def read_dated(content: Content, options: ReadOptions) -> Parsed | None:
    lines = content.lines
    stamped = [bool(re.search(r"\d[:.]\d\d", line.text[:160])) for line in lines]
    candidates = [
        [_message(line, pattern) if has_time else None for line, has_time in zip(lines, stamped, strict=True)]
        for pattern in _MESSAGES
    ]
    labels = max(candidates, key=lambda labels: sum(map(bool, labels)))
    uses = Counter(name_key(label.speaker) for label in labels if label and label.speaker)
    for number, label in enumerate(labels):
        name = (label and label.speaker) or ""
        if uses[name_key(name)] == 1 and len(name.split()) > 3 and not is_name(name):  # "Jo renamed the group to: ..."
            labels[number] = None
    notices = [line for line in lines if stamped[line.number] and not labels[line.number]]
    notices = [line for line in notices if _OPENS_WITH_STAMP.match(line.text)]
    is_whatsapp = any("end-to-end" in line.text for line in lines[:3])
    names = [label.speaker for label in labels if label and label.speaker]
    named = sum(is_whatsapp or uses[name_key(name)] > 1 or is_name(name) for name in names)
    # A diary's entries may be stamped too, but few of them start with a name.
    has_turns = sum(count > 1 and not is_field(name) for name, count in uses.items()) > 1
    if 4 * sum(count for name, count in uses.items() if not is_field(name)) <= uses.total() and not is_whatsapp:
        return None
    if not named or 2 * named <= uses.total() or not (named > len(notices) or has_turns or is_whatsapp):
        return None
    for line in notices:
        labels[line.number] = Label(None)
    parsed = _without_placeholders(gather_turns(lines, labels, is_chat=True), lines)
    parsed.evidence = 3 * named
    date_messages(parsed, options)
    return parsed


def read_zoom(content: Content, options: ReadOptions) -> Parsed | None:
    lines = content.lines
    matches = [None if line.raw[:1] == "\t" else _ZOOM.match(line.text) for line in lines]
    found = [(line, match) for line, match in zip(lines, matches, strict=True) if match]
    if not found or 2 * sum(bool(match["from"] or re.search(r": ?\t", line.raw)) for line, match in found) <= len(
        found
    ):
        return None
    labels = [label_of(match, match.string[match.end() :]) if match else None for match in matches]
    parsed = _without_placeholders(gather_turns(lines, labels, is_chat=True), lines)
    parsed.set_aside += [
        Aside(match.string[: match.end()].strip(), "Who a message was sent to", line.place)
        for line, match in {match["to"]: (line, match) for line, match in reversed(found) if match["to"]}.values()
    ]
    parsed.evidence = 3 * len(found) + 1
    parsed.doubts += settle_times(parsed.items, of_day=bool(re.match(r"\d{4}-", found[0][0].text)))
    return parsed


def _message(line: Line, pattern: re.Pattern[str]) -> Label | None:
    match = pattern.match(line.text)
    if not match or opens_a_sentence(match["name"]) or re.search(' ["“]', match["name"]):
        return None
    if match.start("name") < match.start("date") and (is_date(line.text) or not re.search(r"\w", match["name"])):
        return None
    return label_of(match, line.text[match.end() :])


def _without_placeholders(parsed: Parsed, lines: Sequence[Line]) -> Parsed:
    """Set aside what the app wrote in a person's name. An iPhone starts it with an unseen mark, in any language."""
    for item in parsed.items:
        is_marked = ": \u200e" in lines[item.row].raw and "\u200e@" not in lines[item.row].raw
        for at, text in enumerate(item.lines):
            if _PLACEHOLDER.fullmatch(text) or (is_marked and at == 0):
                item.lines[at], notice = "", text
            elif suffix := _SUFFIX.search(text):
                item.lines[at], notice = text[: suffix.start()], suffix[1]
            else:
                continue
            parsed.set_aside.append(Aside(notice, "A notice from the program", item.place))
    parsed.items = [item for item in parsed.items if item.text]
    return parsed
