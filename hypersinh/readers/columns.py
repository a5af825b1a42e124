"""Finds a table's header, and which columns hold the speakers, dates, times and words."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from hypersinh.readers.clocks import is_number, is_time
from hypersinh.readers.content import DITTO, Row, tidy
from hypersinh.readers.dates import looks_like_date
from hypersinh.readers.names import is_field, is_name, is_role

HEADER_WITHIN = 30  # rows
SENTENCE = 4  # words
WHOLE_ANSWERS = ("Response", "Open-Ended Response")  # in SurveyMonkey's second header row

# Patterns for `column_key`s, the likeliest first.
_SPEAKER = (
    r"speaker(?: (?:display )?name)?|interlocutor|spoken by",
    r"(?:sender|author|from|user)(?: profile)? (?:display |real )?name|(?:display|full|first|your|contact) name",
    r"sender|author|from|participant(?: name)?|user|contact|(?:sent|written|posted|said) by",
    r"(?:client|patient|student|pupil|employee|caller|respondent|person|member)(?: name)?|role|who|name|username"
    r"|what(?: is|['’]s) your name|who(?: is speaking| said it| spoke)",
    r"(?:speaker|sender|author|from|participant|user|client|patient|student) (?:id|label|tag|number|code)|channel",
    r"(?:sender |your )?e ?mail(?: address)?",
)
_DATE = (
    r"full date",
    r"date|entry date|date journal|journal date|date ?time|date (?:and |& )?time|date of entry|datum|fecha",
    r"timestamp(?: ms)?|ts|creation date|created(?: at| on| time| timestamp usec)?|date created|(?:date )?sent(?: at)?",
    r"recorded date|start date|submitted(?: at| on)?|submission (?:date|time)|received|day|when|(?:start )?time",
)
_START = (
    r"(?:start|begin)(?: time| timecode)?(?: ms| s| sec| seconds)?|starttime|start offset",
    r"time ?stamps?(?: from| ms)?|time ?span|time ?code|time|offset|offsets? from|in|from",
)
_END = (
    r"(?:end|stop)(?: time| timecode)?(?: ms| s| sec| seconds)?|endtime|end offset|timestamps to",
    r"offsets? to|out|to",
)
_TEXT = (
    r"text|entry|utterance|spoken text|content|message|transcript(?:ion)?|body|dialogue|speech|sentence|words?",
    r"(?:\w+ )?(?:text|entry|content|message|body)|text content|journal|diary|what was said|raw sentence",
    r"notes?|comments?|response|answer|description|details|reflections?|feedback",
    r"(?:note |entry )?title|subject|what happened|situation|triggers?|(?:\w+ )?thoughts?|feelings?|emotions?"
    r"|behaviou?rs?|outcome|evidence(?: \w+)?",
)
_DETAIL = re.compile(
    r"(?:.* )?(?:id|uuid|url|link|path|language|time ?zone|status|type|version|device|model|agent|address|tags?"
    r"|name|weekday|activities|weather|location|photos?|modified|edited|updated|birth|dob|labels?|category|categories)"
    r"|(?:weather|location|creation device|user activity|photos|recipient) .*|day of (?:the )?week|rich text|filename"
)
_NOT_A_DATE = re.compile(r"birth|dob|modified|edited|updated")
_KNOWN = re.compile("|".join((*_SPEAKER, *_DATE, *_START, *_END, *_TEXT, "mood", "id")))
_FULL_NAME = re.compile(
    r"(?!(?:Very|Not|Quite|Fairly|Really|Strongly|Somewhat|A|At|The) )[A-Z][\w.'’-]+(?: [A-Z][\w'’-]+){1,2}"
)
_EPOCH = re.compile(r"1\d{9}(?:\d{3}){0,2}(?:\.\d+)?")
_SERIAL = re.compile(r"[3-5]\d{4}(?:[.,]\d+)?")
_WORD = re.compile(r"(?<!\S)\W{0,3}[^\W\d_][^\s\d_]*(?!\S)")


@dataclass
class Columns:
    """Positions in a row."""

    text: list[int] = field(default_factory=list)
    """All that hold someone's words, the likeliest first."""
    speaker: int | None = None
    date: int | None = None
    start: int | None = None
    end: int | None = None
    chosen: bool = False
    """Whether the user named the columns of words."""

    def others(self) -> tuple[int | None, ...]:
        return self.speaker, self.date, self.start, self.end


def column_key(name: str) -> str:
    """column_key("spokenText (raw)")  # "spoken text" """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_./-]", " ", re.sub(r"\([^()]*\)", "", name[:200]))
    return tidy(spaced).strip("\"'*:?# ").casefold()


def count_known(cells: Sequence[str]) -> int:
    """How many of these cells are the usual names of columns."""
    return sum(bool(_KNOWN.fullmatch(column_key(cell))) and not is_role_cell(cell) for cell in cells[:200] if cell)


def is_speech(name: str) -> bool:
    """Whether a column's name says that it holds what was said, and not notes on it."""
    return any(re.fullmatch(pattern, column_key(name)) for pattern in _TEXT[:2])


def is_role_cell(cell: str) -> bool:
    return is_role(tidy(cell[:80])) and column_key(cell) not in ("speaker", "participant", "respondent")


def count_words(text: str) -> int:
    """Numbers, times and codes are no words."""
    return len(_WORD.findall(text))


def is_stamp(text: str, *, or_serial: bool = False) -> bool:
    """Whether a cell holds a date, written out or as a count from 1970 or, in Excel's way, from 1900."""
    return looks_like_date(text) or bool(_EPOCH.fullmatch(text) or (or_serial and _SERIAL.fullmatch(text)))


def find_header(rows: Sequence[Row]) -> int | None:
    """Which of a table's first rows names its columns."""
    head = [[tidy(cell) for cell in row.cells] for row in rows[:HEADER_WITHIN]]
    widths = [sum(map(bool, cells)) for cells in head]
    named = [at for at, cells in enumerate(head) if not any(map(_is_value, cells))]
    firsts = Counter(cells[0] for cells in head if cells)
    for needed in (2, 1):
        for at in named:
            is_label = needed == 1 and firsts[head[at][0]] > 1 and head[at][0] and head.count(head[at]) == 1
            if count_known(head[at]) >= needed and not is_label and 2 * widths[at] > max(widths[at:]) - needed + 1:
                return at
    for at in named:
        below = head[at + 1 : at + 4]
        if widths[at] > 1 and widths[at] >= max(widths[at:]) - 1 and not any(map(_is_row_of_values, head[:at])):
            has_values = bool(below) and all(map(_is_row_of_values, below))
            if has_values or all(is_role_cell(cell) for cell in head[at] if cell):
                return at
    return None


def further_headers(header: Sequence[str], below: Sequence[Row]) -> int:
    """How many more rows belong to the header. Qualtrics adds the questions, and then their codes."""
    if _names_options(below):
        return 1
    if any('{"ImportId"' in cell for row in below[1:2] for cell in row.cells):
        return 2
    pairs = zip(header, below[0].cells, strict=False) if below else ()
    return int(any(column_key(name) == column_key(cell) == "start date" for name, cell in pairs))


def with_options(header: list[str], below: Sequence[Row]) -> list[str]:
    """SurveyMonkey names a question once, and its options in a second row. Each becomes `Question [Option]`."""
    if not _names_options(below):
        return header
    names, question = [], ""
    for name, option in zip_longest(header, below[0].cells[: len(header)], fillvalue=""):
        question = name or question
        if option.startswith("Other ("):  # what people typed, and not a tick
            names.append(f"{question} {option}")
        else:
            names.append(name if option in ("", *WHOLE_ANSWERS) else f"{question} [{option}]")
    return names


def find_columns(names: Sequence[str], rows: Sequence[Row], taken: Sequence[int] = ()) -> Columns:
    """By their names where those are the usual ones, and otherwise by what they hold."""
    keys = list(map(column_key, names))
    values: list[list[str]] = [[] for _ in names]
    for row in rows:
        for cells, cell in zip(values, row.cells, strict=False):
            if cell and (cell := tidy(cell[:400])) not in ("", DITTO):
                cells.append(cell)
    free = [at for at in range(len(names)) if values[at] and at not in taken]

    def named(patterns: Sequence[str]) -> list[int]:
        return list(dict.fromkeys(at for pattern in patterns for at in free if re.fullmatch(pattern, keys[at])))

    def take(candidates: Sequence[int], test: Callable[[str], object], share: float = 0.5) -> int | None:
        for at in candidates:
            sample = values[at][:: 1 + len(values[at]) // 200]
            if sum(bool(test(cell)) for cell in sample) >= share * len(sample):
                free.remove(at)
                return at
        return None

    found = Columns()
    found.date = take([at for at in named(_DATE) if "date" in keys[at]], lambda cell: is_stamp(cell, or_serial=True))
    if found.date is None:
        found.date = take(named(_DATE), is_stamp)
    if found.date is None:
        dated = [at for at in free if not _NOT_A_DATE.search(keys[at])]
        found.date = take([at for at in dated if re.search(r"\b(?:date|when)\b", keys[at])], looks_like_date)
    if found.date is None:
        found.date = take(dated, lambda cell: looks_like_date(cell) and len(cell) > 5 and count_words(cell) < 6, 0.6)
    if found.date is None and not named(_SPEAKER):
        found.date = take(named(["date"]), is_stamp, 0)
    found.start = take(named(_START), lambda cell: is_time(cell) or is_number(cell))
    if found.start is None and found.date is None:
        found.start = take([at for at in free if keys[at] != "duration"], is_time, 0.8)
    if found.start is not None:
        unnamed = [at for at in free if not keys[at] and at == found.start + 1]
        found.end = take(named(_END) + unnamed, lambda cell: is_time(cell) or is_number(cell))

    is_thought_record = any("thought" in key for key in keys)
    people = [at for at in named(_SPEAKER) if not (is_thought_record and keys[at] == "who")]
    people = [at for at in people if keys[at] != "name" or not _are_titles(values[at], found.date is not None)]
    people.sort(key=lambda at: len(set(values[at])) == 1)
    found.speaker = take(people, lambda cell: is_name(cell) or (len(cell.split()) < 6 and cell[-1] not in "?!"))
    if found.speaker is None and len(free) > 1:
        found.speaker = take(free, is_role, 0.4)
    if found.speaker is None and len(free) > 1 and (found.date is None or not any(keys)):
        repeating = [at for at in free if _take_turns(values[at]) and not _DETAIL.fullmatch(keys[at])]
        found.speaker = take(
            [at for at in repeating if not is_field(keys[at]) and at not in named(_TEXT)],
            lambda cell: (
                is_name(cell) and cell[-1] not in ".?!" and not _is_value(cell) and (found.date is None or " " in cell)
            ),
            0.8,
        )
    if found.speaker is None and len(free) > 1:
        unknown = [at for at in free if not (is_field(keys[at]) or _DETAIL.fullmatch(keys[at]) or at in named(_TEXT))]
        found.speaker = take(unknown, _FULL_NAME.fullmatch, 0.9)

    most_words = {at: max(map(count_words, values[at])) for at in free}
    found.text = [at for at in named(_TEXT) if most_words[at] and keys[at] != "rich text"]
    others = [at for at in free if at not in found.text and not _is_detail(keys[at], values[at])]
    others.sort(key=lambda at: -sum(map(len, values[at])))
    found.text += [at for at in others if _are_words(values[at], most_words[at], keys[at])]
    found.text = found.text or [at for at in others[:1] if most_words[at]] or named(_TEXT)[:1]
    return found


def _names_options(below: Sequence[Row]) -> bool:
    cells = below[0].cells if below else []
    return len(cells) > 2 and not any(cells[:2]) and any(cell in WHOLE_ANSWERS for cell in cells)


def _is_detail(key: str, cells: Sequence[str]) -> bool:
    """Whether a column holds tags, places or the like. One with sentences does not, whatever it is called."""
    has_sentences = any(cell[-1] in ".?!" and count_words(cell) > SENTENCE for cell in cells)
    return key != "name" and bool(_DETAIL.fullmatch(key)) and not has_sentences


def _is_value(cell: str) -> bool:
    return bool(cell) and (is_time(cell) or is_number(cell) or is_stamp(cell))


def _is_row_of_values(cells: Sequence[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(map(_is_value, cells))


def _are_titles(cells: Sequence[str], is_dated: bool) -> bool:
    """Notion keeps an entry's title under "Name"."""
    return is_dated and len(set(cells)) == len(cells) and 2 * sum(map(is_name, cells)) < len(cells)


def _take_turns(cells: Sequence[str]) -> bool:
    return 1 < len(set(cells)) <= max(2, min(12, len(cells) // 2))


def _are_words(cells: Sequence[str], most_words: int, key: str) -> bool:
    """Whether someone wrote these, and did not pick them from a list."""
    if most_words >= SENTENCE:
        return len(cells) < 4 or len(set(cells)) > 1
    return most_words > 1 and key != "mood" and 2 * len(set(cells)) > len(cells)
