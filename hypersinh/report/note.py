"""Chooses what the one-page note says. Each line is a count, a quotation or the counsellor's own."""

from collections.abc import Iterator, Sequence
from functools import partial

from hypersinh.inference.flags import READ_FIRST, TOPIC
from hypersinh.report import wording
from hypersinh.report.sections import CAUTION, EDITED, Flagged, flag_sections, own_section, step_lines, unread_section
from hypersinh.report.sheet import Line, Room, Section, Sheet, fitted, quoted
from hypersinh.timeline.edits import Edits
from hypersinh.timeline.excerpts import Excerpt, excerpt, exchange, flagged_aside, quoted_excerpt, step_excerpts
from hypersinh.timeline.provenance import flag_notes
from hypersinh.timeline.readings import fluency, fullness, is_own, tone_of
from hypersinh.timeline.results import JournalResult, Passage, Shift, Theme, TranscriptResult
from hypersinh.timeline.shifts import SHORTEST_RUN, mean_tone

MAIN_TOPICS = 6
RECURRING = 5  # sentences

Analysed = TranscriptResult | JournalResult


def write_note(result: Analysed) -> Sheet:
    return fitted(partial(_note, result))


def main_topics(topics: Sequence[Theme]) -> list[Theme]:
    """Beside a topic that keeps coming up, a single sentence is a passing mention, and often a misreading."""
    return [topic for topic in topics[:MAIN_TOPICS] if topic.sentences > 1 or topics[0].sentences < RECURRING]


def _note(result: Analysed, room: Room) -> Sheet:
    summary, passages, edits = result.summary, result.passages, result.edits or Edits()
    is_session = isinstance(result, TranscriptResult)

    flagged = [Flagged(exchange(flag, passages)) for flag in summary.flagged]
    flagged += map(Flagged, flagged_aside(result.set_aside))
    flags = [
        *flag_sections(flagged, room),
        unread_section([(quoted_excerpt(sentence, passages), None) for sentence in summary.unread], room),
    ]
    if passages[0].flags is not None and not any(section.lines for section in flags):
        were_any = summary.dismissed or edits.dismissed_aside
        flags = [Section("Flags", [Line(remark="No flag remains." if were_any else "Nothing was flagged.")])]
    added, steps = {place.key for place in edits.added}, step_excerpts(summary.steps, passages)
    quotations = [quoted_excerpt(quotation, passages) for quotation in summary.quotations if quotation.key in added]
    sections = [
        *flags,
        Section("Main topics", [*_topic_lines(result, room, added), *_category_lines(result, room)]),
        Section("In their words", [quoted(quotation, None) for quotation in quotations]),
        Section("What changed", list(_change_lines(result, room, edits))),
        Section(
            "Agreed steps" if is_session else "Steps planned", step_lines(steps, room) if steps or is_session else []
        ),
        own_section(edits.lines),
    ]
    facts = wording.overview(result)
    if not result.date:
        facts.insert(0, "No date given")
    elif isinstance(result, JournalResult) and result.date != result.entries[-1].date:
        facts.insert(0, wording.day(result.date))
    return Sheet(
        title="Session note" if is_session else "Journal note",
        facts=" · ".join(facts),
        notices=[note for note in summary.notes if note not in flag_notes(result.set_aside)],
        sections=[section for section in sections if section.lines],
        foot=CAUTION + EDITED * (edits != Edits(date=edits.date)),
    )


def _topic_lines(result: Analysed, room: Room, added: set[tuple[int, int]]) -> Iterator[Line]:
    """The flags stand above, with all their words, so they take no topic's place."""
    topics = [topic for topic in result.summary.topics if topic.label not in READ_FIRST]
    shown = main_topics(topics)[: room.topics]
    named = isinstance(result, TranscriptResult) and len(result.clients) > 1
    for topic in topics:
        quotation, label = topic.quotation, topic.label.capitalize()
        if quotation.key in added or (topic in shown and not quotation.dropped):
            source = quoted_excerpt(quotation, result.passages)
            yield quoted(source, None if quotation.key in added else room.quotation, label, named=named)
        elif topic in shown:
            yield Line(label, remark=wording.counted(topic.sentences, "sentence"), is_named=True)
    if rest := [
        topic.label for topic in main_topics(topics) if topic not in shown and topic.quotation.key not in added
    ]:
        yield Line("Also", remark=", ".join(rest), is_named=True)
    if not topics and TOPIC in result.passages[0].predictions:
        yield Line(remark="No other topic stood out." if result.summary.topics else "No topic stood out.")


def _category_lines(result: Analysed, room: Room) -> Iterator[Line]:
    for model, themes in result.summary.categories.items():
        counts = [f"{t.label} ({wording.counted(t.sentences, 'sentence')})" for t in main_topics(themes)[: room.topics]]
        if counts:
            yield Line(model.capitalize(), remark=", ".join(counts), is_named=True)


def _change_lines(result: Analysed, room: Room, edits: Edits) -> Iterator[Line]:
    if (tone := mean_tone(result.passages)) is not None and not result.shifts:
        enough = sum(passage.counted for passage in result.passages)
        verdict = "No lasting shift stands out" if enough >= 2 * SHORTEST_RUN else "There is too little to show a shift"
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
            (index, number): (1 + lean * tone_of(read)) * fullness(text) * fluency(text)
            for index in indices
            for number, read in enumerate(passages[index].sentences)
            if is_own(passages[index].text, read) and not read.courtesy
            for text in [passages[index].text[read.start : read.end]]
        }
        if worth:
            index, number = max(worth, key=worth.__getitem__)
            yield label, excerpt(passages[index], number)


def _more(count: int, noun: str) -> list[Line]:
    return [Line(remark=f"And {wording.counted(count, noun)}, in the full report.")] if count > 0 else []
