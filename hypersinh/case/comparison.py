"""Puts one client's sessions in order, and compares them."""

import datetime
import re
from collections.abc import Iterator, Sequence

from hypersinh.case.results import CaseFlag, CaseResult, CaseTopic, FailedFile, Session, Trend
from hypersinh.case.sessions import dated_by_name, without_copies
from hypersinh.inference.flags import READ_FIRST, TOPIC
from hypersinh.readers.names import is_role, name_key

ASIDE_NOTE = "Text that was set aside has a flag. Read it too, in"


def compare(sessions: Sequence[Session], failed: Sequence[FailedFile] = ()) -> CaseResult:
    """No model runs, so a client that has read each file by itself can have the whole at once."""
    sessions, notes = without_copies(dated_by_name(sessions))
    sessions = sorted(sessions, key=lambda s: (s.date or datetime.date.max, s.kind == "transcript", _natural(s.name)))
    # Beside dated sessions, one without a date may be the earliest, so it is never taken for the latest.
    placed = [at for at, session in enumerate(sessions) if session.date] or list(range(len(sessions)))
    latest = max(placed, key=lambda at: (sessions[at].kind == "transcript", at))
    summed = {at for at in placed if sessions[at].kind == "journal" or sessions[at].clients}
    models = dict.fromkeys(model for session in sessions for model in session.summary.categories)
    flagged = [
        CaseFlag(**vars(flag), session=at, date=next((e.date for e in flag.excerpts if e.date), session.date))
        for at, session in enumerate(sessions)
        for flag in session.exchanges
    ]
    return CaseResult(
        sessions=sessions,
        topics=_topics(sessions, TOPIC, summed, latest),
        categories={model: _topics(sessions, model, summed, latest) for model in models},
        flagged=sorted(flagged, key=lambda flag: flag.date or datetime.date.max),
        latest=latest,
        failed=list(failed),
        notes=[*_notes(sessions), *notes],
    )


def _topics(sessions: Sequence[Session], model: str, summed: set[int], latest: int) -> list[CaseTopic]:
    """Those of the most sessions first, and then those that the client says most about."""
    found: dict[str, dict[int, int]] = {}
    for at, session in enumerate(sessions):
        for theme in session.summary.topics if model == TOPIC else session.summary.categories.get(model, ()):
            found.setdefault(theme.label, {})[at] = theme.sentences
    last_time = sessions[latest].date

    def periods(at: int, label: str) -> set[str]:
        """A journal that runs past the last session also has entries from before it."""
        if at > latest and last_time and (span := sessions[at].spans.get(model, {}).get(label)):
            return {"earlier" if date < last_time else "now" for date in span}
        return {"earlier" if at < latest else "now"}

    raised = {label: {p for at in summed & found[label].keys() for p in periods(at, label)} for label in found}
    has_earlier = any(at < latest for at in summed) or any("earlier" in own for own in raised.values())
    can_compare = has_earlier and any(at >= latest for at in summed)

    def trend(label: str) -> Trend | None:
        if label in READ_FIRST or not (can_compare and raised[label]):
            return None
        return "gone" if "now" not in raised[label] else "persistent" if "earlier" in raised[label] else "new"

    def last_date(at: int, label: str) -> datetime.date | None:
        span = sessions[at].spans.get(model, {}).get(label)
        return span[1] if span else sessions[at].date

    def topic(label: str) -> CaseTopic:
        dates = {at: last_date(at, label) for at in found[label]}
        last = max(dates, key=lambda at: (dates[at] or datetime.date.min, at))
        return CaseTopic(
            label=label, sessions=list(dates), last_session=last, last_date=dates[last], trend=trend(label)
        )

    ranked = sorted(found, key=lambda label: (len(found[label]), sum(found[label].values())), reverse=True)
    return list(map(topic, ranked))


def _notes(sessions: Sequence[Session]) -> Iterator[str]:
    if not all(session.screened for session in sessions):
        yield "No topic model looked for passages about self-harm, abuse or harm to others."
    if with_aside := [session.name for session in sessions if session.set_aside]:
        yield f"{ASIDE_NOTE} {', '.join(with_aside)}."
    undated = [session.name for session in sessions if not session.date]
    if len(undated) == len(sessions) > 1:
        yield "No file has a date that can be read, so they are in the order of their names. Set their dates."
    elif undated and len(sessions) > 1:
        yield f"These have no date, so they stand last, and are left out of what has changed: {', '.join(undated)}."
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
