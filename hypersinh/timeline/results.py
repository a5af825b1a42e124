"""What the analyser returns for a transcript or a journal."""

import datetime
from typing import Annotated, Literal

from pydantic import Field

from hypersinh.results import OMIT_IF_FALSE, OMIT_IF_NONE, Certainty, Result, TextResult
from hypersinh.timeline.edits import Edits
from hypersinh.timeline.provenance import ReadAs, SetAside

Side = Literal["negative", "positive"]


class Passage(TextResult):
    """A turn or an entry."""

    index: int
    text: str
    counted: bool
    """Whether it feeds the shifts: the client's own words, in English, and more than fillers or courtesies."""


class TurnResult(Passage):
    speaker: str
    start: Annotated[float | None, OMIT_IF_NONE] = None
    """Seconds from the start of the recording."""
    end: Annotated[float | None, OMIT_IF_NONE] = None


class EntryResult(Passage):
    date: datetime.date


class Speaker(Result):
    name: str
    share: float
    """Of all the words, from 0 to 1."""
    is_client: bool


class Quotation(Result):
    index: int
    """The turn or entry."""
    sentence: int
    """The sentence within it."""
    text: str
    dropped: Annotated[bool, OMIT_IF_FALSE] = False
    """The counsellor has taken it out, so it is not to be shown."""

    @property
    def key(self) -> tuple[int, int]:
        return self.index, self.sentence


class Step(Quotation):
    """What someone said that they will do."""

    advice: Annotated[Quotation | None, OMIT_IF_NONE] = None
    """What it takes up, if it is only an "I'll try that", which does not say."""
    unsure: Annotated[bool, OMIT_IF_FALSE] = False
    added: Annotated[bool, OMIT_IF_FALSE] = False
    """The counsellor chose it."""


class Balance(Result):
    """How many of the client's sentences read each way."""

    negative: int
    neutral: int
    positive: int


class Theme(Result):
    """A topic or an emotion in the client's words."""

    label: str
    sentences: int
    """How many sentences have it."""
    indices: list[int]
    """The turns or entries that have it."""
    sentiment: Annotated[Balance | None, OMIT_IF_NONE] = None
    quotation: Quotation


class Flag(Result):
    """Words about self-harm, abuse or harm to others, whoever spoke them. A prompt to read, not a risk assessment."""

    index: int
    labels: list[str]
    certainty: Certainty
    sentences: list[int]
    exchange: list[int]
    """The turns to read with it, through the client's answer. Later flags among them are part of this one."""
    reply: Annotated[int | None, OMIT_IF_NONE] = None
    """The next turn by someone else."""


class Summary(Result):
    flagged: list[Flag]
    """To be read first. An empty list never means that someone is safe."""
    unread: list[Quotation]
    """Sentences that no model could read, and so were not screened for flags."""
    sentiment: Annotated[Balance | None, OMIT_IF_NONE] = None
    topics: list[Theme]
    """The main one first."""
    emotions: list[Theme]
    """The most telling first."""
    categories: dict[str, list[Theme]] = Field(default_factory=dict)
    """As for topics, from each of your own models."""
    steps: Annotated[list[Step] | None, OMIT_IF_NONE] = None
    """In order. Absent unless the `talk` model read it."""
    dismissed: Annotated[list[Flag], OMIT_IF_FALSE] = Field(default_factory=list)
    """The flags that the counsellor has dismissed."""
    quotations: list[Quotation]
    """The most telling sentences, in order."""
    notes: list[str]
    """What was left out of the analysis, and why."""


class Shift(Result):
    """A lasting change in sentiment. It describes the words, and is no measure of progress."""

    index: int
    """The first turn or entry after the change."""
    direction: Side
    """The side that the words move towards."""
    before: list[int]
    """The nearest turns or entries that are typical of the time before."""
    after: list[int]
    tone_before: float
    """The mean of positive minus negative score, from -1 to 1, since the previous shift or the start."""
    tone_after: float


class Mismatch(Result):
    """A turn whose words and expression point opposite ways. It is a moment to revisit, and no sign of deceit."""

    index: int
    time: float
    """The frame in which the expression is clearest."""
    sentiment: Side
    expression: str


class Behaviour(Result):
    """One thing that the counsellor's sentences do, such as `open-question`."""

    label: str
    sentences: int
    examples: list[Quotation]


class FileResult(Result):
    read_as: Annotated[ReadAs | None, OMIT_IF_NONE] = None
    """How the file was read. Absent for a list of turns or entries."""
    set_aside: list[SetAside] = Field(default_factory=list)
    edits: Annotated[Edits | None, Field(exclude=True)] = None
    """Those that have been applied."""


class TranscriptResult(FileResult):
    summary: Summary
    speakers: list[Speaker]
    client_guessed: bool
    """True unless the request named the client."""
    shifts: list[Shift]
    mismatches: list[Mismatch]
    frames_compared: int
    """Frames that showed the client's face while the client spoke."""
    counsellor: Annotated[list[Behaviour] | None, OMIT_IF_NONE] = None
    """How those who are not the client spoke. Absent unless the `talk` model read it."""
    looks_like_inbox: Annotated[bool, OMIT_IF_FALSE] = False
    """The file seems to hold many people's messages, and would be better read as an inbox."""
    turns: list[TurnResult]

    @property
    def passages(self) -> list[TurnResult]:
        return self.turns

    @property
    def clients(self) -> list[str]:
        return [speaker.name for speaker in self.speakers if speaker.is_client]

    @property
    def date(self) -> datetime.date | None:
        """The counsellor's, or else the file's."""
        return (self.edits and self.edits.date) or (self.read_as.date if self.read_as else None)


class JournalResult(FileResult):
    summary: Summary
    shifts: list[Shift]
    entries: list[EntryResult]

    @property
    def passages(self) -> list[EntryResult]:
        return self.entries

    @property
    def date(self) -> datetime.date:
        """The counsellor's, or else the last entry's."""
        return (self.edits and self.edits.date) or self.entries[-1].date
