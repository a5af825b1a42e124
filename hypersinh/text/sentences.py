"""Splits a text into sentences that are short enough to read, and loses none of it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

LONGEST_SENTENCE = 48  # words
WINDOW = 28
OVERLAP = 5

# A break is only wrapping if a full line runs on in lower case.
_LINE_BREAK = regex.compile(r"\n(?![ \t]*\p{Ll})|(?<![^\n]{50})\n")
_SENTENCE_START = regex.compile(r"(?<=[.!?] {1,2})(?<!\.\. {1,2}|\.\pL\. )\p{Ll}")
# The splitter takes these everyday words for abbreviations.
_NOT_ABBREVIATIONS = regex.compile(r"\b(?:me|no|ok)(?=\. +\pL)", regex.IGNORECASE)
_OPENING_QUOTE = regex.compile(r'(?<!\S)["“(]')
_CLOSING_QUOTE = regex.compile(r'["”)]')
# The cap lets scripts without spaces be windowed too.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\S{1,30}")
_READABLE = regex.compile(r"[\pL\pN\p{Extended_Pictographic}]")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    """What a model reads. A window also holds the words just before it, so no phrase is cut in two."""


def split_sentences(text: str) -> list[Sentence]:
    """The sentences of a text, in order. Stray punctuation counts only if there is nothing else."""
    sentences = [window for start, end in _spans(text) for window in _windows(text, start, end)]
    return [sentence for sentence in sentences if _READABLE.search(sentence.text)] or sentences


def _spans(text: str) -> Iterator[tuple[int, int]]:
    # The splitter trusts capitals and keeps quotations whole. It gets a copy of equal length that has
    # neither, so that lower-case typing and quoted speech split like any other text.
    plain = _CLOSING_QUOTE.sub(" ", _OPENING_QUOTE.sub("X", text))
    plain = _SENTENCE_START.sub(lambda letter: letter[0].upper()[0], plain)
    plain = regex.sub(r"\p{Cs}", " ", _NOT_ABBREVIATIONS.sub("xx", plain))
    breaks = [0, *(match.end() for match in _LINE_BREAK.finditer(text)), len(text)]
    for line_start, line_end in pairwise(breaks):
        found = sentencex.get_sentence_boundaries("en", plain[line_start:line_end].replace("\n", " "))
        starts = [line_start + sentence["start_index"] for sentence in found[1:]]
        yield from pairwise([line_start, *starts, line_end])


def _windows(text: str, start: int, end: int) -> Iterator[Sentence]:
    words = [match.span() for match in _WORD.finditer(text, start, end)]
    if not words:
        return
    count = 1 if len(words) <= LONGEST_SENTENCE else -(-len(words) // WINDOW)
    for first, last in pairwise(len(words) * index // count for index in range(count + 1)):
        stop = words[last - 1][1]
        yield Sentence(words[first][0], stop, text[words[max(0, first - OVERLAP)][0] : stop])
