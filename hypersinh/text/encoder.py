"""The shared sentence encoder: one pass over a sentence feeds every head."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from hypersinh.arrays import Floats
from hypersinh.engines import OnnxNetwork
from hypersinh.text.normalise import normalise

ENCODER_FILES = ("encoder.onnx", "tokenizer.json")
MAX_TOKENS = 128
TOKENS_PER_RUN = 1024  # bounds memory, and keeps the activations in cache


class Encoder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        network_file, tokenizer_file = ENCODER_FILES
        self._network = OnnxNetwork(folder / network_file, threads)
        self._tokenizer = Tokenizer.from_file(str(folder / tokenizer_file)).compile()

    def tokens(self, sentence: str) -> list[int]:
        """Token ids, between the start and end marks."""
        return self._tokenizer.encode(normalise(sentence), encode_special_tokens=True).ids

    def vectors(self, sentences: Sequence[str]) -> Floats:
        """One vector a sentence."""
        return self.token_vectors([self.tokens(sentence) for sentence in sentences])

    def token_vectors(self, sentences: Sequence[list[int]]) -> Floats:
        # Only pieces of equal length run together. With no padding, a vector cannot depend on its company.
        by_length: dict[int, list[tuple[int, float, list[int]]]] = defaultdict(list)
        for index, tokens in enumerate(sentences):
            pieces = _pieces(tokens)
            for piece in pieces:
                by_length[len(piece)].append((index, 1 / len(pieces), piece))

        vectors = np.zeros((len(sentences), self._network.width), np.float32)
        for length, group in by_length.items():
            step = TOKENS_PER_RUN // length
            for first in range(0, len(group), step):
                owners, shares, rows = zip(*group[first : first + step], strict=True)
                found = self._network(np.array(rows, np.int32))
                np.add.at(vectors, list(owners), found * np.array(shares, np.float32)[:, None])
        return vectors


def _pieces(tokens: list[int]) -> list[list[int]]:
    """Even pieces of at most `MAX_TOKENS`, each between the marks."""
    if len(tokens) <= MAX_TOKENS:
        return [tokens]
    start, *inner, end = tokens
    count = -(-len(inner) // (MAX_TOKENS - 2))
    edges = (len(inner) * index // count for index in range(count + 1))
    return [[start, *inner[first:last], end] for first, last in pairwise(edges)]
