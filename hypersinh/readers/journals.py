"""Reads journals: tables with a date column, or text under dated headings."""

import re
from collections.abc import Iterator

from hypersinh.errors import InputError, UnsupportedFormatError
from hypersinh.readers.dates import WrittenDate
from hypersinh.readers.documents import PROSE, TABLES, Document, is_title

DATE_COLUMNS = ("full date", "date", "entry date", "datetime", "timestamp", "creationdate", "created", "day", "when")

_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_HEADING = re.compile(
    rf"""[\#*_=\[\- ]{{0,12}} (?:date:[* ]{{0,4}} | (?:day|entry)\ \d{{1,4}}\ ?[:,(–—-]\ ?)?
    (?P<date>
        (?:{_WEEKDAY},?\ (?:the\ )?)?
        (?: (?P<numeric> \d{{4}}[./-]\d{{1,2}}[./-]\d{{1,2}} | \d{{1,2}}[./-]\d{{1,2}}[./-](?:\d{{4}}|\d\d) )
          | (?: {_DAY}\.?[ -](?:of\ )?{_MONTH} | {_MONTH}\ {_DAY} ) (?P<year> ,?[ -]\d{{4}} | -\d\d )?
          | (?<=[a-z,]\ )\d{{1,2}}/\d{{1,2}} )
        (?: (?:,?\ (?:at\ )?|T) \d{{1,2}} (?: :\d\d(?::\d\d)?(?:\ ?[ap]m)? | \ ?[ap]m ) )?
    )
    (?!\w) (?:,?\ \(?{_WEEKDAY}\)?(?=\W*$))? [*_=\])]*
    (?: [\#*_=.\- ]*$ | \ ?[:|–—-][*_]* | (?(numeric)[.,]?\ |(?(year)[.,]\ |(?!))) )""",
    re.IGNORECASE | re.VERBOSE,
)

Dated = tuple[WrittenDate, str]


def read_entries(document: Document) -> list[Dated]:
    """Each entry's date, as written, and its text. A date with nothing written for it is passed over."""
    if document.suffix not in TABLES + PROSE:
        raise UnsupportedFormatError(f"A journal must be one of {', '.join(TABLES + PROSE)}.", "file")
    entries = _from_table(document) if document.suffix in TABLES else _from_headings(document)
    return [(date, text.strip()) for date, text in entries if text.strip()]


def count_headings(document: Document) -> int:
    return sum(bool(_HEADING.match(_tidy(line))) for line in document.text.split("\n"))


def _tidy(line: str) -> str:
    return " ".join(line.split())


def _from_table(document: Document) -> Iterator[Dated]:
    table, text = document.table(DATE_COLUMNS)
    date = table.index(*DATE_COLUMNS)
    for line, cells in table.rows:
        yield WrittenDate(_tidy(cells[date]), document.place(line)), cells[text]


def _from_headings(document: Document) -> list[Dated]:
    preamble: list[str] = []
    entries: list[tuple[WrittenDate, list[str]]] = []
    for number, line in enumerate(map(_tidy, document.text.split("\n")), 1):
        if heading := _HEADING.match(line):
            entries.append((WrittenDate(heading["date"], document.place(number)), [line[heading.end() :]]))
        else:
            (entries[-1][1] if entries else preamble).append(line)
    if not entries:
        raise InputError("The file has no dated headings. Put a date, such as 14 March 2026, above each entry.", "file")
    if not is_title(" ".join(preamble)):
        raise InputError(
            f"{entries[0][0].place} has the first date, but there is writing above it. Date that too.", "file"
        )
    return [(date, "\n".join(lines)) for date, lines in entries]
