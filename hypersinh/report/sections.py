"""The sections that a session's note and a case's have in common."""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hypersinh.report import wording
from hypersinh.report.sheet import Line, Look, Origin, Room, Section, brief_lines, exchange_lines, quoted
from hypersinh.timeline.excerpts import Excerpt, Exchange, FlaggedAside, StepExcerpt, Words

FLAG_HEADINGS: dict[Look, str] = {"plain": "Read these first", "possible": "May be worth a look (the model is unsure)"}
UNREAD_HEADING = "Not read, and so not checked: another language"
POSSIBLE_CONTEXT = 145  # characters
CAUTION = (
    "Quotations were chosen by a model, and some choices will be wrong. This is no diagnosis or assessment of risk, "
    "and the absence of a flag never means that someone is safe."
)
EDITED = " Edited by the counsellor."


class Flagged(NamedTuple):
    flag: Exchange | FlaggedAside
    origin: Origin | None = None
    date: datetime.date | None = None


def flag_sections(flags: Sequence[Flagged], room: Room) -> list[Section]:
    return [
        Section(heading, [line for one in flags if one.flag.certainty == look for line in _flag_lines(one, room)], look)
        for look, heading in FLAG_HEADINGS.items()
    ]


def unread_section(unread: Sequence[tuple[Excerpt, Origin | None]], room: Room) -> Section:
    lines = [
        quoted(sentence, room.quotation)._replace(origin=origin, can_drop=False)
        for sentence, origin in unread[: room.steps]
    ]
    return Section(UNREAD_HEADING, lines + _more(len(unread) - len(lines), "more sentence"), "unread")


def step_lines(steps: Sequence[StepExcerpt] | None, room: Room, origin: Origin | None = None) -> list[Line]:
    """Hers always stay. So do the sure ones, and then the last ones, since steps are settled towards the end."""
    if steps is None:
        return [Line(remark="Nothing looked for steps: that takes the talk model.")]
    if not steps:
        return [Line(remark="None was found, though the model can miss them.")]
    best = sorted((step for step in steps if not step.added), key=lambda step: not step.unsure)[-room.steps :]
    shown, lines = [step for step in steps if step.added or step in best], []
    for step in shown:
        if step.advice:
            lines.append(quoted(step.advice, room.quotation)._replace(can_drop=False))
        lines.append(quoted(step, None if step.added else room.quotation)._replace(remark="unsure" * step.unsure))
    return [line._replace(origin=origin) for line in lines] + _more(len(steps) - len(shown), "more step")


def own_section(lines: Sequence[str]) -> Section:
    written = [part for line in lines for part in line.splitlines() if part.strip()]
    return Section("Counsellor’s notes", [Line(words=[Words(text=part)]) for part in written], own_words=True)


def _flag_lines(flagged: Flagged, room: Room) -> Iterator[Line]:
    """A heading, and then the words. In a case, the heading has the date."""
    flag, origin, date = flagged
    label = "" if not origin else wording.day(date) if date else wording.NO_DATE
    heading, about, is_brief = Line(label, origin=origin, opens=True), wording.flag_names(flag.flags), False
    if isinstance(flag, FlaggedAside):
        about += f", in text that was set aside ({flag.place})"
        heading, lines = heading._replace(aside=flag.position), [Line(words=[Words(text=flag.text)])]
    else:
        is_possible = flag.certainty == "possible"
        is_brief = is_possible and room.is_brief
        limit = min(room.context, POSSIBLE_CONTEXT) if is_possible else room.context
        heading, lines = heading._replace(flag=flag.index), (brief_lines if is_brief else exchange_lines)(flag, limit)
    if origin and not date:
        about += f" · {origin.session.name}"
    if is_brief and len(lines) == 1:
        (line,) = lines
        when = [line.label] if label and label != line.label else []
        remark = " · ".join([*when, about])
        yield line._replace(label=label or line.label, remark=remark, origin=origin, flag=heading.flag)
        return
    yield heading._replace(remark=about[:1].upper() + about[1:])
    for line in lines:
        yield line._replace(label="" if line.label == label else line.label, origin=origin)


def _more(count: int, noun: str) -> list[Line]:
    return [Line(remark=f"And {wording.counted(count, noun)}, in the full report.")] if count > 0 else []
