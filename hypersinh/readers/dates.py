"""Reads a journal's dates together, since one date often settles how to read another."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Literal, NamedTuple

from dateutil import parser

from hypersinh.errors import InputError

DateOrder = Literal["day-first", "month-first"]

LONGEST_DATE = 80
# A part that a date leaves out is taken from the default, so two defaults reveal it. Both are leap years.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})(?: ?[./-] ?| )(\d{1,2})(?![\d:])")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


class WrittenDate(NamedTuple):
    text: str
    place: str
    """Where it stands, for errors: "Line 4"."""
    field: str = "file"


class _Words(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "the", "tues", "weds", "thur", "thurs"]  # noqa: RUF012


_PARSER = parser.parser(_Words())


def read_dates(dates: Sequence[WrittenDate], order: DateOrder | None) -> list[datetime]:
    """Local times, as written. A date without a year follows on from its neighbour."""
    for date in dates:
        if len(date.text) > LONGEST_DATE:
            raise _unreadable(date)
    day_first = _is_day_first(dates, order)
    parsed = [_parse(date, day_first) for date in dates]
    moments, yearless = [moment for moment, _ in parsed], [not has_year for _, has_year in parsed]
    if all(yearless):
        raise InputError(f"{dates[0].place} has a date with no year. Add the year to the first date.", dates[0].field)
    anchor, onwards = yearless.index(False), -1 if _is_newest_first(moments) else 1
    for rows, step in ((range(anchor + 1, len(dates)), 1), (range(anchor - 1, -1, -1), -1)):
        for row in filter(yearless.__getitem__, rows):
            moments[row] = _likeliest_year(dates[row], moments[row], moments[row - step], step * onwards)
    return moments


def _is_newest_first(moments: Sequence[datetime]) -> bool:
    days = [(moment.month, moment.day) for moment in moments]
    return sum((later < earlier) - (later > earlier) for earlier, later in pairwise(days)) > 1


def _numbers(date: WrittenDate) -> tuple[int, int] | None:
    """The two numbers that could each be the day, in a date such as 03/04/2026."""
    if _YEAR_FIRST.match(date.text) or _MONTH_NAME.search(date.text):
        return None
    match = _DAY_AND_MONTH.search(date.text)
    return (int(match[1]), int(match[2])) if match else None


def _is_day_first(dates: Sequence[WrittenDate], order: DateOrder | None) -> bool:
    numbered = [(date, numbers) for date in dates if (numbers := _numbers(date))]
    day_first = next((date for date, (first, second) in numbered if first > 12 >= second), None)
    month_first = next((date for date, (first, second) in numbered if second > 12 >= first), None)
    doubtful = next((date for date, numbers in numbered if max(numbers) <= 12 and len(set(numbers)) > 1), None)
    if day_first and month_first:
        raise InputError(
            f"{day_first.place} puts the day first, and {month_first.place.lower()} the month. "
            "Write all dates one way, such as 2026-03-14.",
            day_first.field,
        )
    if doubtful and not (day_first or month_first or order):
        raise InputError(
            f"{doubtful.place} has an ambiguous date: the day or the month could come first, and no other date tells. "
            "Set date_order (--date-order) to day-first or month-first.",
            "date_order",
        )
    return bool(day_first) or (not month_first and order == "day-first")


def _parse(date: WrittenDate, day_first: bool) -> tuple[datetime, bool]:
    """The moment, and whether its year was written."""
    with suppress(ValueError):
        return datetime.fromisoformat(date.text.strip()).replace(tzinfo=None), True
    if date.text.strip().isdigit():
        raise InputError(f"{date.place} has a number for a date. Format it as a date, like 2026-03-14.", date.field)
    day_first = day_first and _numbers(date) is not None
    try:
        one, other = (_PARSER.parse(date.text, default, ignoretz=True, dayfirst=day_first) for default in _DEFAULTS)
    except (ValueError, ArithmeticError):
        raise _unreadable(date) from None
    if (one.month, one.day) != (other.month, other.day):
        raise _unreadable(date)
    return one, one.year == other.year


def _likeliest_year(date: WrittenDate, moment: datetime, neighbour: datetime, direction: int) -> datetime:
    """A long gap is likelier than an entry that is out of order."""

    def distance(candidate: datetime) -> int:
        days = (candidate - neighbour).days * direction
        return max(days, -3 * days)

    candidates = []
    for year in range(neighbour.year - 1, neighbour.year + 2):
        with suppress(ValueError):  # 29 February
            candidates.append(moment.replace(year=year))
    if not candidates:
        raise _unreadable(date)
    return min(candidates, key=distance)


def _unreadable(date: WrittenDate) -> InputError:
    return InputError(f"{date.place} has no date that can be read. Write it like 2026-03-14.", date.field)
