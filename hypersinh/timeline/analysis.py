"""Puts the models' readings of a transcript or a journal together."""

import datetime
from collections.abc import Mapping, Sequence

from hypersinh.inference.texts import Reading
from hypersinh.results import TextResult
from hypersinh.timeline.flags import entry_flags, exchange_flags
from hypersinh.timeline.inputs import Point, Turn, name_key
from hypersinh.timeline.mismatches import SeenFrame, client_glimpses, find_mismatches
from hypersinh.timeline.readings import has_tone, is_own
from hypersinh.timeline.results import EntryResult, JournalResult, Speaker, TranscriptResult, TurnResult
from hypersinh.timeline.shifts import find_shifts
from hypersinh.timeline.summary import summarise
from hypersinh.timeline.talk import agreed_steps, counsellor_talk

LASTING_SHARE = 0.1  # of a session, so that greetings and goodbyes make no shift


def analyse_transcript(
    turns: Sequence[Turn], reading: Reading, speakers: Mapping[str, Speaker], *, client_guessed: bool
) -> TranscriptResult:
    results = []
    for index, (turn, read) in enumerate(zip(turns, reading.results, strict=True)):
        speaker = speakers[name_key(turn.speaker)]
        counted = speaker.is_client and _says_something(turn.text, read)
        results.append(TurnResult(**vars(read), **vars(turn) | {"speaker": speaker.name}, index=index, counted=counted))

    clients = {speaker.name for speaker in speakers.values() if speaker.is_client}
    spoken = [turn for turn in results if turn.speaker in clients]
    summary = summarise(
        results, spoken, exchange_flags(results, clients), reading, _speaker_notes(list(speakers.values()))
    )
    summary.steps = agreed_steps(results, summary.flagged)
    return TranscriptResult(
        summary=summary,
        speakers=list(speakers.values()),
        client_guessed=client_guessed,
        counsellor=counsellor_talk(results, clients),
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


def analyse_journal(entries: Sequence[tuple[datetime.datetime, str]], reading: Reading) -> JournalResult:
    results = [
        EntryResult(**vars(read), index=index, date=when.date(), text=text, counted=_says_something(text, read))
        for index, ((when, text), read) in enumerate(zip(entries, reading.results, strict=True))
    ]
    summary = summarise(results, results, entry_flags(results), reading)
    summary.steps = agreed_steps(results, summary.flagged)
    return JournalResult(summary=summary, shifts=find_shifts(results), entries=results)


def _says_something(text: str, read: TextResult) -> bool:
    return any(is_own(text, sentence) and not sentence.courtesy for sentence in read.sentences)


def _speaker_notes(speakers: Sequence[Speaker]) -> list[str]:
    if any(speaker.is_client for speaker in speakers):
        return []
    return [
        "No speaker is known to be the client, so nothing is summed up. "
        "Add the speakers' names to the file or, if all the words are the client's, choose that speaker as the client."
    ]
