"""Puts the models' readings of a transcript or a journal together."""

import datetime
from collections.abc import Mapping, Sequence

from hypersinh.results import TextResult
from hypersinh.timeline.inputs import UNNAMED, Point, Turn, name_key
from hypersinh.timeline.mismatches import SeenFrame, client_glimpses, find_mismatches
from hypersinh.timeline.readings import has_tone, is_filler, is_foreign
from hypersinh.timeline.results import EntryResult, JournalResult, Speaker, TranscriptResult, TurnResult
from hypersinh.timeline.shifts import find_shifts
from hypersinh.timeline.summary import summarise

LASTING_SHARE = 0.1  # of a session, so that greetings and goodbyes make no shift


def analyse_transcript(
    turns: Sequence[Turn], readings: Sequence[TextResult], speakers: Mapping[str, Speaker], *, client_guessed: bool
) -> TranscriptResult:
    results = []
    for index, (turn, reading) in enumerate(zip(turns, readings, strict=True)):
        speaker = speakers[name_key(turn.speaker)]
        counted = speaker.is_client and _says_something(turn.text, reading)
        results.append(
            TurnResult(**vars(reading), **vars(turn) | {"speaker": speaker.name}, index=index, counted=counted)
        )

    summary = summarise(results, _speaker_notes(list(speakers.values())))
    replies = _replies(results)
    for flag in summary.flagged:
        flag.reply = replies[flag.index]
    return TranscriptResult(
        summary=summary,
        speakers=list(speakers.values()),
        client_guessed=client_guessed,
        shifts=find_shifts(results, LASTING_SHARE),
        mismatches=[],
        frames_compared=0,
        turns=results,
    )


def compare_frames(result: TranscriptResult, frames: Sequence[SeenFrame] | None, client_face: Point | None) -> None:
    """Add the mismatches to a result, or a note on why there can be none. `None` means no model read the frames."""
    notes = result.summary.notes
    if frames is None or not has_tone(result.turns[0]):
        notes.append("The recording was not used: that takes both the sentiment and the expression model.")
    elif sum(speaker.is_client for speaker in result.speakers) > 1:
        notes.append("The recording was not used: with several clients, choose the one whose face it shows.")
    else:
        glimpses = client_glimpses(frames, client_face)
        result.mismatches, result.frames_compared = find_mismatches(result.turns, glimpses)
        if not client_face and any(len(frame.faces) > 1 for frame in frames):
            notes.append("Frames with several faces were left out, since none was picked as the client's.")
        elif not result.frames_compared:
            notes.append("No frame showed the client's face while the client was speaking.")


def analyse_journal(entries: Sequence[tuple[datetime.datetime, str]], readings: Sequence[TextResult]) -> JournalResult:
    results = [
        EntryResult(**vars(reading), index=index, date=when.date(), text=text, counted=_says_something(text, reading))
        for index, ((when, text), reading) in enumerate(zip(entries, readings, strict=True))
    ]
    return JournalResult(summary=summarise(results), shifts=find_shifts(results), entries=results)


def _says_something(text: str, reading: TextResult) -> bool:
    return not is_filler(text) and not is_foreign(text, reading)


def _replies(turns: Sequence[TurnResult]) -> list[int | None]:
    """For each turn, the next one by someone else."""
    replies: list[int | None] = [None] * len(turns)
    for index in reversed(range(len(turns) - 1)):
        # With no names to go by, the next turn may well be someone else's.
        changes = turns[index + 1].speaker != turns[index].speaker or turns[index].speaker == UNNAMED
        replies[index] = index + 1 if changes else replies[index + 1]
    return replies


def _speaker_notes(speakers: Sequence[Speaker]) -> list[str]:
    if any(speaker.is_client for speaker in speakers):
        return []
    return [
        "No speaker is known to be the client, so nothing is summed up. "
        "Add the speakers' names to the file or, if all the words are the client's, choose that speaker as the client."
    ]
