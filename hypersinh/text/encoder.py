"""The shared sentence encoder: one pass over a sentence feeds every head."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from hypersinh.arrays import Floats
from hypersinh.engines import OnnxNetwork
from hypersinh.store.manifest import ENCODER_FILES
from hypersinh.text.normalise import normalise, simplify

MAX_TOKENS = 128
COMMON_TOKENS = 8_000  # the vocabulary is in order of frequency
COMMON_SHORT_TOKENS = 2_400  # a rarer word of one or two letters could be in any language
BATCH_TOKENS = 256  # more would no longer fit the processor's cache
BATCHES_PER_THREAD = 2  # fewer do not pay for a thread
FIRST_NAMES = "first_names"
"""The key in the network's metadata that lists them. An encoder without it is of format 1."""


class Encoder:
    """Sentences of equal length share a batch, and threads take different batches.

    With fixed scales and no padding, a sentence's vector does not depend on its company. A format 1 encoder
    scales each batch afresh, so it reads a sentence at a time, in the form that its heads learnt from.
    """

    def __init__(self, folder: Path, threads: int = 1) -> None:
        network_file, tokenizer_file = ENCODER_FILES
        self._network = OnnxNetwork(folder / network_file)
        self._tokenizer = Tokenizer.from_file(str(folder / tokenizer_file)).compile()
        self._threads = threads
        names = self._network.metadata.get(FIRST_NAMES)
        self._names = None if names is None else frozenset(names.split())
        self._batch_tokens = 0 if names is None else BATCH_TOKENS

    def words(self, sentence: str) -> str:
        """The form in which the encoder learnt to read a sentence."""
        return normalise(sentence) if self._names is None else simplify(sentence, self._names)

    def tokens(self, sentence: str) -> list[int]:
        return self.word_tokens(self.words(sentence))

    def word_tokens(self, words: str) -> list[int]:
        """Token ids, between the start and end marks."""
        return self._tokenizer.encode(words, encode_special_tokens=True).ids

    def familiar_share(self, tokens: list[int]) -> float:
        """The share of a sentence's words that are common in English. A rarer word that it knows whole counts half."""
        pieces = [(token, self._tokenizer.id_to_token(token) or "") for token in tokens[1:]]
        common = [
            (1 if token < COMMON_TOKENS else 0.5) * (piece.isascii() and not following.startswith("##"))
            for (token, piece), (_, following) in pairwise(pieces)
            if piece.isalpha() and (len(piece) > 2 or token < COMMON_SHORT_TOKENS or following.startswith("##"))
        ]
        return (sum(common) + 1) / (len(common) + 1)  # a word or two get the benefit of the doubt

    def vectors(self, sentences: Sequence[str]) -> Floats:
        """One vector a sentence."""
        return self.token_vectors([self.tokens(sentence) for sentence in sentences])

    def token_vectors(self, sentences: Sequence[list[int]]) -> Floats:
        by_sentence = [_pieces(tokens) for tokens in sentences]
        pieces = [piece for own in by_sentence for piece in own]
        vectors = np.empty((len(pieces), self._network.width), np.float32)

        def encode(rows: list[int]) -> None:
            vectors[rows] = self._network(np.array([pieces[row] for row in rows], np.int32))

        batches = self._batches(pieces)
        if (threads := min(self._threads, len(batches) // BATCHES_PER_THREAD)) > 1:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(encode, batches))
        else:
            for rows in batches:
                encode(rows)
        if len(pieces) == len(sentences):
            return vectors
        counts = np.array([len(own) for own in by_sentence])
        means: Floats = np.add.reduceat(vectors, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
        return means

    def _batches(self, pieces: Sequence[list[int]]) -> list[list[int]]:
        """The rows of each batch. The longest come first, so that threads finish together."""
        by_length: dict[int, list[int]] = defaultdict(list)
        for row, piece in enumerate(pieces):
            by_length[len(piece)].append(row)
        batches = []
        for length, rows in sorted(by_length.items(), reverse=True):
            size = max(1, self._batch_tokens // length)
            batches += [rows[first : first + size] for first in range(0, len(rows), size)]
        return batches


def _pieces(tokens: list[int]) -> list[list[int]]:
    """Even pieces of at most `MAX_TOKENS`, each between the marks."""
    if len(tokens) <= MAX_TOKENS:
        return [tokens]
    start, *inner, end = tokens
    count = -(-len(inner) // (MAX_TOKENS - 2))
    edges = (len(inner) * index // count for index in range(count + 1))
    return [[start, *inner[first:last], end] for first, last in pairwise(edges)]
