"""Flags, steps and quotations together with their words, so that they can be shown without the whole transcript."""

import datetime
from collections.abc import Sequence
from typing import Annotated

from hypersinh.results import OMIT_IF_FALSE, OMIT_IF_NONE, Result
from hypersinh.timeline.inputs import Seconds
from hypersinh.timeline.results import EntryResult, Flag, Passage, TurnResult


class Words(Result):
    text: str
    flagged: Annotated[bool, OMIT_IF_FALSE] = False


class Excerpt(Result):
    """A turn or an entry, or one sentence of it."""

    index: int
    sentence: Annotated[int | None, OMIT_IF_NONE] = None
    speaker: Annotated[str | None, OMIT_IF_NONE] = None
    start: Annotated[Seconds | None, OMIT_IF_NONE] = None
    date: Annotated[datetime.date | None, OMIT_IF_NONE] = None
    """An entry's."""
    words: list[Words]
    """Sentence by sentence."""


class Exchange(Flag):
    """A flag with the words of its exchange."""

    excerpts: list[Excerpt]


def excerpt(passage: Passage, sentence: int | None = None) -> Excerpt:
    flagged = {number for flag in passage.flags or () for number in flag.sentences}
    reads = enumerate(passage.sentences) if sentence is None else [(sentence, passage.sentences[sentence])]
    return Excerpt(
        index=passage.index,
        sentence=sentence,
        speaker=passage.speaker if isinstance(passage, TurnResult) else None,
        start=passage.start if isinstance(passage, TurnResult) else None,
        date=passage.date if isinstance(passage, EntryResult) else None,
        words=[Words(text=passage.text[read.start : read.end], flagged=number in flagged) for number, read in reads],
    )


def exchange(flag: Flag, passages: Sequence[Passage]) -> Exchange:
    return Exchange(**vars(flag), excerpts=[excerpt(passages[index]) for index in flag.exchange])
