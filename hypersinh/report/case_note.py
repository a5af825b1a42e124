"""Chooses what the note on one client's sessions says."""

import datetime
from collections.abc import Iterator
from functools import partial

from hypersinh.case.comparison import ASIDE_NOTE
from hypersinh.case.results import CaseResult, Trend
from hypersinh.report import wording
from hypersinh.report.sections import CAUTION, EDITED, Flagged, flag_sections, own_section, step_lines, unread_section
from hypersinh.report.sheet import Line, Origin, Room, Section, Sheet, fitted

TRENDS: dict[Trend, str] = {"new": "New", "persistent": "Persistent", "gone": "Gone"}


def write_case_note(case: CaseResult, lines: list[str]) -> Sheet:
    return fitted(partial(_note, case, lines))


def dated_flags(case: CaseResult) -> list[Flagged]:
    """Every flag in date order, with those in text that was set aside."""
    origins = [Origin(*numbered) for numbered in enumerate(case.sessions)]
    flags = [Flagged(flag, origins[flag.session], flag.date) for flag in case.flagged]
    flags += [Flagged(aside, origin, origin.session.date) for origin in origins for aside in origin.session.set_aside]
    return sorted(flags, key=lambda flagged: flagged.date or datetime.date.max)


def _note(case: CaseResult, lines: list[str], room: Room) -> Sheet:
    sessions, latest = case.sessions, case.sessions[case.latest]
    unread = [
        (sentence.model_copy(update={"date": sentence.date or session.date}), Origin(number, session))
        for number, session in enumerate(sessions)
        for sentence in session.unread
    ]
    flags = [
        *flag_sections(dated_flags(case), room),
        unread_section(unread, room),
        Section("Files that could not be read", [Line(remark=failed.name) for failed in case.failed], "unread"),
    ]
    if all(session.screened for session in sessions) and not any(section.lines for section in flags):
        flags = [Section("Flags", [Line(remark="There are none.")])]
    own = own_section([*latest.lines, *lines])
    sections = [
        *flags,
        Section(
            f"Steps agreed last time, {wording.session_name(latest)}",
            step_lines(latest.steps, room, Origin(case.latest, latest)),
        ),
        Section("What has changed", list(_trend_lines(case, room))),
        Section("Session by session", list(_session_lines(case, room))),
        own,
    ]
    return Sheet(
        title="Note across sessions",
        facts=" · ".join(wording.case_overview(case)),
        notices=[note for note in case.notes if not note.startswith(ASIDE_NOTE)],
        sections=[section for section in sections if section.lines],
        foot=CAUTION + EDITED * bool(own.lines or any(session.summary.dismissed for session in sessions)),
    )


def _trend_lines(case: CaseResult, room: Room) -> Iterator[Line]:
    for trend, heading in TRENDS.items():
        topics = [topic for topic in case.topics if topic.trend == trend]
        details = {topic.label: wording.trend_detail(topic, case) for topic in topics[: 2 * room.topics]}
        named = [f"{label} ({detail})" if detail else label for label, detail in details.items()]
        more = [f"and {len(topics) - len(named)} more"] * (len(topics) > len(named))
        if topics:
            lead = "Not raised last time: " * (trend == "gone")
            yield Line(heading, remark=lead + ", ".join(named + more), is_named=True)


def _session_lines(case: CaseResult, room: Room) -> Iterator[Line]:
    first = max(0, len(case.sessions) - 3 * room.topics)
    if first:
        yield Line(remark=f"{wording.counted(first, 'earlier one is', 'earlier ones are')} in the full report.")
    for session in case.sessions[first:]:
        kind = [session.name] if not session.date else ["Journal"] * (session.kind == "journal")
        label = wording.day(session.date) if session.date else wording.NO_DATE
        yield Line(label, remark=" · ".join([*kind, wording.session_outline(session)]))
