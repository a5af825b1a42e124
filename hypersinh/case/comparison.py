"""Puts one client's sessions in order, and compares them."""

import datetime
import re
from collections.abc import Iterator, Sequence

from hypersinh.case.results import CaseFlag, CaseResult, CaseTopic, FailedFile, Session, Trend
from hypersinh.inference.flags import READ_FIRST
from hypersinh.readers.names import is_role, name_key
from hypersinh.timeline.excerpts import excerpt, exchange
from hypersinh.timeline.results import JournalResult, Theme, TranscriptResult
from hypersinh.timeline.shifts import mean_tone


def session_of(result: TranscriptResult | JournalResult, name: str, position: int) -> Session:
    summary, passages = result.summary, result.passages
    session = Session(
        name=name,
        file=position,
        date=result.date,
        kind="transcript" if isinstance(result, TranscriptResult) else "journal",
        clients=result.clients if isinstance(result, TranscriptResult) else [],
        summary=summary,
        tone=mean_tone(passages),
        screened=passages[0].flags is not None,
        exchanges=[exchange(flag, passages) for flag in summary.flagged],
        steps=None if summary.steps is None else [excerpt(passages[q.index], q.sentence) for q in summary.steps],
        unread=[excerpt(passages[q.index], q.sentence) for q in summary.unread],
        set_aside=[aside for aside in result.set_aside if aside.flags],
        lines=result.edits.lines if result.edits else [],
    )
    session._result = result
    return session


def compare(sessions: Sequence[Session], failed: Sequence[FailedFile] = (), notes: Sequence[str] = ()) -> CaseResult:
    """No model runs, so a client that has read each file by itself can have the whole at once."""
    sessions = sorted(sessions, key=lambda s: (s.date or datetime.date.max, s.kind == "transcript", _natural(s.name)))
    # Beside dated sessions, one without a date may be the earliest, so it is never taken for the latest.
    placed = [at for at, session in enumerate(sessions) if session.date] or list(range(len(sessions)))
    latest = max(placed, key=lambda at: (sessions[at].kind == "transcript", at))
    summed = [at for at in placed if sessions[at].kind == "journal" or sessions[at].clients]
    periods = {at for at in summed if at < latest}, {at for at in summed if at >= latest}
    models = dict.fromkeys(model for session in sessions for model in session.summary.categories)
    flagged = [
        CaseFlag(**vars(flag), session=at, date=next((e.date for e in flag.excerpts if e.date), session.date))
        for at, session in enumerate(sessions)
        for flag in session.exchanges
    ]
    return CaseResult(
        sessions=sessions,
        topics=_topics([session.summary.topics for session in sessions], *periods),
        categories={m: _topics([s.summary.categories.get(m, []) for s in sessions], *periods) for m in models},
        flagged=sorted(flagged, key=lambda flag: flag.date or datetime.date.max),
        latest=latest,
        failed=list(failed),
        notes=[*_notes(sessions), *notes],
    )


def _topics(themes: Sequence[Sequence[Theme]], earlier: set[int], now: set[int]) -> list[CaseTopic]:
    """Those of the most sessions first, and then those that the client says most about."""
    found: dict[str, dict[int, int]] = {}
    for at, own in enumerate(themes):
        for theme in own:
            found.setdefault(theme.label, {})[at] = theme.sentences

    def trend(label: str) -> Trend | None:
        if label in READ_FIRST or not (earlier and now):
            return None
        if now & found[label].keys():
            return "persistent" if earlier & found[label].keys() else "new"
        return "gone" if earlier & found[label].keys() else None

    ranked = sorted(found, key=lambda label: (len(found[label]), sum(found[label].values())), reverse=True)
    return [CaseTopic(label=label, sessions=list(found[label]), trend=trend(label)) for label in ranked]


def _notes(sessions: Sequence[Session]) -> Iterator[str]:
    if not all(session.screened for session in sessions):
        yield "No topic model looked for passages about self-harm, abuse or harm to others."
    undated = [session.name for session in sessions if not session.date]
    if len(undated) == len(sessions) > 1:
        yield "No file has a date that can be read, so they are in the order of their names. Set their dates."
    elif undated and len(sessions) > 1:
        yield f"These have no date, so they stand last and count towards no change: {', '.join(undated)}."
    if unsummed := [session.name for session in sessions if session.kind == "transcript" and not session.clients]:
        yield f"No speaker is known to be the client in these, so they have no topics or tone: {', '.join(unsummed)}."
    named = [[name for name in session.clients if not is_role(name)] for session in sessions]
    words = [{word for name in names for word in name_key(name).split()} for names in named if names]
    if words and not set.intersection(*words):
        everyone = ", ".join(dict.fromkeys(name for names in named for name in names))
        yield f"The client is not the same in every file ({everyone}). Check that these are one client's."


def _natural(name: str) -> list[str]:
    """So that "session 2" comes before "session 10"."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]
