"""A batch of texts, prepared for the models. Training and serving both read text through this."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.text.encoder import Encoder
from hypersinh.text.language import is_english
from hypersinh.text.sentences import split_sentences

FOREIGN_SHARE = 1 / 3
# A sentence with this share of common English words is foreign only on strong evidence.
FAMILIAR_SHARE = 0.65


class Passages:
    """Texts and their sentences. Each feature is computed once, however many models use it."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        by_text = [split_sentences(text) for text in texts]
        self.sentences = [sentence for sentences in by_text for sentence in sentences]
        self.spans = [slice(*edges) for edges in pairwise(accumulate(map(len, by_text), initial=0))]
        """Where each text's sentences lie in `sentences`."""
        self._encoded: dict[Encoder, tuple[Floats, Array]] = {}

    def sentence_vectors(self, encoder: Encoder) -> Floats:
        return self._encode(encoder)[0]

    def text_vectors(self, encoder: Encoder) -> Floats:
        """Each text's sentence vectors, averaged by length."""
        return self._mean_by_length(self.sentence_vectors(encoder))

    def foreign(self, encoder: Encoder) -> tuple[Array, Array]:
        """Which sentences, and which texts, are not in English."""
        sentences = self._encode(encoder)[1].copy()
        texts = self._mean_by_length(sentences[:, None])[:, 0] >= FOREIGN_SHARE
        for index in self._foreign_as_a_whole:
            texts[index] = sentences[self.spans[index]] = True
        return sentences, texts

    @cached_property
    def _foreign_as_a_whole(self) -> list[int]:
        """Short sentences may each be too little to tell from, while the whole is plain."""
        longer = (index for index, span in enumerate(self.spans) if span.stop - span.start > 1)
        return [index for index in longer if not is_english(self.texts[index])]

    @cached_property
    def _lengths(self) -> Floats:
        return np.array([sentence.end - sentence.start for sentence in self.sentences], np.float32)[:, None]

    def _mean_by_length(self, rows: Array) -> Floats:
        starts = [span.start for span in self.spans]
        means: Floats = np.add.reduceat(rows * self._lengths, starts) / np.add.reduceat(self._lengths, starts)
        return means

    def _encode(self, encoder: Encoder) -> tuple[Floats, Array]:
        if encoder not in self._encoded:
            distinct = {text: row for row, text in enumerate(dict.fromkeys(s.text for s in self.sentences))}
            tokens = [encoder.tokens(text) for text in distinct]
            unfamiliar = (encoder.familiar_share(ids) < FAMILIAR_SHARE for ids in tokens)
            foreign = np.array([not is_english(t, guess=guess) for t, guess in zip(distinct, unfamiliar, strict=True)])
            rows = [distinct[sentence.text] for sentence in self.sentences]
            self._encoded[encoder] = encoder.token_vectors(tokens)[rows], foreign[rows]
        return self._encoded[encoder]
