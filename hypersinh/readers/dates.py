"""Reads a file's dates together, since one date often settles how to read another."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from dateutil import parser

from hypersinh.errors import InputError
from hypersinh.readers.content import Doubt

DateOrder = Literal["day-first", "month-first"]

LONGEST_DATE = 80
LONG_GAP = 180  # days

WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|ensday|r|rs|rsday|urday)?\b\.?"
MONTH = (  # with the usual slips
    r"(?:jan(?:[aur]{2,5}y)?|feb(?:[aeur]{2,5}y)?|mar(?:ch)?|apr(?:ill?)?|may|june?|july?|au?g(?:ust)?"
    r"|sep(?:t|t?ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
DAY = r"\d{1,2}(?:st|nd|rd|th)?(?![\da-z]|:\d)"
TIME_OF_DAY = (
    r"(?:\d{1,2}(?:[:.]\d\d(?::\d\d(?:\.\d+)?)?(?:\ ?[ap]\.?\ ?m\b\.?)?|\ ?[ap]\.?m\b\.?)"
    r"(?:\ ?(?:Z|(?:GMT|UTC)(?:[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d:?\d\d|(?-i:[A-Z]{1,3}[SDE]T))(?!\w))?)"
)
NUMERIC_DATE = r"(?:\d{4}[./-]\ ?\d{1,2}[./-]\ ?\d{1,2}|\d{1,2}\ ?[./-]\ ?\d{1,2}\ ?[./-]\ ?(?:\d{4}|\d\d))(?![\d/])"
_YEAR = r"(?:,?[\ /-]?(?:19|20)\d\d|,?[\ /-]['’]?\d\d(?=$|\ ?[,(–—|*\]-]|[:.](?!\d)|\ \d|\ at\ ))(?!\d)"
DATE = rf"""(?:{WEEKDAY}(?:,|\ [–—-])?\ (?:the\ )?)?
    (?: {NUMERIC_DATE} | \d{{4}}[\ -]{MONTH}[\ -]{DAY}
      | (?: \d{{1,2}}(?:st|nd|rd|th)?\.?[\ /-]?(?:of\ )?{MONTH} | {MONTH}[\ -](?:the\ )?{DAY} ) (?:{_YEAR})? )
    (?: (?:,?\ (?:at\ |@\ ?|[–—|-]\ )?|T) {TIME_OF_DAY} )?"""
"""A verbose pattern for a date that has a day and a month, with any weekday and time."""

_FLAGS = re.IGNORECASE | re.VERBOSE
_A_DATE = re.compile(rf"(?<![\da-z]){DATE}|(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)", _FLAGS)
_SHORT_DATE = re.compile(rf"(?:{WEEKDAY},?\ )?\d{{1,2}}/\d{{1,2}}", _FLAGS)
_WEEKDAY, _MONTH = re.compile(rf"\b{WEEKDAY}", _FLAGS), re.compile(rf"(?<![a-z]){MONTH}", _FLAGS)
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})(?: ?[./-] ?| )(\d{1,2})(?![\d:])")
_DOTTED_TIME = re.compile(r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?(?= ?[ap]\.? ?m|$)", re.IGNORECASE)
# A part that a date leaves out is taken from the default, so two defaults reveal it. Both are leap years.
_DEFAULTS = dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 2)


class WrittenDate(NamedTuple):
    text: str
    place: str
    """Where it stands: "Line 4"."""


@dataclass
class Dates:
    moments: list[dt.datetime | None]
    """Local times as written, with None for one that cannot be read."""
    order: DateOrder | None = None
    """Set if any date has its day and month as numbers."""
    unsettled: str | None = None
    """The place of a date that could go either way, when nothing tells. The order is then a guess."""
    is_mixed: bool = False
    """Whether some dates put the day first, and some the month."""
    has_year: bool = True
    doubts: list[Doubt] = field(default_factory=list)

    def require_order(self) -> None:
        if self.unsettled:
            raise InputError(
                f"{self.unsettled} has an ambiguous date: the day or the month could come first, and no other date "
                "tells. Set date_order (--date-order) to day-first or month-first.",
                "date_order",
            )


def looks_like_date(text: str) -> bool:
    return len(text) <= LONGEST_DATE and bool(_A_DATE.match(text) or _SHORT_DATE.fullmatch(text))


def split_date(text: str) -> tuple[str, str]:
    """split_date("14 March, at work with Sam")  # ("14 March", "at work with Sam")"""
    match = _A_DATE.match(text)
    if not match or not re.search(r"[^\W\d_]{2}", text[match.end() :]) or parse_date(text, None):
        return text, ""
    return match[0], text[match.end() :].lstrip(" ,.:;–—-")


def is_date(text: str) -> bool:
    """Whether it is a date and nothing else."""
    return len(text) <= LONGEST_DATE and bool(_A_DATE.fullmatch(text.strip("#*_=-–—[]():,. ")))


def find_date(text: str, order: DateOrder | None) -> dt.date | None:
    """The first whole date in a title or a file's name, unless it could go either way."""
    for match in _A_DATE.finditer(re.sub(r"(?<=\d)_(?=\d\d?(?!\d))", "-", text[:300]).replace("_", " ")):
        dates = read_dates([WrittenDate(match[0], "The title")], order)
        if dates.moments[0] and dates.has_year and not dates.unsettled:
            return dates.moments[0].date()
    return None


def weekday_of(text: str) -> int | None:
    """From 0, for Monday."""
    match = _WEEKDAY.search(text)
    return "montuewedthufrisatsun".index(match[0][:3].lower()) // 3 if match else None


def read_dates(dates: Sequence[WrittenDate], order: DateOrder | None, year: int | None = None) -> Dates:
    """A date without a year follows on from its neighbour. If none has one, the first is in `year`."""
    read = _settle_order(dates, order)
    parsed = [parse_date(date.text, read.order) for date in dates]
    rows = [row for row, found in enumerate(parsed) if found]
    moments, with_year = [found[0] for found in parsed if found], [found[1] for found in parsed if found]
    if moments and not any(with_year):
        moments[0], with_year[0] = _first_year(moments[0], weekday_of(dates[rows[0]].text), year), True
        read.has_year = year is not None
    if moments:
        anchor, onwards = with_year.index(True), -1 if _is_newest_first(moments) else 1
        for positions, step in ((range(anchor + 1, len(moments)), 1), (range(anchor - 1, -1, -1), -1)):
            for at in positions:
                if not with_year[at]:
                    moments[at] = nearest_year(moments[at], moments[at - step], step * onwards)
    if not read.has_year:
        message = f"has a date with no year, and no other date gives one. It was taken to be in {moments[0].year}."
        read.doubts.append(Doubt(dates[rows[0]].place, message))
    read.moments = list(map(dict(zip(rows, moments, strict=True)).get, range(len(dates))))
    return read


def parse_date(text: str, order: DateOrder | None) -> tuple[dt.datetime, bool] | None:
    """The moment, and whether its year was written."""
    if len(text := text.strip()) > LONGEST_DATE:
        return None
    with suppress(ValueError):
        return dt.datetime.fromisoformat(text).replace(tzinfo=None), True
    if not text or text.isdigit():
        return None
    numbers = _numbers(text)
    day_first = bool(numbers and (numbers[0] > 12 or (order == "day-first" and numbers[1] <= 12)))
    plain = _MONTH.sub(lambda month: f" {month[0][:3].lower().replace('agu', 'aug')} ", _WEEKDAY.sub("", text))
    plain = re.sub(r"(?i)\bthe\b|[@|–—’]| - |(?<=[ap])\. ?(?=m)", lambda cut: " " * (cut[0][0] != "."), plain)
    plain = re.sub(r"(?<=[a-z] )[/-]|[/-](?= [a-z])", "", plain).strip(" ,")
    if _DAY_AND_MONTH.search(plain[:8]) or _YEAR_FIRST.match(plain) or _MONTH.search(plain):
        plain = _DOTTED_TIME.sub(lambda time: ":".join(time.groups("00")), plain)
    try:
        one = parser.parse(plain, default=_DEFAULTS[0], ignoretz=True, dayfirst=day_first)
        may_lack_a_part = one.year == 2000 or one.month == 1 or one.day == 1
        other = parser.parse(plain, default=_DEFAULTS[1], ignoretz=True, dayfirst=day_first) if may_lack_a_part else one
    except (ValueError, ArithmeticError):
        return None
    return (one, one.year == other.year) if (one.month, one.day) == (other.month, other.day) else None


def nearest_year(moment: dt.datetime, neighbour: dt.datetime, direction: int) -> dt.datetime:
    """The year for a date that has none. A long gap is likelier than an entry that is out of order."""

    def distance(candidate: dt.datetime) -> int:
        days = (candidate.date() - neighbour.date()).days * direction
        return max(days, -3 * days)

    return min(_in_years(moment, range(neighbour.year - 4, neighbour.year + 5)), key=distance)


def sequence_doubts(dates: Sequence[WrittenDate], moments: Sequence[dt.datetime | None]) -> Iterator[Doubt]:
    """Dates that run against the rest, jump, or fall on another weekday than they say."""
    days = [(date, moment.date()) for date, moment in zip(dates, moments, strict=True) if moment]
    for date, day in days:
        if weekday_of(date.text) not in (None, day.weekday()):
            yield Doubt(date.place, f"was read as {_spelt(day)}, which is a {day:%A}, but it names another weekday.")
    steps = [(date, day, (day - before).days) for (_, before), (date, day) in pairwise(days) if day != before]
    onwards = 1 if 2 * sum(step > 0 for *_, step in steps) >= len(steps) else -1
    usual = median(abs(step) for *_, step in steps) if len(steps) > 2 else 1
    for date, day, step in steps:
        if step * onwards < 0:
            yield Doubt(date.place, f"is dated {_spelt(day)}, out of order with the date above it. Check both.")
        elif abs(step) > max(LONG_GAP, 10 * usual):
            yield Doubt(date.place, f"is dated {_spelt(day)}, {abs(step):,} days from the date above it. Check both.")


def _spelt(day: dt.date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _in_years(moment: dt.datetime, years: range) -> Iterator[dt.datetime]:
    for year in years:
        with suppress(ValueError):  # 29 February
            yield moment.replace(year=year)


def _first_year(moment: dt.datetime, weekday: int | None, year: int | None) -> dt.datetime:
    """The given year, or the latest in which the date is past and falls on its weekday."""
    now = dt.datetime.now()
    latest = year or now.year
    past = [day for day in _in_years(moment, range(latest, latest - 12, -1)) if year or day.date() <= now.date()]
    return next((day for day in past if year or weekday in (None, day.weekday())), past[0])


def _is_newest_first(moments: Sequence[dt.datetime]) -> bool:
    days = [(moment.month, moment.day) for moment in moments]
    return sum((later < earlier) - (later > earlier) for earlier, later in pairwise(days)) > 1


def _numbers(text: str) -> tuple[int, int] | None:
    """The two numbers that could each be the day, in a date such as 03/04/2026."""
    if len(text) > LONGEST_DATE or _YEAR_FIRST.match(text) or _MONTH.search(text):
        return None
    match = _DAY_AND_MONTH.search(text)
    return (int(match[1]), int(match[2])) if match else None


def _settle_order(dates: Sequence[WrittenDate], given: DateOrder | None) -> Dates:
    numbered = [(date, numbers) for date in dates if (numbers := _numbers(date.text))]
    either = [date for date, numbers in numbered if max(numbers) <= 12 and len(set(numbers)) > 1]
    telling: dict[DateOrder, list[WrittenDate]] = {
        "day-first": [date for date, (first, second) in numbered if 31 >= first > 12 >= second],
        "month-first": [date for date, (first, second) in numbered if 31 >= second > 12 >= first],
    }
    order, other = sorted(telling, key=lambda order: (len(telling[order]), order == given), reverse=True)
    if not numbered:
        return Dates([])
    if telling[other]:
        message = "has its day and month the other way round from other dates. Check it."
        return Dates([], given or order, is_mixed=True, doubts=[Doubt(date.place, message) for date in telling[other]])
    if not either or len(telling[order]) > 1:
        return Dates([], order if telling[order] else None)
    if not telling[order]:
        fitting = [order for order in telling if all(_falls_on_its_weekday(date.text, order) for date in either)]
        if given or len(fitting) == 1:
            return Dates([], given or fitting[0])
        return Dates([], min(telling, key=lambda order: _span(either, order)), unsettled=either[0].place)
    # One date decides. If the rest would lie much closer together the other way, it may be a slip.
    if 4 * _span(either, other) < _span(either, order) and len(either) > 1:
        message = f"is the only date that shows the order to be {order}, and the rest fit {other} better. Check them."
        return Dates([], given or order, doubts=[Doubt(telling[order][0].place, message)])
    return Dates([], order)


def _falls_on_its_weekday(text: str, order: DateOrder) -> bool:
    parsed = None if weekday_of(text) is None else parse_date(text, order)
    return not parsed or not parsed[1] or parsed[0].weekday() == weekday_of(text)


def _span(dates: Sequence[WrittenDate], order: DateOrder) -> int:
    """The days travelled from each date to the next."""
    moments = [parsed[0] for date in dates[:400] if (parsed := parse_date(date.text, order))]
    return sum(abs((later - earlier).days) for earlier, later in pairwise(moments))
