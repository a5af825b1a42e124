"""Hashed word n-grams, for any language. A model that reads them holds no vocabulary."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import regex

from hypersinh.arrays import Integers
from hypersinh.text.normalise import normalise

PADDING = 0
TRIPLES_FROM_BUCKETS = 2**20

# Scripts written without spaces are read a character at a time; pairs then stand in for words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[\w--[{_UNSPACED}]]+|[{_UNSPACED}]", regex.VERSION1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def split_words(text: str) -> list[str]:
    words: list[str] = _WORD.findall(normalise(text).replace("'", ""))
    return words


def ngram_hashes(text: str) -> Integers:
    """A 32-bit hash of each word, and then of each pair of neighbours."""
    words = np.array([crc32(word.encode()) for word in split_words(text)], np.uint32)
    return np.concatenate([words, _join_neighbours(words)])


def bucket_ids(hashes: Integers, buckets: int) -> Integers:
    """The buckets that a text's hashes fall in, none of which is the padding.

    Repetition counts, but less and less: a bucket is listed once more each time that its count doubles.
    Only a large table, which only much text earns, takes triples of words too.
    """
    if buckets >= TRIPLES_FROM_BUCKETS:
        pairs = hashes[(len(hashes) + 1) // 2 :]
        hashes = np.concatenate([hashes, _join_neighbours(pairs)])
    ids, counts = np.unique(hashes % (buckets - 1) + 1, return_counts=True)
    return np.repeat(ids.astype(np.int32), np.log2(counts).astype(int) + 1)


def pad_ids(rows: Sequence[Integers]) -> Integers:
    """One matrix. Its width is a power of two, so that a compiled network meets few shapes."""
    longest = max(16, *map(len, rows))
    matrix = np.full((len(rows), 1 << (longest - 1).bit_length()), PADDING, np.int32)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix


def _join_neighbours(hashes: Integers) -> Integers:
    wide = hashes.astype(np.uint64)
    return (((wide[:-1] << np.uint64(32) | wide[1:]) * _MIXER) >> np.uint64(32)).astype(np.uint32)
