"""A note's contents, in the form that both the HTML and the Word writer take, and how much of a page they fill."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from hypersinh.case.results import Session
from hypersinh.report import wording
from hypersinh.timeline.excerpts import Excerpt, Exchange, Words
from hypersinh.timeline.readings import fullness, is_filler

# In points. They hold for A4 and for Letter, and for DejaVu, the widest typeface that may stand in for ours.
PAGE_HEIGHT = 705
USUAL_PAGE_HEIGHT = 800  # what A4 holds in our own, narrower typefaces
LINE, LINE_GAP, GROUP_GAP, HEADING, TITLE, FOOT = 13, 2, 5, 27, 42, 34
LINE_CHARACTERS, WIDE_LINE_CHARACTERS, LABEL_CHARACTERS = 81, 100, 16
ELLIPSIS = Words(text="…")

Look = Literal["", "plain", "possible", "unread"]


class Origin(NamedTuple):
    """One of a case's sessions, and its place among them."""

    number: int
    session: Session


class Line(NamedTuple):
    """A short label in the margin, then someone's words, then a remark of ours."""

    label: str = ""
    speaker: str = ""
    words: Sequence[Words] = ()
    remark: str = ""
    source: Excerpt | None = None
    origin: Origin | None = None
    is_named: bool = False
    """Whether the label is a name, such as a topic's, and not a time."""
    can_drop: bool = False
    opens: bool = False
    """Whether it begins a group, such as an exchange."""
    flag: int | None = None
    """The index of the flag that it opens."""
    aside: int | None = None
    """The position of the flagged, set-aside text that it opens."""


class Section(NamedTuple):
    heading: str
    lines: Sequence[Line]
    look: Look = ""
    own_words: bool = False
    """Whether the counsellor wrote it, so that it is not shown as a quotation."""


class Sheet(NamedTuple):
    title: str
    facts: str
    notices: Sequence[str]
    sections: Sequence[Section]
    foot: str


class Room(NamedTuple):
    """How much of each part is shown. Flagged sentences, and all that she added, are always whole."""

    topics: int
    steps: int
    quotation: int
    """Characters."""
    context: int
    """Characters of each turn around a flag."""
    is_brief: bool = False
    """Whether a possible flag stands without its response."""


ROOMS = (
    Room(topics=5, steps=6, quotation=300, context=400),
    Room(topics=5, steps=5, quotation=220, context=220),
    Room(topics=4, steps=4, quotation=145, context=145),
    Room(topics=3, steps=3, quotation=145, context=135),
    Room(topics=3, steps=3, quotation=70, context=65),
    Room(topics=3, steps=3, quotation=145, context=135, is_brief=True),
    Room(topics=2, steps=2, quotation=70, context=65, is_brief=True),
)


def fitted(write: Callable[[Room], Sheet]) -> Sheet:
    """The fullest version that fits one page. If flags alone overflow it, a second page may as well be readable."""
    for sheet in map(write, ROOMS):
        if height(sheet) <= PAGE_HEIGHT:
            return sheet
    return sheet if height(sheet) <= USUAL_PAGE_HEIGHT else write(ROOMS[2])


def height(sheet: Sheet) -> float:
    total = TITLE + FOOT + sum(LINE * _rows(notice, WIDE_LINE_CHARACTERS) + GROUP_GAP for notice in sheet.notices)
    total += LINE * (_rows(sheet.facts, WIDE_LINE_CHARACTERS) - 1)
    for section in sheet.sections:
        total += HEADING + GROUP_GAP * sum(line.opens for line in section.lines[1:])
        for line in section.lines:
            text = " ".join([line.speaker, *(words.text for words in line.words), line.remark])
            total += LINE_GAP + LINE * max(_rows(text, LINE_CHARACTERS), _rows(line.label, LABEL_CHARACTERS))
    return total


def quoted(source: Excerpt, limit: int | None, label: str | None = None, *, named: bool = True) -> Line:
    """With a label of its own, the time follows the words."""
    when = wording.when(source)
    words = clipped(source.words, limit) if limit else source.words
    speaker = (source.speaker or "") * named
    return Line(label or when, speaker, words, when if label else "", source, is_named=bool(label), can_drop=True)


def exchange_lines(flag: Exchange, limit: int) -> list[Line]:
    """The question, the flagged words and the response. A "Mm-hmm." between two of one speaker's turns is left out."""
    lines, turns = [], flag.excerpts
    for at, turn in enumerate(turns):
        around = turns[at - 1 : at + 2] if 0 < at < len(turns) - 1 else []
        interrupts = around and around[0].speaker == around[2].speaker and "?" not in _text(around[0])
        if _is_flagged(turn) or not (interrupts and is_filler(_text(turn))):
            words = clipped(turn.words, limit, ending=turn.index < flag.index)
            lines.append(Line(wording.when(turn), turn.speaker or "", words, source=turn))
    if turns and turns[0].speaker and len({turn.speaker for turn in turns if turn.index >= flag.index}) < 2:
        lines.append(Line(remark="No response follows in the transcript." if flag.reply is None else "They go on."))
    return lines


def brief_lines(flag: Exchange, limit: int) -> list[Line]:
    """The flagged words alone, unless they are as few as a "Yes." and need their question."""
    flagged = [turn for turn in flag.excerpts if _is_flagged(turn)]
    if not flagged or fullness(_text(flagged[0])) < 0.4:
        return exchange_lines(flag, limit)
    return [Line(wording.when(turn), turn.speaker or "", clipped(turn.words, 0), source=turn) for turn in flagged]


def clipped(sentences: Sequence[Words], limit: int, *, ending: bool = False) -> list[Words]:
    """Every flagged sentence, or else the opening or the ending, and as many neighbours as fit. "…" marks each cut."""
    if not sentences:
        return []
    keep = {at for at, words in enumerate(sentences) if words.flagged}
    if not keep:
        telling = [at for at, words in enumerate(sentences) if not is_filler(words.text)] or [0]
        asked = [at for at in telling if sentences[at].text.endswith("?")]
        # An answer's "Yes." must never be cut from what follows it.
        keep = {asked[-1] if asked else telling[-1]} if ending else {*range(telling[0] + 1), *asked[-1:]}
    length = sum(len(sentences[at].text) for at in keep)
    for step in (1, -1):
        for edge in sorted(keep):
            at = edge + step
            while 0 <= at < len(sentences) and at not in keep and length + len(sentences[at].text) <= limit:
                keep.add(at)
                length, at = length + len(sentences[at].text), at + step
    shown: list[Words] = []
    for at, words in enumerate(sentences):
        if at in keep:
            shown.append(words if words.flagged else Words(text=_shortened(words.text, limit)))
        elif not shown or not shown[-1].text.endswith("…"):
            shown.append(ELLIPSIS)
    return shown


def _shortened(text: str, limit: int) -> str:
    """Half a short sentence can mean the opposite of the whole, so only one that rambles is cut."""
    limit = max(limit, 2 * LINE_CHARACTERS - 20)
    return text if len(text) <= 1.15 * limit else text[:limit].rsplit(" ", 1)[0].rstrip(",;:- ") + "…"


def _is_flagged(turn: Excerpt) -> bool:
    return any(words.flagged for words in turn.words)


def _text(turn: Excerpt) -> str:
    return " ".join(words.text for words in turn.words)


def _rows(text: str, width: int) -> int:
    return len(textwrap.wrap(text, width)) if len(text) < 20 * width else math.ceil(1.05 * len(text) / width)
