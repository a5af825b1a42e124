"""WebVTT, SRT and YouTube's SBV captions."""

import re
from itertools import pairwise

from webvtt import Caption
from webvtt.errors import MalformedCaptionError

from hypersinh.readers.content import Aside, Content, Cue, Doubt, Line

_TIMING = re.compile(r"(\d[\d:.,]{0,15}) ?--> ?(\S*)|(\d+:\d\d:\d\d\.\d{3}),(\d+:\d\d:\d\d\.\d{3})$")
_IDENTIFIER = re.compile(r"\d+|[\da-f-]{8,}(?:/[\d-]+)?|\d+ \".*")
_NOT_SPOKEN = re.compile(r"NOTE(?: |$)|(?:STYLE|REGION)$")


def has_captions(lines: list[Line], suffix: str) -> bool:
    head = [line.text for line in lines[:20] if line.text]
    numbered = len(head) > 1 and head[0].isdecimal() and bool(_TIMING.match(head[1]))
    named = suffix in (".vtt", ".srt", ".sbv") or numbered or "".join(head[:1]).startswith("WEBVTT")
    return named and any(_TIMING.match(line.text) for line in lines)


def read_captions(lines: list[Line]) -> Content:
    """A caption runs to the next one's times. A strict parser would end it at a blank line, and lose the rest."""
    content = Content("captions")
    timings = [(line.number, match) for line in lines if (match := _TIMING.match(line.text))]
    tops = [number - _has_identifier(lines, number) for number, _ in timings]
    content.set_aside += [Aside(line.text, "Heading", line.place) for line in lines[: tops[0]] if line.text]
    for (number, timing), (top, end) in zip(timings, pairwise([*tops, len(lines)]), strict=True):
        spoken, in_note = [], False
        for line in lines[number + 1 : end]:
            opens_note = not lines[line.number - 1].text and bool(_NOT_SPOKEN.match(line.text))
            in_note = bool(line.text) and (in_note or opens_note)
            if in_note:
                content.set_aside.append(Aside(line.text, "A note in the captions", line.place))
            elif line.text:
                spoken.append(line)
        if top < number and not _IDENTIFIER.fullmatch(lines[top].text):
            content.set_aside.append(Aside(lines[top].text, "A caption's label", lines[top].place))
        start, stop = _seconds(timing)
        if start is None:
            content.doubts.append(Doubt(lines[number].place, "has times that cannot be read. Its words were kept."))
        content.cues.append(Cue(start, stop, spoken, lines[top].text if top < number else ""))
    return content


def _has_identifier(lines: list[Line], timing: int) -> bool:
    """Whether the line above a caption's times names the caption, and is not the last words of the one before."""
    text = lines[timing - 1].text if timing else ""
    after_gap = timing < 2 or not lines[timing - 2].raw
    return bool(text) and bool(_IDENTIFIER.fullmatch(text) or (after_gap and " " not in text and text[-1].isalnum()))


def _seconds(timing: re.Match[str]) -> tuple[float, float] | tuple[None, None]:
    start, end = (time.replace(",", ".") for time in (timing[1] or timing[3], timing[2] or timing[4] or ""))
    try:
        caption = Caption(*(time if "." in time else f"{time}.000" for time in (start, end)))
    except MalformedCaptionError:
        return None, None
    return caption.start_time.in_milliseconds() / 1000, caption.end_time.in_milliseconds() / 1000
