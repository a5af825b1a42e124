"""Makes each of a client's files a session, dates it, and leaves out copies."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from hypersinh.case.results import Session, Span
from hypersinh.inference.flags import TOPIC
from hypersinh.readers.dates import DateOrder, find_date
from hypersinh.timeline.excerpts import exchange, flagged_aside, quoted_excerpt, step_excerpts
from hypersinh.timeline.results import JournalResult, TranscriptResult
from hypersinh.timeline.shifts import mean_tone

_DAY_AND_MONTH = re.compile(r"(?<![\d.-])(\d\d?)[._-](\d\d?)[._-]\d{2}")


def session_of(result: TranscriptResult | JournalResult, name: str, position: int) -> Session:
    summary, passages = result.summary, result.passages
    speakers = [speaker.name for speaker in result.speakers] if isinstance(result, TranscriptResult) else []
    words = speakers, [passage.text for passage in passages], [aside.text for aside in result.set_aside]
    session = Session(
        name=name,
        file=position,
        digest=hashlib.sha256(ascii(words).encode()).hexdigest(),
        date=result.date,
        kind="transcript" if isinstance(result, TranscriptResult) else "journal",
        clients=result.clients if isinstance(result, TranscriptResult) else [],
        client_guessed=isinstance(result, TranscriptResult) and result.client_guessed,
        summary=summary,
        tone=mean_tone(passages),
        screened=passages[0].flags is not None,
        exchanges=[exchange(flag, passages) for flag in summary.flagged],
        steps=step_excerpts(summary.steps, passages),
        unread=[quoted_excerpt(sentence, passages) for sentence in summary.unread],
        set_aside=flagged_aside(result.set_aside),
        spans=_spans(result) if isinstance(result, JournalResult) else {},
        lines=result.edits.lines if result.edits else [],
    )
    session._result = result
    return session


def dated_by_name(sessions: Sequence[Session]) -> list[Session]:
    """One file named 14-03-2026 tells how to read another named 03-04-2026."""
    pairs = [(int(match[1]), int(match[2])) for s in sessions if (match := _DAY_AND_MONTH.search(s.name))]
    day_first, month_first = (any(pair[at] > 12 >= pair[1 - at] for pair in pairs) for at in (0, 1))
    order: DateOrder | None = None if day_first == month_first else "day-first" if day_first else "month-first"
    dates = [None if session.date else find_date(Path(session.name).stem, order) for session in sessions]
    return [session.dated(date) if date else session for session, date in zip(sessions, dates, strict=True)]


def without_copies(sessions: Sequence[Session]) -> tuple[list[Session], list[str]]:
    """A file that was added twice would make all its topics persistent. Each copy gets a note."""
    alike: dict[object, list[Session]] = {}
    for session in sessions:
        alike.setdefault((session.digest, session.date), []).append(session)
    kept, notes = [], []
    for first, *copies in alike.values():
        kept.append(first.model_copy(update={"copies": [copy.file for copy in copies]}))
        notes += [f"{copy.name} has the same words and date as {first.name}, so it counts once." for copy in copies]
    return kept, notes


def _spans(journal: JournalResult) -> dict[str, dict[str, Span]]:
    """The entries' dates say nothing once she has given the journal another."""
    summary, entries = journal.summary, journal.entries
    by_model = {TOPIC: summary.topics, **summary.categories} if journal.date == entries[-1].date else {}
    return {
        model: {theme.label: (entries[theme.indices[0]].date, entries[theme.indices[-1]].date) for theme in themes}
        for model, themes in by_model.items()
    }
