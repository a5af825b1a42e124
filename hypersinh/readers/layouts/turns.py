"""Gathers labelled lines into turns, and sets aside the titles, notices and footers around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hypersinh.readers.clocks import TIME, TIME_ALONE
from hypersinh.readers.content import Doubt, Line
from hypersinh.readers.dates import is_date
from hypersinh.readers.names import UNNAMED, is_field
from hypersinh.readers.parsed import Item, Parsed

LONG_TURN = 80  # words

# What tools and typists put below the last turn.
_CLOSING = re.compile(
    r"\W{0,9}(?:(?:transcription|meeting|recording) ended after .{1,20}|this editable transcript was .*"
    r"|(?:transcribed|transcript generated|generated|powered) (?:by|with|using) .{1,80}"
    r"|end of (?:the )?(?:interview|session|transcript|transcription|recording|audio|file|tape)\b[^a-z]{0,30}"
    r"|(?:interview|session|transcript|recording) ends|(?-i:END|ENDS|\[[Ee]nd\]))\W{0,9}",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(?!I |We )[^.?!]{1,80} (?:(?:started|stopped) (?:the )?transcription"
    r"|(?:joined|left) the (?:meeting|conversation))"
    r"|(?:Recording|Transcription) (?:has )?(?:started|stopped)\.?|[Pp]age \d+(?: of \d+)?|[-=_*~—]{3,}"
    r"|PART \d+ OF \d+ ENDS.{0,12}"
)
_LEADING_TIME = re.compile(rf"(?=[\[(]|\d+:\d\d:\d\d){TIME}(?::| [-–])?(?: |$)")
_INNER_TIME = re.compile(r" ?(?:\[\d\d:\d\d:\d\d(?:\.\d+)?\]|#\d\d:\d\d:\d\d-\d#)")
_OVERLAP = re.compile(r"(?<!:)//([^/:\n]{1,60}): ?(.{0,2000}?)//")
_OWN_WORDS = re.compile(r"\b(?:I|[Mm]y|me|i|[Ww]e)\b(?![:.])")


class Label(NamedTuple):
    """What the start of a turn says. With no speaker, the line is the program's own notice."""

    speaker: str | None
    words: str = ""
    time: str = ""
    end: str = ""
    date: str = ""


def label_of(match: re.Match[str], words: str = "") -> Label:
    found = match.groupdict("")
    return Label(found["name"].strip(" *_"), words, *(found.get(part, "") for part in ("time", "end", "date")))


def gather_turns(lines: Sequence[Line], labels: Sequence[Label | None], *, is_chat: bool = False) -> Parsed:
    """In a chat, every line under a label is the writer's own, whatever it looks like."""
    parsed = Parsed("transcript")
    labelled = [number for number, label in enumerate(labels) if label]
    announced = _read_heading(lines[: labelled[0]], parsed)
    turn: Item | None = None
    is_closed, length = False, 0
    for line, label in zip(lines[labelled[0] :], labels[labelled[0] :], strict=True):
        words = label.words if label else line.text
        if label and label.speaker:
            time, end = (label.time, label.end) if label.time else announced
            turn = Item([], line.place, line.number, label.speaker, written_start=time, written_end=end)
            turn.written_date, announced, length = label.date, ("", ""), 0
            parsed.items.append(turn)
        elif label or turn is None:
            turn = None
            parsed.put_aside(line, "A notice from the program")
            continue
        elif words and not is_chat:
            is_closed = is_closed or (line.number > labelled[-1] and bool(_CLOSING.fullmatch(words)))
            if is_closed or _NOTICE.fullmatch(words) or (turn.lines and is_date(words) and words[-1] != "."):
                parsed.put_aside(line, "Below the last turn" if is_closed else "A notice or heading")
                continue
            if (clock := TIME_ALONE.fullmatch(words)) and (turn.lines or not turn.written_start):
                announced, words = (clock["time"], clock["end"] or ""), ""
        if not is_chat and (clock := _LEADING_TIME.match(words)):
            words = words[clock.end() :]
            if length > LONG_TURN or not (turn.lines or turn.written_start):
                announced = clock["time"], clock["end"] or ""
        if announced[0] and (words or not turn.lines):
            if turn.lines:  # a time with no name goes on with the same speaker
                parsed.items.append(turn := Item([], line.place, line.number, turn.speaker))
            (turn.written_start, turn.written_end), announced, length = announced, ("", ""), 0
        if words := words if is_chat else _INNER_TIME.sub("", words).strip():
            turn.lines.append(words)
            length += words.count(" ") + 1
    for item in parsed.items:
        if not item.lines:
            parsed.put_aside(lines[item.row], "A name with no words")
    parsed.items = [item for item in parsed.items if item.lines]
    return parsed


def with_overlaps(turns: Sequence[Item]) -> Iterator[Item]:
    """noScribe puts words that are spoken over a turn inside it: //S01: I just want to disappear.//"""
    for turn in turns:
        pieces = _OVERLAP.split(turn.text)
        speakers = [turn.speaker, *(name for other in pieces[1::3] for name in (other, turn.speaker))]
        words = [piece.strip() for at, piece in enumerate(pieces) if at % 3 != 1]
        yield from (replace(turn, speaker=who, lines=[text]) for who, text in zip(speakers, words, strict=True) if text)


def is_own_words(text: str) -> bool:
    """Whether a line reads as something that a person said or wrote, and not as a title."""
    label, colon, _ = text[:60].partition(":")
    return bool(_OWN_WORDS.search(text)) and text.rstrip("\"'”’)")[-1:] in ".?!…" and not (colon and is_field(label))


def _read_heading(lines: Sequence[Line], parsed: Parsed) -> tuple[str, str]:
    """Deal with what stands above the first name, and return any time that is announced there for the first turn."""
    announced = "", ""
    filled = [line for line in lines if line.text]
    if filled and (clock := TIME_ALONE.fullmatch(filled[-1].text)):
        announced = clock["time"], clock["end"] or ""
        filled.pop()
    for line in filled:
        if not is_own_words(line.text):
            parsed.put_aside(line, "Above the first turn")
        elif parsed.items:
            parsed.items[0].lines.append(line.text)
        else:
            parsed.items.append(Item([line.text], line.place, line.number, UNNAMED))
            parsed.doubts.append(Doubt(line.place, "has words above the first name, so their speaker is not known."))
    return announced
