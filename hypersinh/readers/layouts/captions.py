"""Captions, whose speakers are in voice tags (Teams), typed before the words (Zoom, Whisper) or not given."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hypersinh.readers.content import Content, Cue, Line, tidy
from hypersinh.readers.layouts.speakers import labels_before
from hypersinh.readers.layouts.turns import LONG_TURN, with_overlaps
from hypersinh.readers.names import UNNAMED, is_name, is_role, name_key
from hypersinh.readers.parsed import Item, Parsed, ReadOptions

LONG_PAUSE = 5  # seconds

_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})? ([^<>]{1,200})>")
_TAG = re.compile(
    r"</?(?:[biuv]|c(?:\.[\w.-]{1,80})?|ruby|rt|(?:font|lang|span)\b[^<>]{0,200})>|<[\d:.]{1,15}>|\{\\an\d\}"
)
_HIGHLIGHT = re.compile(r"<u>|<font\b|<b>")
_WEBEX_NAME = re.compile(r'\d+ "([^"]{1,200})"')
_NAME_ALONE = re.compile(r"[(\[]?([^()\[\]<>:?!]{0,80}\w)[)\]]?")


class Piece(NamedTuple):
    """A line of a caption, or one voice's part of it."""

    line: Line
    voice: str | None
    cue: Cue


def read(content: Content, options: ReadOptions) -> Parsed | None:
    """Captions break mid-sentence, so one speaker's are joined until a pause, or until the turn is long."""
    if not content.cues:
        return None
    pieces = list(_pieces(_said_once(content.cues)))
    typed = iter(labels_before([piece.line for piece in pieces if not piece.voice], are_captions=True))
    parsed, length = Parsed("transcript"), 0
    for line, voice, cue in pieces:
        label = None if voice else next(typed)
        last = parsed.items[-1] if parsed.items else None
        speaker = (label.speaker if label else voice) or (last and last.speaker) or UNNAMED
        if last is None or name_key(speaker) != name_key(last.speaker or "") or _is_over(last, length, cue.start):
            parsed.items.append(last := Item([], line.place, line.number, speaker, cue.start))
            length = 0
        if words := label.words if label else line.text:
            last.lines.append(words)
        if cue.start is not None and last.start is not None:
            last.end = max(last.start, cue.end or 0, last.end or 0)
        length += len(words.split())
    for item in parsed.items:
        item.lines = [" ".join(item.lines)]
    parsed.items = list(with_overlaps(parsed.items))
    return parsed


def _is_over(turn: Item, length: int, now: float | None) -> bool:
    finished = bool(turn.lines) and turn.lines[-1].endswith((".", "?", "!"))
    paused = (now or 0) - (turn.end or 0) > LONG_PAUSE
    return length > 2 * LONG_TURN or (finished and (paused or length > LONG_TURN or turn.speaker == UNNAMED))


def _plain(text: str) -> str:
    return tidy(html.unescape(_TAG.sub("", text)))


def _pieces(cues: Sequence[Cue]) -> Iterator[Piece]:
    # Some programs put the name on a caption's first line, and Meet puts it in brackets.
    firsts = Counter(cue.lines[0].text for cue in cues if len(cue.lines) > 1)
    names = {text: name[1] for text in firsts if (name := _NAME_ALONE.fullmatch(text)) and is_name(name[1])}
    repeated = sum(firsts[text] for text, name in names.items() if firsts[text] > 1 or is_role(name) or name != text)
    names = names if 2 * repeated > len(cues) else {}
    for cue in cues:
        voice = name[1] if (name := _WEBEX_NAME.match(cue.identifier)) else None
        for line in cue.lines:
            if line.text in names:
                voice = names[line.text]
                continue
            for position, part in enumerate(_VOICE.split(line.text)):
                if position % 2:
                    voice = tidy(html.unescape(part))
                elif words := _plain(part):
                    yield Piece(line._replace(text=words, raw=words), voice, cue)


def _said_once(cues: Sequence[Cue]) -> list[Cue]:
    """Without the repeats by which lines roll up the screen (YouTube), or each word is highlighted (WhisperX)."""
    cues = [cue for cue in cues if cue.lines]
    texts = [[_plain(line.text) for line in cue.lines] for cue in cues]
    rolled = sum(len(now) > 1 and now[0] == before[-1] for before, now in pairwise(texts))
    rolls = 4 * rolled >= len(cues) and (rolled > 2 or any("<c>" in line.text for cue in cues for line in cue.lines))
    kept: list[Cue] = []
    highlighted = -1
    for cue, before, now in zip(cues, [[], *texts], texts, strict=False):
        mark = _HIGHLIGHT.search(" ".join(line.text for line in cue.lines))
        moves_on = mark.start() > highlighted if mark else highlighted >= 0
        if now == before and moves_on:
            kept[-1] = kept[-1]._replace(end=cue.end)
        else:
            overlaps = (size for size in (3, 2, 1) if rolls and size <= len(before) and now[:size] == before[-size:])
            kept.append(cue._replace(lines=cue.lines[next(overlaps, 0) :]))
            highlighted = -1
        highlighted = mark.start() if mark else highlighted
    return kept
