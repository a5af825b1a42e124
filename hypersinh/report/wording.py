"""Puts readings, times and counts into plain words."""

import datetime
import math
from collections.abc import Sequence

from hypersinh.case.results import CaseResult, CaseTopic, Session
from hypersinh.inbox.results import InboxResult
from hypersinh.results import Prediction, TextFlag
from hypersinh.timeline.excerpts import Excerpt
from hypersinh.timeline.results import EntryResult, JournalResult, Passage, Shift, TranscriptResult, TurnResult

LEANING = 0.15  # the least mean tone that is called negative or positive
NO_DATE = "No date"
_SESSION_NOUNS = {"transcript": "session", "journal": "journal"}


def counted(count: int, noun: str, plural: str = "") -> str:
    """counted(1200, "entry", "entries")  # "1,200 entries" """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def clock(seconds: float) -> str:
    """clock(65)  # "1:05" """
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def day(date: datetime.date, *, year: bool = True) -> str:
    """The month is spelt out, so that a date that was misread is plain to see."""
    return f"{date.day} {date:%b}" + (f" {date.year}" if year else "")


def month(written: str | None) -> str:
    """month("2026-03")  # "Mar 2026" """
    return day(datetime.date.fromisoformat(f"{written}-01")).removeprefix("1 ") if written else NO_DATE


def when(passage: Passage | Excerpt) -> str:
    if isinstance(passage, EntryResult | Excerpt) and passage.date:
        return day(passage.date)
    if isinstance(passage, TurnResult | Excerpt) and passage.start is not None:
        return clock(passage.start)
    return f"Turn {passage.index + 1}"


def tone_words(tone: float) -> str:
    """A mean tone, from -1 to 1."""
    if abs(tone) < LEANING:
        return "balanced or neutral"
    return f"{'mostly' if abs(tone) >= 0.45 else 'somewhat'} {'positive' if tone > 0 else 'negative'}"


def shift_words(shift: Shift) -> str:
    """A move that stops short of the other side is only "less negative" or "less positive"."""
    if shift.direction == "positive":
        return "more positive" if shift.tone_after >= LEANING else "less negative"
    return "more negative" if shift.tone_after <= -LEANING else "less positive"


def shown_labels(prediction: Prediction) -> list[str]:
    """A "neutral" among several labels says only that no other applies."""
    if prediction.labels is not None:
        return [label for label in prediction.labels if label != "neutral"]
    return [prediction.answer()]


def flag_names(flags: Sequence[TextFlag] | None) -> str:
    return ", ".join("possibly " * (flag.certainty == "possible") + flag.label for flag in flags or ())


def how_read(result: TranscriptResult | JournalResult) -> str:
    """One line, such as "Read as a journal (layout: diary), with 2 pieces of text set aside." """
    if not result.read_as:
        return ""
    aside = f", with {counted(len(result.set_aside), 'piece')} of text set aside" if result.set_aside else ""
    return f"Read as a {result.read_as.kind} (layout: {result.read_as.layout}){aside}."


def speaker_list(result: TranscriptResult) -> str:
    """Such as "Ruth · Maya (the client, a guess)"."""
    role = " (the client, a guess)" if result.client_guessed else " (the client)"
    return " · ".join(speaker.name + role * speaker.is_client for speaker in result.speakers)


def overview(result: TranscriptResult | JournalResult) -> list[str]:
    if isinstance(result, JournalResult):
        return [counted(len(result.entries), "entry", "entries"), *_span([entry.date for entry in result.entries])]
    facts = [day(result.date)] if result.date else []
    facts.append(counted(len(result.turns), "turn"))
    times = [time for turn in result.turns for time in (turn.start, turn.end) if time is not None]
    if times and (seconds := max(times) - min(times)):
        facts.append(counted(math.ceil(seconds / 60), "minute"))
    return facts + _named_clients(result.clients, is_guess=result.client_guessed)


def case_overview(case: CaseResult) -> list[str]:
    kinds = [session.kind for session in case.sessions]
    counts = [counted(kinds.count(kind), noun) for kind, noun in _SESSION_NOUNS.items() if kind in kinds]
    newest_first = [case.sessions[case.latest], *reversed(case.sessions)]
    chosen = [session.clients for session in case.sessions if not session.client_guessed]
    named = next(filter(None, (_named_clients(s.clients, is_guess=s.clients not in chosen) for s in newest_first)), [])
    return [" and ".join(counts), *_span([session.date for session in case.sessions]), *named]


def inbox_overview(inbox: InboxResult) -> list[str]:
    counts = f"{counted(inbox.totals.messages, 'message')} from {counted(inbox.totals.people, 'person', 'people')}"
    return [counts, *_span([message.date for message in inbox.messages])]


def told(result: TranscriptResult | JournalResult | CaseResult | InboxResult) -> tuple[list[str], list[str]]:
    """The facts and the notes that the command prints."""
    if isinstance(result, InboxResult):
        return inbox_overview(result), result.notes
    if isinstance(result, CaseResult):
        failures = [f"{failed.name} was not read: {failed.error.detail}" for failed in result.failed]
        own = [f"{session.name}: {note}" for session in result.sessions for note in session.summary.notes]
        return case_overview(result), [*failures, *result.notes, *own]
    return overview(result), [how_read(result), *result.summary.notes]


def session_name(session: Session, *, year: bool = True) -> str:
    return day(session.date, year=year) if session.date else session.name


def session_outline(session: Session) -> str:
    """Such as "Work, sleep · mostly negative"."""
    topics = ", ".join(topic.label for topic in session.summary.topics[:3]) or "no topic stood out"
    return topics.capitalize() + ("" if session.tone is None else f" · {tone_words(session.tone)}")


def trend_detail(topic: CaseTopic, case: CaseResult) -> str:
    """Such as "4 of 12" for a persistent topic, or "last on 3 Feb" for one that has gone."""
    if topic.trend == "gone" and topic.last_date:
        return f"last on {day(topic.last_date, year=False)}"
    return "" if topic.trend == "new" else f"{len(topic.sessions)} of {len(case.sessions)}"


def _named_clients(clients: Sequence[str], *, is_guess: bool = False) -> list[str]:
    """Nothing for a speaker who is called "Client"."""
    if not clients or [name.casefold() for name in clients] == ["client"]:
        return []
    return [f"{'client' if len(clients) == 1 else 'clients'}: {' and '.join(clients)}{' (a guess)' * is_guess}"]


def _span(dates: Sequence[datetime.date | None]) -> list[str]:
    known = sorted(filter(None, dates))
    return [" to ".join(dict.fromkeys(map(day, (known[0], known[-1]))))] if known else []
