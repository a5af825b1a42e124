"""Applies a counsellor's edits to a transcript's or a journal's result, and sums it up again. No model runs."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, cast

from hypersinh.errors import InputError
from hypersinh.inference.flags import READ_FIRST, TOPIC
from hypersinh.results import Prediction
from hypersinh.timeline.analysis import LASTING_SHARE
from hypersinh.timeline.corrections import check_places, corrected, without_flags
from hypersinh.timeline.edits import Edits, GivenEdits, take_edits
from hypersinh.timeline.flags import entry_flags, exchange_flags
from hypersinh.timeline.provenance import SetAside, flag_notes
from hypersinh.timeline.readings import EMOTION, SENTIMENT, labels_of
from hypersinh.timeline.results import Flag, JournalResult, Passage, Quotation, Step, Summary, Theme, TranscriptResult
from hypersinh.timeline.shifts import find_shifts
from hypersinh.timeline.summary import sentences_of, summarise
from hypersinh.timeline.talk import agreed_steps, counsellor_talk

Analysed = TypeVar("Analysed", bound=TranscriptResult | JournalResult)
Quoted = TypeVar("Quoted", bound=Quotation)


def apply_edits(result: Analysed, given: GivenEdits) -> Analysed:
    """A new result, which keeps the edits as `edits`.

    apply_edits(result, {"dismissed": [14], "lines": ["Review in two weeks."]}).summary.flagged  # none at turn 14
    """
    edits = take_edits(given)
    if edits == Edits():
        return result
    if result.edits:
        raise InputError("This result has been edited. Apply all the edits at once, to the analyser's own.", "edits")
    check_places(edits, result.passages)
    edited = result.model_copy(update={"edits": edits, "summary": result.summary.model_copy(deep=True)})
    if edits.dismissed or edits.corrections:
        _relabel(edited, edits)
    edited.set_aside, edited.summary.notes = dismiss_aside(
        result.set_aside, result.summary.notes, edits.dismissed_aside
    )
    _requote(edited.summary, edited.passages, edits)
    return cast(Analysed, edited)


def _relabel(result: TranscriptResult | JournalResult, edits: Edits) -> None:
    """A correction can raise a flag within a dismissed exchange, so only a flag that she has seen is dismissed."""
    before, waiting = result.passages, set(edits.dismissed)
    passages, dismissed = _dismiss(before, result.summary.flagged, waiting)
    passages = corrected(passages, edits.corrections)
    passages, later = _dismiss(passages, _flags(result, passages), waiting - {flag.index for flag in dismissed})
    flagged, earlier = _flags(result, passages), _EarlierReading(result.summary, before, passages)
    if isinstance(result, TranscriptResult):
        result.turns, spoken = passages, [turn for turn in passages if turn.speaker in result.clients]
        result.counsellor = counsellor_talk(passages, result.clients)
        result.mismatches = [m for m in result.mismatches if m.sentiment in labels_of(passages[m.index], SENTIMENT)]
        result.shifts = find_shifts(passages, LASTING_SHARE)
    else:
        result.entries = spoken = passages
        result.shifts = find_shifts(passages)
    notes, result.summary = result.summary.notes, summarise(passages, spoken, flagged, earlier)
    result.summary.notes = notes
    result.summary.steps = agreed_steps(passages, flagged)
    result.summary.dismissed = sorted(dismissed + later, key=lambda flag: flag.index)


def _dismiss(passages: Sequence[Any], flagged: Sequence[Flag], indices: set[int]) -> tuple[list[Any], list[Flag]]:
    dismissed = [flag for flag in flagged if flag.index in indices]
    cleared = {index for flag in dismissed for index in flag.exchange}
    return [without_flags(passage) if passage.index in cleared else passage for passage in passages], dismissed


def _flags(result: TranscriptResult | JournalResult, passages: Sequence[Any]) -> list[Flag]:
    return exchange_flags(passages, result.clients) if isinstance(result, TranscriptResult) else entry_flags(passages)


def dismiss_aside(
    set_aside: Sequence[SetAside], notes: Sequence[str], positions: Sequence[int]
) -> tuple[list[SetAside], list[str]]:
    """The text that was set aside and the notes, without these flags."""
    if any(at >= len(set_aside) for at in positions):
        raise InputError("edits.dismissed_aside names text that is not there.", "edits.dismissed_aside")
    kept, stale = list(set_aside), flag_notes(set_aside)
    for at in positions:
        kept[at] = kept[at].model_copy(update={"flags": []})
    return kept, flag_notes(kept) + [note for note in notes if note not in stale]


def _requote(summary: Summary, passages: Sequence[Passage], edits: Edits) -> None:
    """A sentence that she adds stands for its topic, if she dropped that topic's own."""
    dropped = {place.key for place in edits.dropped}
    places = sorted({place.key for place in edits.added} - dropped)
    indices = {place.index for place in (*edits.added, *edits.steps)}
    sentences = {index: sentences_of(passages[index]) for index in indices}
    added = [sentences[index][number] for index, number in places]

    def kept(quotations: Iterable[Quoted]) -> list[Quoted]:
        return sorted({q.key: q for q in quotations if q.key not in dropped}.values(), key=lambda q: q.key)

    for theme in (*summary.topics, *summary.emotions, *(t for themes in summary.categories.values() for t in themes)):
        theme.quotation = theme.quotation.model_copy(update={"dropped": theme.quotation.key in dropped})
    for topic in summary.topics:
        if topic.quotation.dropped and (same := [s for s in added if topic.label in labels_of(s.read, TOPIC)]):
            topic.quotation = same[0].quotation
            added.remove(same[0])
    summary.quotations = kept([*summary.quotations, *(sentence.quotation for sentence in added)])
    steps = [Step(**vars(sentences[place.index][place.sentence].quotation), added=True) for place in edits.steps]
    if steps or summary.steps:
        summary.steps = kept([*(summary.steps or ()), *steps])


class _EarlierReading:
    """Stands in for the models' reading of all the client's words: their ranking holds, but for what she changed."""

    def __init__(self, summary: Summary, before: Sequence[Passage], after: Sequence[Passage]) -> None:
        self._themes: dict[str, list[Theme]] = {TOPIC: summary.topics, EMOTION: summary.emotions, **summary.categories}
        self._before, self._after = before, after

    def overall(self, name: str, sentences: Iterable[tuple[int, int]]) -> Prediction | None:
        pairs = [(self._before[index].sentences[n], self._after[index].sentences[n]) for index, n in sentences]
        if not pairs or not (read := pairs[0][1].predictions.get(name)) or not read.scores:
            return None
        now = {label for _, new in pairs for label in labels_of(new, name)}
        gone = {label for old, _ in pairs for label in labels_of(old, name)} - now
        given = [label for old, new in pairs for label in labels_of(new, name) if label not in labels_of(old, name)]
        labels = [theme.label for theme in self._themes.get(name, ())] + given
        labels = [
            label for label in dict.fromkeys(labels) if label in now or not (label in gone or label in READ_FIRST)
        ]
        scores = dict.fromkeys(read.scores, 0.0) | {label: 1 / rank for rank, label in enumerate(labels, 1)}
        return read.model_copy(update={"labels": labels, "scores": scores})
