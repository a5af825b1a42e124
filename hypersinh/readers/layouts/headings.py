"""Tells the dates that head a diary's entries from those that are part of what was written."""

import datetime as dt
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from hypersinh.readers.content import Line
from hypersinh.readers.dates import (
    DATE,
    DAY,
    MONTH,
    TIME_OF_DAY,
    WEEKDAY,
    DateOrder,
    Dates,
    WrittenDate,
    nearest_year,
    parse_date,
    read_dates,
    weekday_of,
)

NEAR = 60  # days
FAR = 400

_FLAGS = re.IGNORECASE | re.VERBOSE
_LEAD = r"""[\#*_=~\[(>•\ –—-]{0,12} (?:\d{1,3}[.)]\ )? (?:(?:entry\ )?date(?:\ ?(?:and|&|/)\ ?time)?[:*\ ]{1,5}
    | (?:day|entry|week)\ \#?\d{1,4}\ ?[:,.(–—-]\ ? | (?:(?:diary|journal)\ )?entry(?:\ for|:|\ [–—-])\ )?"""
_PART_OF_DAY = rf"""(?:(?:very|early|late|mid|at|in\ the|about|around)[\ -])*
    (?:morning|afternoon|evening|night|late|later|early|midnight|noon|lunchtime|bedtime|[ap]m|{WEEKDAY}|{TIME_OF_DAY})"""
_TAIL = rf"(?:[,\ ]{{1,2}}(?:[–—|-]\ )?\(?{_PART_OF_DAY}\)?(?=\W*$|\ ?[:(–—|-])){{0,2}} (?:\|[^\]]*)? [*_=\])]*"
_DATED = re.compile(rf"{_LEAD} (?:{TIME_OF_DAY},?\ )? (?P<date>{DATE}) (?!\w) {_TAIL}", _FLAGS)
_PARTLY_DATED = re.compile(
    rf"""{_LEAD} (?P<date> (?:{WEEKDAY},?\ )? \d\d?[/.]\d\d? | (?:{WEEKDAY},?\ )?(?:the\ )?\d\d?(?:st|nd|rd|th)
    | {WEEKDAY}(?:\ {DAY})? ) (?![\w/]) {_TAIL} (?=[\#*_=.\ -]*$|\ ?[:|–—-]|(?<=\d)(?<!/10)(?<![13]/[24])\ [a-z])""",
    _FLAGS,
)
_TITLED = re.compile(
    rf"[\#*_\ ]{{0,8}} (?P<title>[^.?!]{{1,50}}?) (?:\ [–—|-]|[:,]|(?<=diary)|(?<=journal))\ (?P<date>{DATE}) [*_]*$"
    rf"|[\#*_\ ]{{0,8}} (?P<other>[^.?!]{{1,50}}?) \ \((?P<within>{DATE})\) [*_]*$",
    _FLAGS,
)
_UNREADABLE = re.compile(
    rf"""{_LEAD} (?: (?:{WEEKDAY},?\ )? (?:[?x_]{{1,3}}(?:th)?\ |(?:some\ ?time\ in|early|mid|late|end\ of)[\ -]){MONTH}
    | {MONTH}\ [?x_]{{1,3}} | (?=\S*[?x])[\d?x]{{1,4}}(?:[./-][\d?x]{{1,4}}){{2}}
    | \d{{1,3}}[./-]\d{{1,3}}[./-]\d{{3,5}} | undated | no\ date | date\ unknown )
    (?:,?\ \d{{4}})? [\#*_=\])?:.\ -]*$""",
    _FLAGS,
)
_PERIOD = re.compile(
    rf"\W{{0,6}} (?: (?:week\ (?:of|beginning|commencing|starting)|w/[bc]):?\ (?P<week>{DATE})"
    rf"| {MONTH},?\ \d{{4}} ) \W*$",
    _FLAGS,
)
_GOES_ON = re.compile(r",? (?:is|was|will|would|has|had|and|to|until|when|the|that|which|marks|being)\b|['’]s")


_IN_NUMBERS = re.compile(r"\d+[./-]\d")


class Sureness(IntEnum):
    UNREADABLE = 0
    """It looks like a date, but gives no day."""
    UNSURE = 1
    """It heads an entry only if it falls between its neighbours: "19/1", "Wed 21st", "3 March felt low"."""
    LIKELY = 2
    """A date with words after it."""
    SURE = 3


@dataclass
class Heading:
    line: Line
    date: str
    words: str
    """The rest of its line."""
    sureness: Sureness
    moment: dt.datetime | None = None
    begins: dt.datetime | None = None
    """The first day of the month or week that it names, from which "Mon 2nd" or "Monday" below it can be dated."""


def find_headings(
    lines: Sequence[Line], order: DateOrder | None, year: int | None
) -> tuple[list[Heading], list[Heading], Dates]:
    """The headings, the lines that were nearly taken for headings, and how the dates were read."""
    found = [heading for line in lines if line.text and (heading := _heading(line, order))]
    anchors = [heading for heading in found if heading.sureness >= Sureness.LIKELY]
    unsure = [heading for heading in found if heading.sureness == Sureness.UNSURE and _is_whole(heading)]
    scores = sum(heading.date.endswith(("/10", "/5")) for heading in unsure)
    if len(unsure) - scores > 2 * len(anchors) and (anchors or len(unsure) > 1 or not unsure[0].line.number):
        for heading in unsure:
            heading.sureness = Sureness.LIKELY
        anchors = sorted(anchors + unsure, key=lambda heading: heading.line.number)
    dates = _read(anchors, order, year)
    if strays := list(_strays([heading for heading in anchors if heading.moment])):
        for heading in strays:
            heading.sureness, heading.moment = Sureness.UNSURE, None
        dates = _read([heading for heading in anchors if heading.sureness > Sureness.UNSURE], order, year)
    _fit_between(found, dates.order)
    headings = [heading for heading in found if heading.moment or heading.sureness != Sureness.UNSURE]
    doubted = [
        heading
        for heading in found
        if not heading.moment and heading.sureness == Sureness.UNSURE and not heading.words and _is_whole(heading)
    ]
    return headings, strays + [heading for heading in doubted if not heading.date.endswith(("/10", "/5"))], dates


def _heading(line: Line, order: DateOrder | None) -> Heading | None:
    text = line.text
    if match := _DATED.match(text):
        rest = text[match.end() :]
        words = re.sub(r"^[.,]?\ ?(?:[:|–—-]+[*_]*)?\ ?", "", rest) if rest.strip("#*_=~.:–— -") else ""
        is_stamped = re.search(r"\d:\d\d", match["date"]) and text.startswith("[")
        if not words or is_stamped:
            return Heading(line, match["date"], words, Sureness.SURE)
        if _GOES_ON.match(rest):
            return Heading(line, match["date"], words, Sureness.UNSURE) if _IN_NUMBERS.match(text) else None
        is_set_off = rest.lstrip()[0] in ":|–—-(" or not words[0].islower() or text.startswith(("#", "*"))
        return Heading(line, match["date"], words, Sureness.LIKELY if is_set_off else Sureness.UNSURE)
    if match := _PERIOD.match(text):
        first_day = parse_date(match["week"] or f"1 {text.strip('#*_=-–—: ')}", order)
        return Heading(line, text, "", Sureness.UNREADABLE, begins=first_day[0] if first_day and first_day[1] else None)
    if len(text) < 60 and _UNREADABLE.match(text):
        return Heading(line, text, "", Sureness.UNREADABLE)
    if match := _PARTLY_DATED.match(text):
        return Heading(line, match["date"], text[match.end() :].lstrip("#*_=.:|–— -"), Sureness.UNSURE)
    if len(text) < 110 and (match := _TITLED.match(text)):
        return Heading(line, match["date"] or match["within"], match["title"] or match["other"], Sureness.UNSURE)
    return None


def _is_whole(heading: Heading) -> bool:
    """Whether it gives both a day and a month."""
    return bool(re.search(rf"\d[/.-]\d|\b{MONTH}", heading.date, re.IGNORECASE))


def _read(headings: Sequence[Heading], order: DateOrder | None, year: int | None) -> Dates:
    dates = read_dates([WrittenDate(heading.date, heading.line.place) for heading in headings], order, year)
    for heading, moment in zip(headings, dates.moments, strict=True):
        heading.moment = moment
    return dates


def _strays(anchors: Sequence[Heading]) -> Iterator[Heading]:
    """Lines such as "12 May 2019: the day he died", whose date is far from those of the entries around them."""
    mostly_alone = 2 * sum(heading.sureness == Sureness.SURE for heading in anchors) >= len(anchors)
    spelt = [bool(re.search(MONTH, heading.date, re.IGNORECASE)) for heading in anchors]
    forms = Counter(spelt)
    is_odd = [
        heading.sureness == Sureness.LIKELY and (mostly_alone or 3 * forms[form] < len(anchors))
        for heading, form in zip(anchors, spelt, strict=True)
    ]
    days = [heading.moment.toordinal() if heading.moment else 0 for heading in anchors]
    usual = [at for at, odd in enumerate(is_odd) if not odd]
    for at, heading in enumerate(anchors):
        above, below = bisect_left(usual, at), bisect_right(usual, at)
        if heading.sureness == Sureness.LIKELY and above:
            around = [days[other] for other in (usual[above - 1], *usual[below : below + 1])]
            distance = max(min(around) - days[at], days[at] - max(around))
            if distance > ((0 if len(around) > 1 else NEAR) if is_odd[at] else FAR):
                yield heading


def _fit_between(found: Sequence[Heading], order: DateOrder | None) -> None:
    """Date each unsure heading that falls after the entry above it, and no later than the one below."""
    sure = [heading.moment for heading in found if heading.moment]
    onwards = -1 if len(sure) > 1 and sure[0] > sure[-1] else 1
    previous, passed, in_period = None, 0, False
    for heading in found:
        if heading.moment:
            previous, passed, in_period = heading.moment, passed + 1, False
        elif heading.begins and onwards > 0 and heading.begins.year > 1:
            previous, in_period = heading.begins - dt.timedelta(days=1), True
        elif heading.sureness == Sureness.UNSURE and (neighbour := previous or next(iter(sure), None)):
            direction = onwards if previous else -onwards
            limit = abs((sure[passed].date() - neighbour.date()).days) - 1 if previous and passed < len(sure) else NEAR
            moment = _complete(heading, neighbour, direction, order)
            is_score = heading.date.endswith(("/10", "/5")) and not re.search("[A-Za-z]", heading.date)
            is_vague = not (_is_whole(heading) or re.search(r"[a-z].* \d", heading.date, re.IGNORECASE) or in_period)
            days = (moment.date() - neighbour.date()).days * direction if moment else -1
            # "Friday: dentist" and "2nd: ring Mum" are parts of a list, and "Monday" may repeat the date above it.
            is_listed = is_vague and (bool(heading.words) or (days == 7 and heading.date.isalpha()))
            is_loose = is_score or (heading.words[:1].islower() and passed == len(sure))
            if 0 < days <= (min(limit, 7) if is_loose else limit) and not is_listed:
                heading.moment = moment
                previous = previous and moment


def _complete(heading: Heading, neighbour: dt.datetime, direction: int, order: DateOrder | None) -> dt.datetime | None:
    """The date nearest its neighbour that agrees with all that the heading gives."""
    if _is_whole(heading):
        if re.fullmatch(r"\d+\.\d+", heading.date):
            return None  # more often an amount or a time
        readings = [parse_date(heading.date, order or "day-first"), parse_date(heading.date, order or "month-first")]
        moments = [
            moment if has_year else nearest_year(moment, neighbour, direction)
            for moment, has_year in filter(None, readings)
        ]
        return min(moments, key=lambda moment: abs(moment - neighbour), default=None)
    day, weekday = re.search(r"\d+", heading.date), weekday_of(heading.date)
    for step in range(1, 32 if 1 < neighbour.year < 9999 else 0):
        moment = neighbour + dt.timedelta(days=step * direction)
        if (not day or int(day[0]) == moment.day) and weekday in (None, moment.weekday()):
            return moment
    return None
