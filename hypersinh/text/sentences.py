"""Splits a text into sentences that are short enough to read, and loses none of it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

from hypersinh.text.markup import blank_marks, quoted_spans

LONGEST_SENTENCE = 48  # words
WINDOW = 28
OVERLAP = 5
FULL_LINE = 50  # characters; a line this long may have been wrapped
GREETING_WORDS = 4

_LINE_BREAKS = regex.compile(r"\n\s*")
_LIST_ITEM = regex.compile(r"(?:[-–*+•#]+|\d{1,2}[.)])\s")
_DANGLING = regex.compile(
    r"\b(?:an?|the|my|his|their|your|to|of|and|or|but|because|with|from|if|i|i['’]?m|he|she|they|was|is|want|wanna"
    r"|gonna|don['’]?t|can['’]?t|kill|hurt)$",
    regex.IGNORECASE,
)
_CONTINUING = regex.compile(r"(?:to|of|and|or|me|myself|any ?more|with|from|than)\b", regex.IGNORECASE)
_CAPITAL = regex.compile(r"(?!I\b)\p{Lu}(?!\p{Lu})")
_ENDED = regex.compile(r"""[.!?…。！？\p{Extended_Pictographic}]["”’')]*$""")
_SENTENCE_START = regex.compile(r"(?<=[.!?] )(?<!\.\. |\.\pL\. )\p{Ll}")
# The splitter takes these everyday words for abbreviations.
_NOT_ABBREVIATIONS = regex.compile(r"\b(?:me|no|ok)(?=\. \pL)", regex.IGNORECASE)
_OPENING_QUOTE = regex.compile(r'(?<!\S)["“(]')
# The splitter keeps quotations whole, at a cost that grows with the square of their number.
_UNSAFE = regex.compile(r"[\p{Cs}\p{Cc}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"'`]")
# The cap lets scripts without spaces be windowed too.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\S{1,30}")
_SPACED = regex.compile(r"\S+")
_READABLE = regex.compile(r"[\pL\pN\p{Extended_Pictographic}]")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    """What a model reads. A window also holds the words just before it, so no phrase is cut in two."""
    quoted: bool = False
    """It is from an earlier message, which this text quotes."""


def split_sentences(text: str) -> list[Sentence]:
    """The sentences of a text, in order. Stray punctuation counts only if there is nothing else."""
    plain = blank_marks(text)
    if not _READABLE.search(plain):
        plain = text
    edges = [0, *(edge for span in quoted_spans(text) for edge in span), len(text)]
    sentences = [
        window._replace(quoted=bool(part % 2))
        for part, (first, last) in enumerate(pairwise(edges))
        for line in pairwise([first, *_hard_breaks(text, plain, first, last), last])
        for start, end in _spans(plain, *line)
        for window in _windows(text, plain, start, end)
    ]
    readable = [sentence for sentence in sentences if _READABLE.search(plain, sentence.start, sentence.end)]
    return _with_marks(text, readable or sentences)


def runs_on(line: str, following: str) -> bool:
    """Whether the words show that a line stops in mid-sentence, as in "i dont want" and "to be here"."""
    return not _ENDED.search(line[-8:]) and bool(_DANGLING.search(line[-12:]) or _CONTINUING.match(following))


def _hard_breaks(text: str, plain: str, first: int, last: int) -> Iterator[int]:
    """The line breaks that end a sentence. Others are wrapping, or a thought sent a few words at a time."""
    start = first
    for gap in _LINE_BREAKS.finditer(plain, first, last):
        line, following, start = plain[start : gap.start()].strip(), plain[gap.end() : gap.end() + 12], gap.end()
        if _ENDED.search(line[-8:]) or _LIST_ITEM.match(following) or text[gap.end() - 2 : gap.end()] == "* ":
            ends = True
        elif gap[0].count("\n") > 1:
            ends = len(line) >= FULL_LINE or not (following[:1].islower() or runs_on(line, following))
        elif line.endswith((",", ":")) and len(line.split()) <= GREETING_WORDS:
            ends = following[:1].isupper()
        else:
            ends = bool(_CAPITAL.match(following)) and len(line) < FULL_LINE and not runs_on(line, following)
        if ends or line.startswith("#"):
            yield gap.start()


def _spans(plain: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    # The splitter trusts capitals, keeps quotations whole and fails on unusual spaces. It gets a copy with none
    # of these, so that lower-case typing and quoted speech split like any other text.
    line = _UNSAFE.sub(_stand_in, _OPENING_QUOTE.sub("X", plain[start:end]))
    words, starts, length = list(_SPACED.finditer(line)), [], 0
    copy = _SENTENCE_START.sub(lambda letter: letter[0].upper()[0], " ".join(word[0] for word in words))
    found = sentencex.get_sentence_boundaries("en", _NOT_ABBREVIATIONS.sub("xx", copy))
    waiting = [sentence["start_index"] for sentence in found[:0:-1]]
    for word in words:
        while waiting and waiting[-1] < length + len(word[0]):
            starts.append(start + word.start() + max(0, waiting.pop() - length))
        length += len(word[0]) + 1
    return pairwise([start, *starts, end])


def _stand_in(mark: regex.Match[str]) -> str:
    inside_word = mark.string[mark.start() - 1 : mark.start()].isalpha() and mark[0] in "'’"
    return "x" if inside_word else " "


def _windows(text: str, plain: str, start: int, end: int) -> Iterator[Sentence]:
    words = [match.span() for match in _WORD.finditer(plain, start, end)]
    if not words:
        return
    count = 1 if len(words) <= LONGEST_SENTENCE else -(-len(words) // WINDOW)
    for first, last in pairwise(len(words) * index // count for index in range(count + 1)):
        stop = words[last - 1][1]
        yield Sentence(words[first][0], stop, " ".join(plain[words[max(0, first - OVERLAP)][0] : stop].split()))


def _with_marks(text: str, sentences: list[Sentence]) -> list[Sentence]:
    """Widen each sentence over the marks that touch it, as in **this**."""
    widened: list[Sentence] = []
    for sentence, limit in zip(sentences, [*(later.start for later in sentences[1:]), len(text)], strict=False):
        start, end, floor = sentence.start, sentence.end, widened[-1].end if widened else 0
        while start > floor and text[start - 1] in "*_`~[":
            start -= 1
        while end < limit and text[end] in "*_`~":
            end += 1
        widened.append(sentence._replace(start=start, end=end))
    return widened
