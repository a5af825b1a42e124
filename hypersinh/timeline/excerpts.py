"""Flags, steps and quotations together with their words, so that they can be shown without the whole transcript."""

import datetime
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from hypersinh.results import OMIT_IF_FALSE, OMIT_IF_NONE, Certainty, Result, TextFlag
from hypersinh.timeline.inputs import Seconds
from hypersinh.timeline.provenance import SetAside
from hypersinh.timeline.results import EntryResult, Flag, Passage, Quotation, Step, TurnResult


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
    possibly: Annotated[list[str], OMIT_IF_FALSE] = Field(default_factory=list)
    """The labels of the possible flags that lie within a plain one's exchange."""

    @property
    def flags(self) -> list[TextFlag]:
        """Each label with its certainty, as a text has them."""
        certainties = dict.fromkeys(self.labels, self.certainty) | dict.fromkeys(self.possibly, "possible")
        return [TextFlag(label=label, certainty=certainty, sentences=[]) for label, certainty in certainties.items()]


class StepExcerpt(Excerpt):
    """A `Step`, with who said it and when."""

    advice: Annotated[Excerpt | None, OMIT_IF_NONE] = None
    unsure: Annotated[bool, OMIT_IF_FALSE] = False
    added: Annotated[bool, OMIT_IF_FALSE] = False


class FlaggedAside(SetAside):
    position: int
    """In its file's `set_aside`."""
    certainty: Certainty
    """That of its surest flag."""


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


def quoted_excerpt(quotation: Quotation, passages: Sequence[Passage]) -> Excerpt:
    return excerpt(passages[quotation.index], quotation.sentence)


def step_excerpts(steps: Sequence[Step] | None, passages: Sequence[Passage]) -> list[StepExcerpt] | None:
    def with_source(step: Step) -> StepExcerpt:
        advice = quoted_excerpt(step.advice, passages) if step.advice else None
        return StepExcerpt(**vars(quoted_excerpt(step, passages)), advice=advice, unsure=step.unsure, added=step.added)

    return None if steps is None else list(map(with_source, steps))


def flagged_aside(set_aside: Sequence[SetAside]) -> list[FlaggedAside]:
    return [
        FlaggedAside(**vars(aside), position=at, certainty=aside.flags[0].certainty)
        for at, aside in enumerate(set_aside)
        if aside.flags
    ]


def exchange(flag: Flag, passages: Sequence[Passage]) -> Exchange:
    within = [passages[index] for index in flag.exchange]
    others = [own.label for passage in within for own in passage.flags or () if own.label not in flag.labels]
    return Exchange(**vars(flag), excerpts=list(map(excerpt, within)), possibly=list(dict.fromkeys(others)))
