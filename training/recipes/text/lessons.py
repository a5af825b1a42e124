"""What the networks learn from: texts, with targets that blend people's labels and the teacher's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.text.sentences import LONGEST_SENTENCE, split_sentences

from .documents import WRITTEN, Document
from .labels import COLUMNS

GIVEN_SHARE = {WRITTEN: 0.7}
"""How much of a target is the given label. The rest is the teacher's, which also knows what nearly applies."""
PUBLIC_GIVEN_SHARE = 0.4
VARIED = "varied"
FOR_HEADS = "for heads"
UNPUNCTUATED_EVERY = 4

_PUNCTUATION = re.compile(r"""[.,!?;:"'’]""")


@dataclass(frozen=True)
class Lessons:
    texts: list[str]
    targets: Floats
    trust: Floats
    sources: Array

    @property
    def epoch(self) -> Array:
        """The rows of one pass. Our own examples come twice as often, being nearest to what clients say."""
        repeats = np.where(self.sources == WRITTEN, 2, 1)
        if VARIED in self.sources:  # these far outnumber the real sentences
            repeats[self.sources != VARIED] *= 2
        return np.repeat(np.arange(len(self.texts)), repeats)


def whole_lessons(documents: Sequence[Document]) -> Lessons:
    """Each labelled document as it stands."""
    labelled = [document for document in documents if document.trust.any()]
    return Lessons(
        [document.text for document in labelled],
        np.array([document.targets for document in labelled]),
        np.array([document.trust for document in labelled]),
        np.array([document.source for document in labelled]),
    )


def sentences_of(documents: Sequence[Document]) -> list[list[str]]:
    return [[sentence.text for sentence in split_sentences(document.text)] for document in documents]


def sentence_lessons(documents: Sequence[Document], taught: Floats, withheld: str | None = None) -> Lessons:
    """A lesson for each sentence, from the teacher's scores for it. The labels of the `withheld` source are unused."""
    sentences = sentences_of(documents)
    spans = pairwise(accumulate(map(len, sentences), initial=0))
    texts, targets, sources = [], [], []
    for index, (document, own, (start, end)) in enumerate(zip(documents, sentences, spans, strict=True)):
        share = 0 if document.source == withheld else GIVEN_SHARE.get(document.source, PUBLIC_GIVEN_SHARE)
        rows = list(_blend(document, taught[start:end].astype(np.float32), share))
        spoken = _PUNCTUATION.sub("", document.text)
        if (
            document.source == WRITTEN
            and index % UNPUNCTUATED_EVERY == 0
            and 0 < len(spoken.split()) <= LONGEST_SENTENCE
        ):
            own, rows = [*own, spoken], [*rows, rows[0] if len(rows) == 1 else document.targets]
        texts += own
        targets += rows
        sources += [document.source] * len(own)
    return Lessons(texts, np.array(targets), np.ones_like(targets), np.array(sources))


def extended(lessons: Lessons, texts: list[str], targets: Floats, source: str) -> Lessons:
    targets = np.concatenate([lessons.targets, targets.astype(np.float32)])
    sources = np.concatenate([lessons.sources, np.full(len(texts), source)])
    return Lessons(lessons.texts + texts, targets, np.ones_like(targets), sources)


def _blend(document: Document, taught: Floats, share: float) -> Floats:
    # A document's label belongs to whichever sentence the teacher finds likeliest, and its absence to them all.
    applies = (document.targets == 0) | (taught == taught.max(axis=0))
    if len(taught) > 1:
        applies[:, COLUMNS["sentiment"]] = False  # sentences can differ from the whole
    # A weak label would cap a sure teacher's score, and is there only to steer the teacher.
    weight = share * applies * np.where(document.trust > 0.2, document.trust, 0)
    blended: Floats = (weight * document.targets + (1 - weight) * taught).astype(np.float32)
    return blended
