"""Gives entries and messages the dates that were written on them."""

import datetime as dt
import re

from hypersinh.readers.columns import is_stamp
from hypersinh.readers.content import Aside, Doubt
from hypersinh.readers.dates import Dates, WrittenDate, read_dates, sequence_doubts
from hypersinh.readers.parsed import Parsed, ReadOptions

_EXCEL_DAY_0 = dt.datetime(1899, 12, 30)


def date_messages(parsed: Parsed, options: ReadOptions) -> None:
    """Oldest first, with each message's start counted from the first."""
    dates = _read(parsed, options, None)
    if dates.unsettled and len({moment.date() for moment in dates.moments if moment}) > 1:
        message = f"has a date whose day or month could come first. The dates were read {dates.order}."
        parsed.doubts.append(Doubt(dates.unsettled, message))
    moments = [moment for moment in dates.moments if moment]
    if moments and moments == sorted(moments, reverse=True) and moments[0] > moments[-1]:
        parsed.items.reverse()
    has_times = any(moment.time() != dt.time() for moment in moments)
    origin = min(moments, default=None)
    for item in parsed.items:
        if item.date and origin and has_times:
            item.start = (item.date - origin).total_seconds()
        elif item.written_date and not item.date:
            parsed.doubts.append(Doubt(item.place, "has a date that cannot be read. Its words were kept."))
            parsed.set_aside.append(Aside(item.written_date, "A date that cannot be read", item.place))


def date_entries(parsed: Parsed, options: ReadOptions, year: int | None = None) -> None:
    """An entry whose date cannot be read is set aside."""
    dates = _read(parsed, options, year)
    parsed.doubts += sequence_doubts(_written(parsed), dates.moments)
    for item in parsed.items:
        if not item.date:
            text = "\n".join(filter(None, [item.written_date, item.text]))
            parsed.set_aside.append(Aside(text, "An entry with no date that can be read", item.place))
            parsed.doubts.append(Doubt(item.place, "has no date that can be read, so its words were set aside."))
    parsed.items = [item for item in parsed.items if item.date]


def year_in(*texts: str) -> int | None:
    """A year that a title or a file's name gives."""
    years = (re.search(r"(?<!\d)(?:19[5-9]|20[0-6])\d(?!\d)", text) for text in texts)
    return next((int(year[0]) for year in years if year), None)


def from_count(text: str, zone: dt.tzinfo = dt.UTC) -> dt.datetime | None:
    """A date stored as a number: seconds or their thousandths from 1970, or Excel's days from 1900."""
    if not re.fullmatch(r"\d{5}(?:\d{5,11})?(?:[.,]\d+)?", text) or not is_stamp(text, or_serial=True):
        return None
    number = float(text.replace(",", "."))
    if number < 10**5:
        return _EXCEL_DAY_0 + dt.timedelta(seconds=round(number * 86_400))
    while number > 10**10:
        number /= 1000
    return dt.datetime.fromtimestamp(number, zone).replace(tzinfo=None)


def _written(parsed: Parsed) -> list[WrittenDate]:
    return [WrittenDate(_usual_form(item.written_date), item.place) for item in parsed.items]


def _usual_form(text: str) -> str:
    if moment := from_count(text):
        return moment.isoformat()
    text = re.sub(r"^(\d\d?:\d\d\S*(?: [AaPp][Mm])?),? (\d.*)", r"\2 \1", text[:200].replace(", ", " "))
    text = re.sub(r"(?<=12[:.]\d\d) at night|(?<= [1-5][:.]\d\d) at night| in the morning", " am", text)
    text = re.sub(r" in the (?:afternoon|evening)| at night", " pm", text)
    return re.sub(r" (?:um|à) | \([^()]*\)$", " ", text)


def _read(parsed: Parsed, options: ReadOptions, year: int | None) -> Dates:
    parsed.dates = read_dates(_written(parsed), options.date_order, year)
    parsed.doubts += parsed.dates.doubts
    for item, moment in zip(parsed.items, parsed.dates.moments, strict=True):
        item.date = moment
    return parsed.dates
