"""The shared sentence encoder: one pass over a sentence feeds every head."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from hypersinh.arrays import Floats
from hypersinh.engines import OnnxNetwork
from hypersinh.store.manifest import ENCODER_FILES
from hypersinh.text.normalise import normalise

MAX_TOKENS = 128
COMMON_TOKENS = 8_000  # the vocabulary is in order of frequency
SENTENCES_PER_THREAD = 2  # fewer do not pay for a thread


class Encoder:
    """Each sentence runs alone on one thread, and threads take different sentences.

    In a batch, 8-bit arithmetic rounds a sentence differently with its company, and is barely faster.
    """

    def __init__(self, folder: Path, threads: int = 1) -> None:
        network_file, tokenizer_file = ENCODER_FILES
        self._network = OnnxNetwork(folder / network_file)
        self._tokenizer = Tokenizer.from_file(str(folder / tokenizer_file)).compile()
        self._threads = threads

    def tokens(self, sentence: str) -> list[int]:
        """Token ids, between the start and end marks."""
        return self._tokenizer.encode(normalise(sentence), encode_special_tokens=True).ids

    def familiar_share(self, tokens: list[int]) -> float:
        """The share of a sentence's words that are common in English. A rarer word that it knows whole counts half."""
        pieces = [(token, self._tokenizer.id_to_token(token) or "") for token in tokens[1:]]
        common = [
            (1 if token < COMMON_TOKENS else 0.5) * (piece.isascii() and not following.startswith("##"))
            for (token, piece), (_, following) in pairwise(pieces)
            if piece.isalpha()
        ]
        return (sum(common) + 1) / (len(common) + 1)  # a word or two get the benefit of the doubt

    def vectors(self, sentences: Sequence[str]) -> Floats:
        """One vector a sentence."""
        return self.token_vectors([self.tokens(sentence) for sentence in sentences])

    def token_vectors(self, sentences: Sequence[list[int]]) -> Floats:
        vectors = np.empty((len(sentences), self._network.width), np.float32)
        threads = max(1, min(self._threads, len(sentences) // SENTENCES_PER_THREAD))

        def fill(first: int) -> None:
            for row in range(first, len(sentences), threads):
                pieces = [self._network(np.array([piece], np.int32))[0] for piece in _pieces(sentences[row])]
                vectors[row] = pieces[0] if len(pieces) == 1 else np.mean(pieces, axis=0)

        if threads == 1:
            fill(0)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fill, range(threads)))
        return vectors


def _pieces(tokens: list[int]) -> list[list[int]]:
    """Even pieces of at most `MAX_TOKENS`, each between the marks."""
    if len(tokens) <= MAX_TOKENS:
        return [tokens]
    start, *inner, end = tokens
    count = -(-len(inner) // (MAX_TOKENS - 2))
    edges = (len(inner) * index // count for index in range(count + 1))
    return [[start, *inner[first:last], end] for first, last in pairwise(edges)]
