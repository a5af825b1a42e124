"""Finds who is speaking, and when, in typed lines and in captions."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hypersinh.timeline.inputs import name_key
from hypersinh.timeline.speakers import CLIENT_ROLE, COUNSELLOR_ROLE

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_TIME = rf"[\[(]?(?P<time>{_CLOCK})(?: ?[AaPp][Mm]\b)?(?: ?(?:-->|[-–]) ?{_CLOCK})?[\])]?"
_NAME = r"(?P<name>(?!_)[\w+#@][^:：\[\]*?!]{0,59}?)"
_COLON = r"[*_]{0,2} ?[:：](?!//)(?!(?<=\d:)\d)[*_]{0,2} ?"
_LEAD = r"(?:[>*_\-]{1,2} ?|\d{1,4}[.)] )?"
_BEFORE = [
    re.compile(_LEAD + pattern)
    for pattern in (
        rf"{_TIME} ?(?:[-–|] )?[*_]{{0,2}}{_NAME}{_COLON}",  # [00:12] Sam: words
        rf"{_NAME}[*_]{{0,2}} ?(?<!\d){_TIME}{_COLON}",  # Sam (00:12): words
        rf"{_NAME}{_COLON}(?:(?=[\[(]){_TIME} ?)?",  # Sam: words
        rf"\[{_NAME}\]{_COLON}",  # [Sam]: words
    )
]
_ABOVE = re.compile(
    rf"[\[*_]{{0,2}}{_NAME}(?<!,)(?<!\d{{4}})[\]*_]{{0,2}} {_TIME}$"
)  # Sam 0:12, as from Teams or Otter
_TIME_ALONE = re.compile(rf"{_TIME}$")
_HEADER_FIELD = re.compile(
    r"((session|meeting|start|end) )?(date|time|title|subject|location|duration|notes?|number|id)"
    r"|session( \d+)?|transcript|participants|attendees|present|speakers?( time)?"
    r"|time speaker|(client|patient) (name|id)"
)
_PARTICLES = {"de", "del", "van", "von", "der", "da", "di", "al", "bin", "la", "le"}


class Line(NamedTuple):
    """A line's words, and what its label says."""

    words: str
    speaker: str | None = None
    start: float | None = None


def read_labels(lines: Sequence[str]) -> list[Line]:
    """Each line, without its label. "The thing is: I can't" has none, and a heading such as "Date: 3 May" is empty."""
    lines = [" ".join(line.split()) for line in lines]
    labels = _labels(lines)
    uses = Counter(name_key(label["name"]) for label in labels if label)
    is_dialogue = sum(count > 1 for count in uses.values()) > 1
    has_capitals = any(label["name"][0].isupper() for label in labels if label)
    read, begun = [], False
    for line, label in zip(lines, labels, strict=True):
        name, words = (label["name"].strip(), line[label.end() :]) if label else ("", line)
        if _HEADER_FIELD.fullmatch(name_key(name)):
            read.append(Line(line if begun else ""))
        elif not begun and is_dialogue and uses[name_key(name)] == 1 and words.istitle() and words[-1].isalpha():
            read.append(Line(""))  # "Client: Maya Lindqvist", above turns that say "Maya"
        elif label and _is_name(name, uses[name_key(name)] > 1 or not (has_capitals or " " in name)):
            begun = True
            read.append(Line(words, name, _seconds(label)))
        elif time := _TIME_ALONE.match(line):
            read.append(Line("", None, _seconds(time)))
        else:
            read.append(Line(line))
    return read


def _labels(lines: Sequence[str]) -> list[re.Match[str] | None]:
    """A file puts its names either before the words or above them. What looks like the other kind is speech."""
    before = [next(filter(None, (label.match(line) for label in _BEFORE)), None) for line in lines]
    above = [_ABOVE.match(line) for line in lines]
    filled = [number for number, line in enumerate(lines) if line]
    for number, following in zip(filled, [*filled[1:], None], strict=False):
        if following is None or above[following]:  # "Around 4:15" has no words under it
            above[number] = None
    named = sum(bool(label and _is_name(label["name"], False)) for label in before)
    return above if sum(map(bool, above)) >= max(1, named) else before


def clock_seconds(clock: str) -> float:
    """clock_seconds("1:02:03.5")  # 3723.5"""
    parts = clock.replace(",", ".").split(":")
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(parts)))


def _seconds(label: re.Match[str]) -> float | None:
    time = label.groupdict().get("time")
    return clock_seconds(time) if time else None


def _is_name(name: str, may_be_lower_case: bool) -> bool:
    words = name.split()
    if all(not word[0].islower() or word in _PARTICLES for word in words):
        return len(words) <= 8
    is_role = len(words) == 1 and any(role.search(name) for role in (CLIENT_ROLE, COUNSELLOR_ROLE))
    return is_role or (may_be_lower_case and len(words) <= 4 and "I" not in words)
