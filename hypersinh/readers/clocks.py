"""Turns the times of a transcript, however they are written, into seconds from its start."""

import re
from collections.abc import Sequence
from statistics import median

from hypersinh.readers.content import Doubt
from hypersinh.readers.parsed import Item

LATEST_SECOND = 10**10  # leaves room for times that count from 1970
HOUR, DAY = 3600, 86_400
FASTEST_SPEECH = 8  # words a second, well above anyone's
SLOWEST_SPEECH = 20  # seconds a word

_CLOCK = r"(?>\d{1,3}(?:[:;]\d\d?[:;]\d\d?(?:[:;]\d\d)?|:\d\d)(?:[.,]\d{1,6})?(?!\d)(?: ?[AaPp]\.? ?[Mm]\b\.?)?)"
TIME = rf"[\[(<]?(?P<time>{_CLOCK})(?: ?(?:-->|->|[-–—]) ?(?P<end>{_CLOCK}))?[\])>]?"
"""A pattern for one time, or a range of two."""
TIME_ALONE = re.compile(rf"[#*_ ]{{0,6}}{TIME}[*_:]{{0,3}}")

_HALF_DAY = re.compile(r"[AaPp](?=\.? ?[Mm])")
_NUMBER = re.compile(r"(?:\d{1,3}(?: \d{3})+|\d{1,13})(?:[.,]\d+)?(?:[eE]\+?0?\d)?(?= ?s?$)")
_PERIOD = re.compile(r"(?:PT)?(?:(\d{1,4}) ?h ?)?(?:(\d{1,4}) ?m ?)?(?:(\d{1,6}(?:\.\d+)?) ?s)?", re.IGNORECASE)


def clock_seconds(clock: str) -> float:
    """clock_seconds("1:02:03.5")  # 3723.5"""
    parts = re.split("[:;]", clock.replace(",", "."))[:3]  # a fourth part counts a video's frames
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(parts)))


def is_time(text: str) -> bool:
    return bool(text) and len(text) < 60 and any(form.fullmatch(text) for form in (TIME_ALONE, _PERIOD))


def is_number(text: str) -> bool:
    return bool(_NUMBER.match(text))


def settle_times(items: Sequence[Item], *, of_day: bool = False, milliseconds: bool = False) -> list[Doubt]:
    """Set each item's start and end from what was written. Times of day count from the first."""
    doubts, timed = [], []
    for item in items:
        if clock := TIME_ALONE.fullmatch(item.written_start):
            item.written_start, item.written_end = clock["time"], item.written_end or clock["end"] or ""
        item.start, item.end = _seconds(item.written_start), _seconds(item.written_end)
        if item.start is not None:
            timed.append(item)
        elif item.written_start:
            doubts.append(Doubt(item.place, "has a time that cannot be read. Its words were kept."))
    if not timed:
        return doubts
    if all(is_number(item.written_start) for item in timed):
        if milliseconds or _are_milliseconds(timed):
            _rescale(timed, 1 / 1000, 0)
    elif of_day or _are_times_of_day(timed):
        _count_from_first(timed)
    elif len(re.split("[:;]", timed[0].written_start)) == 4:  # video editors start their timelines at one hour
        _rescale(timed, 1, (timed[0].start or 0) // HOUR * HOUR)
    for item in items:
        if item.end is not None and item.end < (item.start or 0):
            doubts.append(Doubt(item.place, "ends before it starts, so its end was left out."))
            item.end = None
    return doubts


def _seconds(written: str) -> float | None:
    if number := _NUMBER.match(written):
        return float(number[0].replace(",", ".").replace(" ", ""))
    if clock := TIME_ALONE.fullmatch(written):
        return clock_seconds(clock["time"].rstrip("AaPpMm. "))
    if written and (period := _PERIOD.fullmatch(written)):
        return clock_seconds(":".join(period.groups("0")))
    return None


def _are_milliseconds(items: Sequence[Item]) -> bool:
    if not all((item.start or 0) % 1 == 0 for item in items):
        return False
    ends = [item.end or following.start for item, following in zip(items, [*items[1:], items[-1]], strict=True)]
    paces = [
        ((end or 0) - (item.start or 0)) / max(1, len(item.text.split())) for item, end in zip(items, ends, strict=True)
    ]
    return median([pace for pace in paces if pace > 0] or [0]) > SLOWEST_SPEECH * (1 if items[0].end else 5)


def _are_times_of_day(items: Sequence[Item]) -> bool:
    """19:10 is a time of day if the words could not have been spoken in the seconds that it would otherwise mean."""
    written, first = [item.written_start for item in items], items[0].start or 0
    if any(_HALF_DAY.search(time) for time in written):
        return True
    if not all(":" in time for time in written):
        return False
    if not all(re.fullmatch(r"(?:[01]?\d|2[0-3]):\d\d", time) for time in written):
        return 5 * HOUR <= first < DAY
    words = sum(len(item.text.split()) for item in items[:-1])
    span = max(item.start or 0 for item in items) - first
    return first >= 5 * 60 and len(items) > 2 and (words > FASTEST_SPEECH * span or span <= 2 * len(items))


def _count_from_first(items: Sequence[Item]) -> None:
    def of_day(written: str, seconds: float) -> float:
        seconds *= 60 if written.count(":") == 1 else 1
        half = _HALF_DAY.search(written)
        return seconds % (12 * HOUR) + 12 * HOUR * (half[0] in "Pp") if half else seconds

    origin = latest = of_day(items[0].written_start, items[0].start or 0)
    for item in items:
        written = of_day(item.written_start, item.start or 0)
        # A clock that goes back by more than an hour has passed noon or midnight.
        step = DAY if _HALF_DAY.search(item.written_start) else 12 * HOUR
        latest = written + max(0, -((written + HOUR - latest) // step)) * step
        if item.end is not None:
            item.end = max(0, of_day(item.written_end, item.end) + latest - written - origin)
        item.start = max(0, latest - origin)


def _rescale(items: Sequence[Item], factor: float, origin: float) -> None:
    for item in items:
        item.start, item.end = (
            None if time is None else max(0, round(time * factor - origin, 3)) for time in (item.start, item.end)
        )
