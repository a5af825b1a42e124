"""Sums up the client's sentences."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from hypersinh.inference.flags import READ_FIRST, TOPIC
from hypersinh.results import Prediction, SentenceResult, TextResult
from hypersinh.text.pooling import NEUTRAL
from hypersinh.timeline.readings import (
    EMOTION,
    SENTIMENT,
    fluency,
    fullness,
    has_tone,
    is_own,
    labels_of,
    own_models,
    score_of,
    tone_of,
)
from hypersinh.timeline.results import Balance, Flag, Passage, Quotation, Summary, Theme

CONVERSATIONAL = ("approval", "admiration", "caring", "curiosity", "gratitude", "realization")
"""Any conversation is full of these, so in a summary they follow the emotions that tell one client from another."""
QUOTATIONS = 4
TELLING_FROM = 0.35
SHORTLIST = 12  # sentences, of which the most fluent is quoted


class Sentence(NamedTuple):
    quotation: Quotation
    read: SentenceResult


class WholeReading(Protocol):
    def overall(self, name: str, sentences: Iterable[tuple[int, int]]) -> Prediction | None: ...


def summarise(
    passages: Sequence[Passage],
    clients_passages: Sequence[Passage],
    flagged: list[Flag],
    reading: WholeReading,
    notes: Sequence[str] = (),
) -> Summary:
    own = [s for passage in clients_passages for s in sentences_of(passage) if is_own(passage.text, s.read)]
    felt = [sentence for sentence in own if not sentence.read.courtesy]
    topics = _themes(own, TOPIC, reading)
    quoted = {(p.index, number) for p in passages for flag in p.flags or () for number in flag.sentences}
    quoted |= {topic.quotation.key for topic in topics}
    unread = [passage for passage in passages if any(read.unread for read in passage.sentences)]
    return Summary(
        flagged=flagged,
        unread=[sentence.quotation for passage in unread for sentence in sentences_of(passage) if sentence.read.unread],
        sentiment=_balance(felt),
        topics=topics,
        emotions=sorted(_themes(felt, EMOTION, reading), key=lambda theme: theme.label in CONVERSATIONAL),
        categories={model: _themes(felt, model, reading) for model in own_models(passages[0])},
        quotations=_most_telling(felt, quoted),
        notes=[*notes, *_notes(passages, len(unread))],
    )


def sentences_of(passage: Passage) -> list[Sentence]:
    return [
        Sentence(Quotation(index=passage.index, sentence=number, text=passage.text[read.start : read.end]), read)
        for number, read in enumerate(passage.sentences)
    ]


def quotes_harm(text: TextResult) -> bool:
    """Whether lines quoted from an earlier message, which raise no flag, have a flag's label."""
    return any(label in READ_FIRST for read in text.sentences if read.quoted for label in labels_of(read, TOPIC))


def _balance(sentences: Sequence[Sentence]) -> Balance | None:
    if not sentences or not has_tone(sentences[0].read):
        return None
    counts = Counter(sentence.read.predictions[SENTIMENT].label for sentence in sentences)
    return Balance(negative=counts["negative"], neutral=counts[NEUTRAL], positive=counts["positive"])


def _themes(sentences: Sequence[Sentence], model: str, reading: WholeReading) -> list[Theme]:
    by_label: dict[str, list[Sentence]] = defaultdict(list)
    for sentence in sentences:
        for label in labels_of(sentence.read, model):
            by_label[label].append(sentence)
    overall = reading.overall(model, (sentence.quotation.key for sentence in sentences))
    if overall:
        # An emotion that recurs is worth listing even where the text as a whole has another.
        recurring = [label for label, found in by_label.items() if len(found) > 1] if model == EMOTION else []
        ranked = sorted(
            {*(overall.labels or ()), *recurring}, key=lambda label: (-(overall.scores or {})[label], label)
        )
    else:
        ranked = _by_frequency(by_label, model)

    themes: list[Theme] = []
    for label in ranked:
        if label != NEUTRAL:
            found = by_label[label] or [max(sentences, key=lambda sentence: score_of(sentence.read, model, label))]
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


def _by_frequency(by_label: Mapping[str, Sequence[Sentence]], model: str) -> list[str]:
    """For a model that has not learnt to read a whole text. One doubtful sentence is no theme."""
    weights = {
        label: (len(found), sum(score_of(sentence.read, model, label) for sentence in found))
        for label, found in by_label.items()
        if len(found) > 1 or not found[0].read.predictions[model].uncertain
    }
    return sorted(weights, key=weights.__getitem__, reverse=True)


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

    def as_quoted(sentence: Sentence) -> float:
        # Fluency alone would favour a few words, or a question.
        return worth(sentence) * fullness(sentence.quotation.text) * fluency(sentence.quotation.text)

    return max(heapq.nlargest(SHORTLIST, sentences, key=worth), key=as_quoted).quotation


def _most_telling(sentences: Sequence[Sentence], quoted: set[tuple[int, int]]) -> list[Quotation]:
    """Whole, strongly felt sentences about something, spread over passages and over both sides."""
    worth = {row: value for row, sentence in enumerate(sentences) if (value := _telling(sentence)) >= TELLING_FROM}
    for row in worth:
        quotation = sentences[row].quotation
        worth[row] *= fluency(quotation.text) * (0.3 if quotation.key in quoted else 1)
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


def _notes(passages: Sequence[Passage], unread: int) -> list[str]:
    first, notes = passages[0], []
    if first.unavailable:
        notes.append(f"These models are broken, and read nothing: {', '.join(first.unavailable)}.")
    if first.flags is None:
        notes.append("No topic model looked for passages about self-harm, abuse or harm to others.")
    if unread:
        notes.append(f"The models read only English. Passages with another language: {unread:,} of {len(passages):,}.")
    if any(map(quotes_harm, passages)):
        notes.append("Lines quoted from an earlier message touch on harm. They are not counted as the client's words.")
    return notes
