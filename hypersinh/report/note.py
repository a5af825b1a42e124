"""Chooses what the one-page note says. Each line is a count, a quotation or the counsellor's own."""

from collections.abc import Iterator, Sequence
from functools import partial

from hypersinh.inference.flags import READ_FIRST, TOPIC
from hypersinh.report import wording
from hypersinh.report.sheet import Line, Look, Room, Section, Sheet, exchange_lines, fitted, quoted
from hypersinh.timeline.edits import Edits
from hypersinh.timeline.excerpts import Excerpt, Exchange, Words, excerpt, exchange
from hypersinh.timeline.provenance import SetAside, flag_notes
from hypersinh.timeline.readings import fullness, is_own, tone_of
from hypersinh.timeline.results import JournalResult, Passage, Quotation, Shift, Theme, TranscriptResult
from hypersinh.timeline.shifts import SHORTEST_RUN, mean_tone

MAIN_TOPICS = 6
RECURRING = 5  # sentences
FLAG_HEADINGS: dict[Look, str] = {"plain": "Read these first", "possible": "May be worth a look"}
UNREAD_HEADING = "Not read, and so not checked: another language"
CAUTION = (
    "Quotations were chosen by a model, and some choices will be wrong. This is no diagnosis or assessment of risk, "
    "and the absence of a flag never means that someone is safe."
)

Analysed = TranscriptResult | JournalResult


def write_note(result: Analysed) -> Sheet:
    return fitted(partial(_note, result))


def main_topics(topics: Sequence[Theme]) -> list[Theme]:
    """Beside a topic that keeps coming up, a single sentence is a passing mention, and often a misreading."""
    return [topic for topic in topics[:MAIN_TOPICS] if topic.sentences > 1 or topics[0].sentences < RECURRING]


def flag_sections(flags: Sequence[tuple[Exchange, str]], room: Room) -> list[Section]:
    """Each flag comes with a label for its margin."""
    sections = []
    for look, heading in FLAG_HEADINGS.items():
        limit = room.context if look == "plain" else min(room.context, 145)
        groups = [(exchange_lines(flag, limit), label) for flag, label in flags if flag.certainty == look]
        lines = [line for (first, *rest), label in groups for line in (first._replace(label=label), *rest)]
        sections.append(Section(heading, lines, look))
    return sections


def aside_section(set_aside: Sequence[tuple[SetAside, str]]) -> Section:
    lines = [
        Line(label, words=[Words(text=aside.text)], remark=wording.flag_names(aside.flags))
        for aside, label in set_aside
        if aside.flags
    ]
    return Section("Flagged elsewhere in the file", lines, "plain")


def unread_section(unread: Sequence[Excerpt], room: Room) -> Section:
    lines = [quoted(sentence, room.quotation) for sentence in unread[: room.steps]]
    return Section(UNREAD_HEADING, lines + _more(len(unread) - len(lines), "more sentence"), "unread")


def step_lines(steps: Sequence[Excerpt] | None, room: Room) -> list[Line]:
    """Steps are settled towards the end, so the last ones stay."""
    if not steps:
        return [Line(remark="Nothing looked for steps: that takes the talk model." if steps is None else "None found.")]
    return [quoted(step, room.quotation) for step in steps[-room.steps :]] + _more(
        len(steps) - room.steps, "earlier step"
    )


def own_section(lines: Sequence[str]) -> Section:
    written = [part for line in lines for part in line.splitlines() if part.strip()]
    return Section("Counsellor’s notes", [Line(words=[Words(text=part)]) for part in written], own_words=True)


def _note(result: Analysed, room: Room) -> Sheet:
    summary, passages, edits = result.summary, result.passages, result.edits or Edits()
    is_session = isinstance(result, TranscriptResult)

    def source(quotation: Quotation) -> Excerpt:
        return excerpt(passages[quotation.index], quotation.sentence)

    flags = [
        *flag_sections([(exchange(flag, passages), "") for flag in summary.flagged], room),
        aside_section([(aside, aside.place) for aside in result.set_aside]),
        unread_section(list(map(source, summary.unread)), room),
    ]
    if passages[0].flags is not None and not any(section.lines for section in flags):
        flags = [Section("Flags", [Line(remark="None stands." if summary.dismissed else "Nothing was flagged.")])]
    added = {place.key for place in edits.added}
    steps = None if summary.steps is None else list(map(source, summary.steps))
    sections = [
        *flags,
        Section("Main topics", list(_topic_lines(result, room, added))),
        Section("In their words", [quoted(source(q), None) for q in summary.quotations if q.key in added]),
        Section("What changed", list(_change_lines(result, room, edits))),
        Section(
            "Agreed steps" if is_session else "Steps planned", step_lines(steps, room) if steps or is_session else []
        ),
        own_section(edits.lines),
    ]
    facts = wording.overview(result)
    if not result.date:
        facts.insert(0, "No date given")
    elif edits.date and not is_session:
        facts.insert(0, wording.day(edits.date))
    return Sheet(
        title="Session note" if is_session else "Journal note",
        facts=" · ".join(facts),
        notices=[note for note in summary.notes if note not in flag_notes(result.set_aside)],
        sections=[section for section in sections if section.lines],
        foot=CAUTION + " Edited by the counsellor." * (edits != Edits(date=edits.date)),
    )


def _topic_lines(result: Analysed, room: Room, added: set[tuple[int, int]]) -> Iterator[Line]:
    """The flags stand above, with all their words, so they take no topic's place."""
    topics = [topic for topic in result.summary.topics if topic.label not in READ_FIRST]
    shown = main_topics(topics)[: room.topics]
    named = isinstance(result, TranscriptResult) and len(result.clients) > 1
    for topic in topics:
        quotation, label = topic.quotation, topic.label.capitalize()
        if quotation.key in added or (topic in shown and not quotation.dropped):
            source = excerpt(result.passages[quotation.index], quotation.sentence)
            yield quoted(source, None if quotation.key in added else room.quotation, label, named=named)
        elif topic in shown:
            yield Line(label, remark=wording.counted(topic.sentences, "sentence"))
    if rest := [
        topic.label for topic in main_topics(topics) if topic not in shown and topic.quotation.key not in added
    ]:
        yield Line("Also", remark=", ".join(rest))
    if not topics and TOPIC in result.passages[0].predictions:
        yield Line(remark="No other topic stood out." if result.summary.topics else "No topic stood out.")


def _change_lines(result: Analysed, room: Room, edits: Edits) -> Iterator[Line]:
    if (tone := mean_tone(result.passages)) is not None and not result.shifts:
        enough = sum(passage.counted for passage in result.passages)
        verdict = "No lasting shift stands out" if enough >= 2 * SHORTEST_RUN else "Too little to tell a shift from"
        yield Line(remark=f"{verdict}. Overall, the words are {wording.tone_words(tone)}.")
    dropped = {place.key for place in edits.dropped}
    for number, shift in enumerate(result.shifts, 1):
        when = wording.when(result.passages[shift.index])
        before, after = wording.tone_words(shift.tone_before), wording.tone_words(shift.tone_after)
        detail = f": {before} before, {after} after." if before != after else "."
        yield Line(when, remark=f"The words turn {wording.shift_words(shift)}{detail}", opens=True)
        if number == len(result.shifts) and room.topics > 2:
            for label, source in _before_and_after(shift, result.passages):
                if (source.index, source.sentence) not in dropped:
                    yield quoted(source, room.quotation, label, named=False)


def _before_and_after(shift: Shift, passages: Sequence[Passage]) -> Iterator[tuple[str, Excerpt]]:
    towards = 1 if shift.direction == "positive" else -1
    for label, indices, lean in (("Before", shift.before, -towards), ("After", shift.after, towards)):
        worth = {
            (index, number): (1 + lean * tone_of(read)) * fullness(passages[index].text[read.start : read.end])
            for index in indices
            for number, read in enumerate(passages[index].sentences)
            if is_own(passages[index].text, read) and not read.courtesy
        }
        if worth:
            index, number = max(worth, key=worth.__getitem__)
            yield label, excerpt(passages[index], number)


def _more(count: int, noun: str) -> list[Line]:
    return [Line(remark=f"And {wording.counted(count, noun)}, in the full report.")] if count > 0 else []
