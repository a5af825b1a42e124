"""Reads transcripts: WebVTT, SRT, typed `Speaker: text`, and tables."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from hypersinh.errors import InputError
from hypersinh.readers.dates import WrittenDate, read_dates
from hypersinh.readers.documents import SUBTITLES, TABLES, Document, is_title
from hypersinh.readers.speech import Line, clock_seconds, read_labels
from hypersinh.timeline.inputs import LATEST_SECOND, LONGEST_NAME, UNNAMED, Turn, name_key

SPEAKER_COLUMNS = ("speaker", "speaker name", "speaker label", "interlocutor", "role", "who", "participant", "name")
START_COLUMNS = ("start", "start time", "starttime", "timestamp", "time", "begin")
END_COLUMNS = ("end", "end time", "endtime", "stop")
LONG_TURN = 80  # words
LONG_PAUSE = 5  # seconds

_SECONDS = re.compile(r"(\d{1,4}:){0,2}\d{1,10}([.,]\d+)?")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})? ([^<>]{1,200})>")
_TAG = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)\b[^<>]{0,200}>|<[\d:.]{1,15}>|\{\\an\d\}")
_TIMING = re.compile(r"^ *\d[\d:.,]{0,15} *-->", re.MULTILINE)


@dataclass
class _Draft:
    speaker: str
    start: float | None = None
    end: float | None = None
    parts: list[str] = field(default_factory=list)


def read_turns(document: Document) -> list[Turn]:
    if document.suffix in TABLES:
        drafts, joint = _from_table(document), ""
    elif is_captions(document):
        drafts, joint = _from_captions(document), " "
    else:
        drafts, joint = _from_lines(document), "\n"
    return [
        Turn(speaker=draft.speaker, text=text, start=draft.start, end=draft.end)
        for draft in drafts
        if (text := joint.join(filter(None, draft.parts)).strip())
    ]


def is_captions(document: Document) -> bool:
    return document.suffix in SUBTITLES or document.text.lstrip().startswith("WEBVTT")


def _from_lines(document: Document) -> list[_Draft]:
    drafts, announced = [_Draft(UNNAMED)], None
    for words, speaker, start in read_labels(document.text.split("\n")):
        if speaker:
            drafts.append(_Draft(speaker, announced if start is None else start))
        elif start is not None and drafts[-1].start is None and not any(drafts[-1].parts):
            drafts[-1].start = start
        if speaker or words or start is not None:
            announced = None if speaker else start  # a time on a line of its own belongs to the next turn
        drafts[-1].parts.append(words)
    if len(drafts) == 1:
        raise InputError("The file names no speakers. Start each turn with a name, as in 'Client: ...'.", "file")
    return drafts[1:] if is_title(" ".join(drafts[0].parts)) else drafts


def _from_captions(document: Document) -> list[_Draft]:
    """Captions break mid-sentence, so one speaker's are joined until a pause, or until the turn is long."""
    drafts: list[_Draft] = []
    length = 0
    for (words, speaker, _), start, end in _caption_lines(document):
        last = drafts[-1] if drafts else None
        speaker = speaker or (last.speaker if last else UNNAMED)
        if last is None or name_key(speaker) != name_key(last.speaker) or _is_over(last, length, start):
            drafts.append(last := _Draft(speaker, start))
            length = 0
        last.parts.append(words)
        last.end = max(start, end, last.end or 0)
        length += len(words.split())
    return drafts


def _is_over(draft: _Draft, length: int, now: float) -> bool:
    finished = draft.parts[-1].endswith((".", "?", "!"))
    paused = now - (draft.end or 0) > LONG_PAUSE
    return length > 2 * LONG_TURN or (finished and (paused or length > LONG_TURN or draft.speaker == UNNAMED))


def _caption_lines(document: Document) -> Iterator[tuple[Line, float, float]]:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    text = "\n".join(line.strip() for line in document.text.strip().split("\n"))
    try:
        captions = webvtt.from_buffer(text.split("\n"), format="vtt" if text.startswith("WEBVTT") else "srt").captions
    except (MalformedCaptionError, MalformedFileError):
        raise InputError("The file is not WebVTT or SRT. It must start with WEBVTT, or with cue 1.", "file") from None
    if lost := max(0, len(_TIMING.findall(text)) - len(captions)):
        raise InputError(f"The times of {lost:,} of the file's captions cannot be read. Export it again.", "file")

    # A caption may hold two voices, and a name in a voice tag beats one that is typed.
    pieces: list[tuple[str, str | None, webvtt.Caption]] = []
    for caption in captions:
        voice = None
        for line in caption.lines:
            for position, piece in enumerate(_VOICE.split(line)):
                if position % 2:
                    voice = html.unescape(piece).strip()
                elif words := " ".join(html.unescape(_TAG.sub("", piece)).split()):
                    pieces.append((words, voice, caption))
    labelled = read_labels(["" if voice else words for words, voice, _ in pieces])
    for (words, voice, caption), typed in zip(pieces, labelled, strict=True):
        start, end = (time.in_milliseconds() / 1000 for time in (caption.start_time, caption.end_time))
        yield typed if typed.speaker else Line(words, voice), start, end


def _from_table(document: Document) -> list[_Draft]:
    table, text = document.table(SPEAKER_COLUMNS)
    speaker = table.index(*SPEAKER_COLUMNS)
    columns = table.position(*START_COLUMNS), table.position(*END_COLUMNS)
    clock = _Clock()
    drafts = []
    for line, cells in table.rows:
        if not cells[text].strip():
            continue
        place, name = document.place(line), " ".join(cells[speaker].split()).rstrip(":")
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"{place} needs a speaker's name, of at most {LONGEST_NAME} characters.", "file")
        start, end = (None if column is None else clock.seconds(cells[column].strip(), place) for column in columns)
        if start is not None and end is not None and end < start:
            raise InputError(f"{place} ends before it starts.", "file")
        drafts.append(_Draft(name, start, end, [cells[text]]))
    return drafts


class _Clock:
    """Reads a table's times: seconds, h:mm:ss, or times of day, which count from the first one."""

    def __init__(self) -> None:
        self._origin: datetime | None = None

    def seconds(self, cell: str, place: str) -> float | None:
        if not cell:
            return None
        seconds = -1.0
        if _SECONDS.fullmatch(number := cell.removesuffix("s").strip("[]() ")):
            seconds = clock_seconds(number)
        elif ":" in cell:
            with suppress(InputError):
                dated = cell if re.search(r"\d{4}", cell) else f"2000-01-01 {cell}"
                (moment,) = read_dates([WrittenDate(dated, place)], "day-first")
                self._origin = self._origin or moment
                seconds = (moment - self._origin).total_seconds()
        if not 0 <= seconds <= LATEST_SECOND:
            raise InputError(f"{place} has a time that cannot be read. Use seconds, or h:mm:ss.", "file")
        return seconds
