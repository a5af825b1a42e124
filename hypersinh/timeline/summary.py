"""Sums up the client's sentences, and picks out the passages to read first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hypersinh.results import SentenceResult, TextResult
from hypersinh.text.pooling import NEUTRAL
from hypersinh.timeline.readings import (
    EMOTION,
    SENTIMENT,
    TOPIC,
    fullness,
    has_tone,
    is_filler,
    is_foreign,
    labels_of,
    score_of,
    tone_of,
)
from hypersinh.timeline.results import Balance, Flag, Passage, Quotation, Summary, Theme

READ_FIRST = ("self-harm", "abuse")
QUOTATIONS = 4
TELLING_FROM = 0.35


class Sentence(NamedTuple):
    quotation: Quotation
    read: SentenceResult


def summarise(passages: Sequence[Passage], notes: Sequence[str] = ()) -> Summary:
    sentences = [
        Sentence(Quotation(index=passage.index, sentence=number, text=text), read)
        for passage in passages
        if passage.counted
        for number, read in enumerate(passage.sentences)
        if not is_filler(text := passage.text[read.start : read.end])
    ]
    flagged = [
        Flag(index=passage.index, labels=list(found), sentences=sorted(set().union(*found.values())))
        for passage in passages
        if (found := flagged_sentences(passage))
    ]
    topics = _themes(sentences, TOPIC)
    quoted = {(flag.index, number) for flag in flagged for number in flag.sentences}
    quoted |= {(topic.quotation.index, topic.quotation.sentence) for topic in topics}
    return Summary(
        flagged=flagged,
        sentiment=_balance(sentences),
        topics=topics,
        emotions=_themes(sentences, EMOTION),
        quotations=_most_telling(sentences, quoted),
        notes=[*notes, *_notes(passages)],
    )


def flagged_sentences(result: TextResult) -> dict[str, list[int]]:
    """For each topic to read first that the text has, the sentences behind it."""
    found = {}
    for label in READ_FIRST:
        numbers = [number for number, read in enumerate(result.sentences) if label in labels_of(read, TOPIC)]
        if numbers or label in labels_of(result, TOPIC):
            found[label] = numbers or list(range(len(result.sentences)))
    return found


def _balance(sentences: Sequence[Sentence]) -> Balance | None:
    if not sentences or not has_tone(sentences[0].read):
        return None
    counts = Counter(sentence.read.predictions[SENTIMENT].label for sentence in sentences)
    return Balance(negative=counts["negative"], neutral=counts[NEUTRAL], positive=counts["positive"])


def _themes(sentences: Sequence[Sentence], model: str) -> list[Theme]:
    by_label: dict[str, list[Sentence]] = defaultdict(list)
    for sentence in sentences:
        for label in labels_of(sentence.read, model):
            if label != NEUTRAL:
                by_label[label].append(sentence)

    def weight(label: str) -> tuple[int, float]:
        return len(by_label[label]), sum(score_of(sentence.read, model, label) for sentence in by_label[label])

    themes: list[Theme] = []
    for label in sorted(by_label, key=weight, reverse=True):
        found = by_label[label]
        if len(found) > 1 or not found[0].read.predictions[model].uncertain:  # one doubtful sentence is no theme
            themes.append(
                Theme(
                    label=label,
                    sentences=len(found),
                    indices=sorted({sentence.quotation.index for sentence in found}),
                    sentiment=_balance(found),
                    quotation=_typical(found, model, label, {theme.quotation.text for theme in themes}),
                )
            )
    return themes


def _typical(sentences: Sequence[Sentence], model: str, label: str, used: set[str]) -> Quotation:
    """A clear case of the label that leans the way that most of them do."""
    lean = 1 if sum(tone_of(sentence.read) for sentence in sentences) > 0 else -1

    def worth(sentence: Sentence) -> float:
        fresh = 0.3 if sentence.quotation.text in used else 1
        return (
            score_of(sentence.read, model, label)
            * fullness(sentence.quotation.text)
            * (2 + lean * tone_of(sentence.read))
            * fresh
        )

    return max(sentences, key=worth).quotation


def _most_telling(sentences: Sequence[Sentence], quoted: set[tuple[int, int]]) -> list[Quotation]:
    """Whole, strongly felt sentences about something, spread over passages and over both sides."""
    worth = {row: value for row, sentence in enumerate(sentences) if (value := _telling(sentence)) >= TELLING_FROM}
    for row in worth:
        if (sentences[row].quotation.index, sentences[row].quotation.sentence) in quoted:
            worth[row] *= 0.3
    chosen: list[int] = []
    while worth and len(chosen) < QUOTATIONS:
        chosen.append(max(worth, key=worth.__getitem__))
        best = sentences[chosen[-1]]
        worth = {
            row: value * _novelty(sentences[row], best)
            for row, value in worth.items()
            if sentences[row].quotation.text != best.quotation.text
        }
    return [sentences[row].quotation for row in sorted(chosen)]


def _telling(sentence: Sentence) -> float:
    read = sentence.read
    topic = max((score_of(read, TOPIC, label) for label in labels_of(read, TOPIC)), default=0)
    if not has_tone(read):
        return topic * fullness(sentence.quotation.text)
    return abs(tone_of(read)) * (0.6 + 0.4 * topic) * fullness(sentence.quotation.text)


def _novelty(sentence: Sentence, chosen: Sentence) -> float:
    same_passage = sentence.quotation.index == chosen.quotation.index
    same_side = tone_of(sentence.read) * tone_of(chosen.read) > 0
    return (0.4 if same_passage else 1) * (0.8 if same_side else 1)


def _notes(passages: Sequence[Passage]) -> list[str]:
    first, notes = passages[0], []
    if first.unavailable:
        notes.append(f"These models are broken, and read nothing: {', '.join(first.unavailable)}.")
    if not can_flag(first):
        notes.append("No topic model looked for passages about self-harm or abuse.")
    if foreign := sum(is_foreign(passage.text, passage) for passage in passages):
        notes.append(
            f"The models read only English. Passages left out as another language: {foreign:,} of {len(passages):,}."
        )
    return notes


def can_flag(result: TextResult) -> bool:
    """Whether a model that knows the topics to read first has read it."""
    prediction = result.predictions.get(TOPIC)
    return prediction is not None and all(label in (prediction.scores or {}) for label in READ_FIRST)
