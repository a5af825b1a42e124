"""A batch of texts, prepared for the models. Training and serving both read text through this."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.text.encoder import Encoder
from hypersinh.text.language import is_english
from hypersinh.text.sentences import Sentence, runs_on, split_sentences

FOREIGN_SHARE = 1 / 3
# A sentence with this share of common English words is foreign only on strong evidence.
FAMILIAR_SHARE = 0.76
FRAGMENT_WORDS = 12


class _Encoded(NamedTuple):
    """Each has a row for every sentence."""

    words: list[str]
    vectors: Floats
    foreign: Array


class Passages:
    """Texts and their sentences. Each feature is computed once, however many models use it."""

    def __init__(self, texts: Sequence[str], speakers: Sequence[str] | None = None) -> None:
        """With `speakers`, the texts are the turns of one conversation, and each is read after those before it."""
        self.texts, self.is_conversation = texts, speakers is not None
        by_text = [split_sentences(text) for text in texts]
        for index, (before, speaker) in enumerate(pairwise(speakers or ()), 1):
            if before == speaker:
                by_text[index][0] = _continued(by_text[index - 1][-1], by_text[index][0])
        self.sentences = [sentence for sentences in by_text for sentence in sentences]
        self.spans = [slice(*edges) for edges in pairwise(accumulate(map(len, by_text), initial=0))]
        """Where each text's sentences lie in `sentences`."""
        self.quoted = np.array([sentence.quoted for sentence in self.sentences])
        self._encoded: dict[Encoder, _Encoded] = {}

    @cached_property
    def positions(self) -> Integers:
        """How many sentences come before each one, in its text or conversation."""
        if self.is_conversation:
            return np.arange(len(self.sentences))
        return np.concatenate([np.arange(span.stop - span.start) for span in self.spans])

    def own_sentences(self, counted: Array | None = None) -> list[Integers]:
        """The rows of each text's `counted` sentences, less quoted ones. A text with none is read as it stands."""
        own = ~self.quoted
        ranks = (own.astype(int) + (own if counted is None else own & counted)).tolist()
        groups = []
        for span in self.spans:
            best = max(ranks[span])
            groups.append(np.array([row for row in range(span.start, span.stop) if ranks[row] == best]))
        return groups

    def distinct(self, rows: Integers) -> list[int]:
        """The first of each repeated sentence, so that repeating a text does not change its reading."""
        return sorted({self.sentences[row].text: row for row in rows[::-1].tolist()}.values())

    def words(self, encoder: Encoder) -> list[str]:
        """Each sentence as the encoder reads it."""
        return self._encode(encoder).words

    def sentence_vectors(self, encoder: Encoder) -> Floats:
        return self._encode(encoder).vectors

    def text_vectors(self, encoder: Encoder) -> Floats:
        """Each text's sentence vectors, averaged by length."""
        return self._mean_by_length(self.sentence_vectors(encoder))

    def foreign(self, encoder: Encoder) -> tuple[Array, Array]:
        """Which sentences, and which texts, are not in English."""
        sentences = self._encode(encoder).foreign
        return sentences, self._mean_by_length(sentences[:, None])[:, 0] >= FOREIGN_SHARE

    @cached_property
    def _lengths(self) -> Floats:
        return np.array([sentence.end - sentence.start for sentence in self.sentences], np.float32)[:, None]

    def _mean_by_length(self, rows: Array) -> Floats:
        starts = [span.start for span in self.spans]
        means: Floats = np.add.reduceat(rows * self._lengths, starts) / np.add.reduceat(self._lengths, starts)
        return means

    def _encode(self, encoder: Encoder) -> _Encoded:
        if encoder not in self._encoded:
            distinct = {text: row for row, text in enumerate(dict.fromkeys(s.text for s in self.sentences))}
            words = [encoder.words(text) for text in distinct]
            tokens = [encoder.word_tokens(text) for text in words]
            unfamiliar = (encoder.familiar_share(ids) < FAMILIAR_SHARE for ids in tokens)
            foreign = np.array([not is_english(t, guess=guess) for t, guess in zip(distinct, unfamiliar, strict=True)])
            rows = [distinct[sentence.text] for sentence in self.sentences]
            self._encoded[encoder] = _Encoded(
                [words[row] for row in rows], encoder.token_vectors(tokens)[rows], self._with_neighbours(foreign[rows])
            )
        return self._encoded[encoder]

    def _with_neighbours(self, foreign: Array) -> Array:
        """Short sentences may each be too little to tell from, while the whole text is plainly not English."""
        for text, span in zip(self.texts, self.spans, strict=True):
            if span.stop - span.start > 1 and not is_english(text):
                foreign[span] = [not is_english(sentence.text, guess=True) for sentence in self.sentences[span]]
        return foreign


def _continued(before: Sentence, sentence: Sentence) -> Sentence:
    """A message that carries on from its sender's last, a few words at a time, is read with it."""
    joined = f"{before.text} {sentence.text}"
    is_fragment = len(joined.split()) <= FRAGMENT_WORDS and runs_on(before.text, sentence.text)
    return sentence._replace(text=joined) if is_fragment else sentence
