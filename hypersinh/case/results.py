"""What the analyser returns for one client's files."""

import datetime
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from hypersinh.readers.parsed import Kind
from hypersinh.results import OMIT_IF_FALSE, OMIT_IF_NONE, Problem, Result
from hypersinh.timeline.edits import Edits
from hypersinh.timeline.excerpts import Excerpt, Exchange, FlaggedAside, StepExcerpt
from hypersinh.timeline.results import JournalResult, Summary, TranscriptResult

Trend = Literal["new", "persistent", "gone"]
Span = tuple[datetime.date, datetime.date]


class Session(Result):
    """One file. It holds all that the view across sessions needs, so it can be sent back in place of the file."""

    name: str
    file: int
    """Its position in the request."""
    digest: str
    """Of its words. Files with the same digest and date count once."""
    copies: Annotated[list[int], OMIT_IF_FALSE] = Field(default_factory=list)
    """The positions of those other files."""
    date: datetime.date | None
    """For a journal, that of its last entry."""
    kind: Kind
    clients: list[str]
    client_guessed: bool
    summary: Summary
    tone: Annotated[float, Field(ge=-1, le=1)] | None
    """The mean of positive minus negative score in the client's words."""
    screened: bool
    """Whether a model looked for flags."""
    exchanges: list[Exchange]
    """`summary.flagged`, with the words."""
    steps: list[StepExcerpt] | None
    unread: list[Excerpt]
    set_aside: list[FlaggedAside]
    """Only that which has flags."""
    spans: dict[str, dict[str, Span]]
    """For a journal, by model and label: the dates of the first and the last entry that have it."""
    lines: list[str]
    """The counsellor's own."""
    _result: TranscriptResult | JournalResult | None = PrivateAttr(default=None)

    @property
    def result(self) -> TranscriptResult | JournalResult | None:
        """Its whole analysis, unless it was sent back without its file."""
        return self._result

    @property
    def flags(self) -> list[Exchange | FlaggedAside]:
        return [*self.exchanges, *self.set_aside]

    def dated(self, date: datetime.date) -> "Session":
        session = self.model_copy(update={"date": date})
        if result := self._result:
            edits = (result.edits or Edits()).model_copy(update={"date": date})
            session._result = result.model_copy(update={"edits": edits})
        return session


class CaseTopic(Result):
    label: str
    sessions: list[int]
    """Those in which it comes up."""
    last_session: int
    """The latest of them that has a date, if any has."""
    last_date: datetime.date | None
    """That session's, or its last entry's that has the topic."""
    trend: Annotated[Trend | None, OMIT_IF_NONE] = None
    """The latest session beside the earlier ones. A flag's label has none, since silence does not mean it is gone."""


class CaseFlag(Exchange):
    session: int
    date: datetime.date | None
    """The session's, or the entry's."""


class FailedFile(Result):
    """A file that could not be read, and so was not screened for flags."""

    name: str
    file: int
    error: Problem


class CaseResult(Result):
    sessions: list[Session]
    """In date order. Those without a date follow, by name."""
    topics: list[CaseTopic]
    categories: dict[str, list[CaseTopic]]
    """The same for each of your own models."""
    flagged: list[CaseFlag]
    """In date order. Those in set-aside text are in `sessions`. An empty list never means that someone is safe."""
    latest: int
    """The last transcript or, if there is none, the last journal. Its `steps` are last time's."""
    failed: list[FailedFile]
    notes: list[str]
