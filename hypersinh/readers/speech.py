"""Finds who is speaking, and when, in typed lines and in captions."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hypersinh.timeline.inputs import name_key

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_TIME = rf"[\[(]?(?P<time>{_CLOCK})(?: ?[AaPp][Mm]\b)?(?: ?(?:-->|[-–]) ?{_CLOCK})?[\])]?"
_NAME = r"(?P<name>[^\W\d_][\w.,'’()/&@#\- ]{0,59}?)"
_COLON = r"[*_]{0,2} ?[:：](?!//|\d)[*_]{0,2} ?"
_LEAD = r"(?:[>*_\-]{1,2} ?|\d{1,4}[.)] )?"
_LABELS = [
    re.compile(_LEAD + pattern)
    for pattern in (
        rf"{_TIME} ?(?:[-–|] )?[*_]{{0,2}}{_NAME}{_COLON}",  # [00:12] Sam: words
        rf"{_NAME}[*_]{{0,2}} ?{_TIME}{_COLON}",  # Sam (00:12): words
        rf"\[?{_NAME}[\]*_]{{0,2}} {_TIME}$",  # Sam 0:12, above the words, from Teams, Zoom and Otter
        rf"{_NAME}{_COLON}(?:(?=[\[(]){_TIME} ?)?",  # Sam: words
        rf"\[{_NAME}\]{_COLON}",  # [Sam]: words
    )
]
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
    labels = [next(filter(None, (label.match(line) for label in _LABELS)), None) for line in lines]
    uses = Counter(name_key(label["name"]) for label in labels if label)
    read, begun = [], False
    for line, label in zip(lines, labels, strict=True):
        if label and _HEADER_FIELD.fullmatch(name_key(label["name"])):
            read.append(Line(line if begun else ""))
        elif label and _is_name(label["name"], uses[name_key(label["name"])]):
            begun = True
            read.append(Line(line[label.end() :], label["name"].strip(), _seconds(label)))
        elif time := _TIME_ALONE.match(line):
            read.append(Line("", None, _seconds(time)))
        else:
            read.append(Line(line))
    return read


def clock_seconds(clock: str) -> float:
    """clock_seconds("1:02:03.5")  # 3723.5"""
    parts = clock.replace(",", ".").split(":")
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(parts)))


def _seconds(label: re.Match[str]) -> float | None:
    time = label.groupdict().get("time")
    return clock_seconds(time) if time else None


def _is_name(name: str, uses: int) -> bool:
    words = name.split()
    capitalised = all(not word[0].islower() or word in _PARTICLES for word in words)
    return len(words) == 1 or (capitalised and len(words) <= 6) or (uses > 1 and len(words) <= 4 and "I" not in words)
