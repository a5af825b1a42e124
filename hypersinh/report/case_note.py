"""Chooses what the note on one client's sessions says."""

from collections.abc import Iterator
from functools import partial

from hypersinh.case.results import CaseResult, Trend
from hypersinh.report import wording
from hypersinh.report.note import CAUTION, aside_section, flag_sections, own_section, step_lines, unread_section
from hypersinh.report.sheet import Line, Room, Section, Sheet, fitted

TRENDS: dict[Trend, str] = {"new": "New", "persistent": "Persistent", "gone": "Gone"}


def write_case_note(case: CaseResult, lines: list[str]) -> Sheet:
    return fitted(partial(_note, case, lines))


def _note(case: CaseResult, lines: list[str], room: Room) -> Sheet:
    sessions, latest = case.sessions, case.sessions[case.latest]
    names = wording.session_names(sessions)
    flags = [
        *flag_sections([(f, wording.day(f.date) if f.date else names[f.session]) for f in case.flagged], room),
        aside_section([(aside, name) for s, name in zip(sessions, names, strict=True) for aside in s.set_aside]),
        unread_section([e.model_copy(update={"date": e.date or s.date}) for s in sessions for e in s.unread], room),
        Section("Files that could not be read", [Line(remark=failed.name) for failed in case.failed], "unread"),
    ]
    if all(session.screened for session in sessions) and not any(section.lines for section in flags):
        flags = [Section("Flags", [Line(remark="No flag stands.")])]
    sections = [
        *flags,
        Section(
            "Topics last time, beside earlier ones (and how many sessions have each)", list(_trend_lines(case, room))
        ),
        Section("Session by session", list(_session_lines(case, names, room))),
        Section(f"Steps agreed last time, {names[case.latest]}", step_lines(latest.steps, room)),
        own_section([*latest.lines, *lines]),
    ]
    facts = " · ".join(wording.case_overview(case))
    return Sheet("Note across sessions", facts, case.notes, [s for s in sections if s.lines], CAUTION)


def _trend_lines(case: CaseResult, room: Room) -> Iterator[Line]:
    for trend, heading in TRENDS.items():
        topics = [topic for topic in case.topics if topic.trend == trend]
        named = [t.label + f" ({len(t.sessions)})" * (trend != "new") for t in topics[: 2 * room.topics]]
        more = [f"and {len(topics) - len(named)} more"] * (len(topics) > len(named))
        if topics:
            yield Line(heading, remark=", ".join(named + more))


def _session_lines(case: CaseResult, names: list[str], room: Room) -> Iterator[Line]:
    first = max(0, len(names) - 3 * room.topics)
    if first:
        yield Line(remark=f"{wording.counted(first, 'earlier one is', 'earlier ones are')} in the full report.")
    for session, name in list(zip(case.sessions, names, strict=True))[first:]:
        topics = ", ".join(topic.label for topic in session.summary.topics[:3]) or "no topic stood out"
        tone = [] if session.tone is None else [wording.tone_words(session.tone)]
        yield Line(name, remark=" · ".join(["Journal"] * (session.kind == "journal") + [topics.capitalize(), *tone]))
