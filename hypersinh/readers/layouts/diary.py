"""Typed diaries and thought records, daily notes as from Obsidian, and the text exports of Day One and jrnl."""

import datetime as dt
import re
from collections.abc import Sequence
from pathlib import Path

from hypersinh.readers.content import Aside, Content, Doubt, Line, tidy
from hypersinh.readers.dates import (
    MONTH,
    TIME_OF_DAY,
    WEEKDAY,
    WrittenDate,
    find_date,
    is_date,
    looks_like_date,
    sequence_doubts,
)
from hypersinh.readers.layouts.dating import year_in
from hypersinh.readers.layouts.headings import Heading, Sureness, find_headings
from hypersinh.readers.layouts.turns import is_own_words
from hypersinh.readers.parsed import Item, Parsed, ReadOptions

_FRONT_MATTER_DATE = re.compile(r"(?i)(date|day|created(?:[ _]?at|[ _]date)?): ?['\"\[]*(\d[^'\"\]]*|[A-Z][^'\"\]]*)")
_DETAIL = re.compile(
    r"(?i)(?:weather|location|tags?|starred|photos?|journal|created|modified|time ?zone):+ .*|[-=_*]{3,}"
)
_WHEN = re.compile(rf"(?i)[(*_]{{0,3}}(?:time: )?(?:{WEEKDAY},? ?)?(?:{TIME_OF_DAY})?[)*_]{{0,3}}")
_DIVIDER = re.compile(rf"(?i)\W*(?:{MONTH}|{WEEKDAY}|date)\W*")
_WIKI_LINK = re.compile(r"\[\[([^\[\]|]{1,200})(?:\|([^\[\]]{0,200}))?\]\]")
_PICTURE = re.compile(r"!\[[^\[\]]{0,200}\]\([^()\s]{0,400}\)|!\[\[[^\[\]]{1,200}\]\]")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_OF_A_SESSION = re.compile(r"(?i)session|transcript|recording|meeting|interview|audio|call\b|chat|zoom|GMT\d")


def read(content: Content, options: ReadOptions) -> Parsed | None:
    parsed = Parsed("journal")
    lines, own_date = _without_front_matter(content.lines, parsed, options)
    lines = [_without_navigation(line, parsed) for line in lines]
    year = year_in(*(line.text for line in lines[:5] if len(line.text) < 60), content.name)
    headings, doubted, parsed.dates = find_headings(lines, options.date_order, own_date.year if own_date else year)
    named = find_date(Path(content.name).stem, options.date_order)
    top = [line for line in lines if line.text and (not headings or line.number < headings[0].line.number)]
    is_dated = any(heading.moment for heading in headings)
    is_daily_note = is_date(Path(content.name).stem) and any(is_own_words(line.text) for line in top)
    if is_daily_note or (not is_dated and (options.kind == "journal" or not _OF_A_SESSION.search(content.name))):
        own_date = own_date or named
    if not (is_dated or own_date):
        return None

    if own_date and top:
        entry = Item([], top[0].place, top[0].number, date=dt.datetime.combine(own_date, dt.time()))
        _add_entry(entry, top, parsed)
    else:
        for line in top:
            parsed.put_aside(line, "Above the first date")
        if own := [line for line in top if is_own_words(line.text) or len(line.text.split()) > 12 or ". " in line.text]:
            parsed.doubts.append(Doubt(own[0].place, "has writing above the first date, so it was set aside."))
    ends = [heading.line.number for heading in headings[1:]] + [len(lines)]
    for heading, end in zip(headings, ends, strict=False):
        _read_section(heading, [line for line in lines[heading.line.number + 1 : end] if line.text], parsed)

    parsed.doubts += parsed.dates.doubts
    parsed.doubts += sequence_doubts(
        [WrittenDate(heading.date, heading.line.place) for heading in headings],
        [heading.moment for heading in headings],
    )
    message = "starts with a date that does not fit between those around it, so it was kept in the entry above."
    parsed.doubts += [Doubt(heading.line.place, message) for heading in doubted]
    parsed.evidence = 1.5 + len(parsed.items)
    return parsed


def plain_markdown(text: str, place: str, parsed: Parsed) -> str:
    """The words as they show on the screen. Links to pictures are set aside."""
    parsed.set_aside += [Aside(picture, "A picture", place) for picture in _PICTURE.findall(text)]
    text = _WIKI_LINK.sub(lambda link: link[2] or link[1], _PICTURE.sub("", text))
    return _ESCAPE.sub(r"\1", re.sub(r"(?m)^#{1,6} ", "", text)).strip()


def _read_section(heading: Heading, body: Sequence[Line], parsed: Parsed) -> None:
    line = heading.line
    if heading.moment:
        if not re.search(r"\d", heading.date):
            message = f"names only a weekday. It was read as {heading.moment.day} {heading.moment:%B}."
            parsed.doubts.append(Doubt(line.place, message))
        first = [line._replace(text=heading.words, raw=heading.words)] if heading.words else []
        if not _add_entry(Item([], line.place, line.number, date=heading.moment), [*first, *body], parsed):
            parsed.put_aside(line, "A date with no entry")
    elif body or heading.sureness != Sureness.UNREADABLE:
        text = "\n".join(each.text for each in (line, *body))
        parsed.set_aside.append(Aside(text, "An entry with no date that can be read", line.place))
        parsed.doubts.append(Doubt(line.place, "looks like a date but cannot be read, so its entry was set aside."))
    else:
        parsed.put_aside(line, "A heading")


def _add_entry(entry: Item, lines: Sequence[Line], parsed: Parsed) -> bool:
    for line in lines:
        is_detail = not entry.lines and (_DETAIL.fullmatch(line.text) or _WHEN.fullmatch(line.text))
        is_divider = line is lines[-1] and entry.lines and _DIVIDER.fullmatch(line.text) and line.text[-1] != "."
        if is_detail or is_divider or re.fullmatch(r"[-=_* ]{3,}", line.text):
            parsed.put_aside(line, "A detail of an entry" if is_detail else "A heading")
        elif words := plain_markdown(_in_cells(line), line.place, parsed):
            entry.lines.append(words)
    if entry.lines:
        parsed.items.append(entry)
    return bool(entry.lines)


def _in_cells(line: Line) -> str:
    """The cells of a table's row stay apart, so that a prompt does not run into its answer."""
    return "\n".join(filter(None, map(tidy, line.raw.split("\t")))) if "\t" in line.raw else line.text


def _without_front_matter(
    lines: Sequence[Line], parsed: Parsed, options: ReadOptions
) -> tuple[list[Line], dt.date | None]:
    """The lines with any block of details between two `---` emptied, and the date that it gives."""
    texts = [line.text for line in lines[:100]]
    first = next((at for at, text in enumerate(texts) if text), 0)
    if texts[first : first + 1] != ["---"] or "---" not in texts[first + 1 :]:
        return list(lines), None
    end = texts.index("---", first + 1)
    if not re.match(r"[\w -]+:", texts[first + 1]):
        return list(lines), None
    for line in lines[first + 1 : end]:
        parsed.put_aside(line, "A detail of an entry")
    written = sorted(filter(None, map(_FRONT_MATTER_DATE.match, texts[:end])), key=lambda key: key[1].lower() != "date")
    date = next(filter(None, (find_date(match[2], options.date_order) for match in written)), None)
    return [line._replace(text="") if line.number <= end else line for line in lines], date


def _without_navigation(line: Line, parsed: Parsed) -> Line:
    """A daily note may link to the days before and after it. Of such a line, only the note's own date is left."""
    links = _WIKI_LINK.findall(line.text) if "[[" in line.text else []
    dated = [(target, alias) for target, alias in links if looks_like_date(target.rpartition("/")[2])]
    rest = re.sub(r"(?i)yesterday|tomorrow|previous|next|prev", "", _WIKI_LINK.sub("", line.text))
    if not dated or re.search(r"\w", rest) or (len(links) == 1 and not links[0][1] and not rest.strip("#* ")):
        return line
    parsed.put_aside(line, "Links to other days")
    plain = [target for target, alias in dated if not alias]
    return line._replace(text=plain[len(plain) // 2] if len(dated) == 3 and len(plain) % 2 else "")
