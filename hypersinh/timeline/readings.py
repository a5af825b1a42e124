"""The parts of a reading that the timeline builds on. Any of the three models may be off."""

import re

from hypersinh.inference.flags import TOPIC
from hypersinh.inference.texts import TALK
from hypersinh.results import SentenceResult, TextResult
from hypersinh.text.markup import blank_marks
from hypersinh.text.pooling import SIDES

SENTIMENT, EMOTION = "sentiment", "emotion"
FULL_THOUGHT = 12  # different words
LONG_QUOTATION = 160  # characters

Read = TextResult | SentenceResult

# Sounds and courtesies that keep a conversation going, and say nothing about the speaker.
_FILLER = re.compile(
    r"\b(?:m+|m*h+m+|u+h*m*|h?uh|e+rm?|[aeo]+h+|yeah?|ye[sp]|yup|no|nope|nah|ok(?:ay)?|(?:all ?)?right|sure|so|well"
    r"|and|but|like|i see|i mean|you know|you too|hi|hello|hey|(?:good)?bye|thanks|thank you(?: (?:so|very) much)?)\b",
    re.IGNORECASE,
)
_HESITATION = re.compile(r"\b(?:h*m+|u+h*m*(?!-)|e+rm?|[aeo]+h+|i mean|i|so|well|like|you know)\b(?!-h)", re.IGNORECASE)
_WORD = re.compile(r"[\w'’]+")
_MARKS = re.compile(r"[\s.,!?…'\"“”’()\-–—]*")


def is_filler(text: str) -> bool:
    """is_filler("Mm-hmm. [laughs] Yeah, okay.")  # True"""
    return bool(_MARKS.fullmatch(_FILLER.sub("", blank_marks(text))))


def is_hesitation(text: str) -> bool:
    """Whether it puts an answer off, as "Um." and "[pause]" do. "Yes." and "Mm-hmm." are answers."""
    return bool(_MARKS.fullmatch(_HESITATION.sub("", blank_marks(text))))


def is_own(text: str, read: SentenceResult) -> bool:
    """Whether a sentence is the writer's own, was read, and is more than a filler."""
    return not (read.unread or read.quoted or is_filler(text[read.start : read.end]))


def fullness(text: str) -> float:
    """From 0 to 1. A few words, a question or a sentence that breaks off say little when quoted alone."""
    whole = not text.startswith(("-", "–", "—")) and not text.endswith(("-", "–", "—", "?"))
    return min(1, len(set(text.lower().split())) / FULL_THOUGHT) * (1 if whole else 0.6)


def fluency(text: str) -> float:
    """From 0 to 1. Fillers, false starts and rambling make a sentence hard to read as a quotation.

    fluency("I-I, um, drink")  # 0.25: the square of the share of its words that say something
    """
    telling = set(_WORD.findall(_FILLER.sub("", text).lower()))
    return (len(telling) / max(1, len(_WORD.findall(text)))) ** 2 * min(1, LONG_QUOTATION / len(text))


def labels_of(read: Read, model: str) -> list[str]:
    prediction = read.predictions.get(model)
    if prediction is None:
        return []
    return prediction.labels or ([prediction.label] if prediction.label else [])


def own_models(read: Read) -> list[str]:
    """The models with a practice's own categories: all that give labels, except our four."""
    return [
        name
        for name, found in read.predictions.items()
        if found.scores and name not in (SENTIMENT, EMOTION, TOPIC, TALK)
    ]


def score_of(read: Read, model: str, label: str) -> float:
    prediction = read.predictions.get(model)
    return (prediction.scores or {}).get(label, 0) if prediction else 0


def has_tone(read: Read) -> bool:
    """Whether a sentiment model with a negative and a positive label has read it."""
    prediction = read.predictions.get(SENTIMENT)
    return prediction is not None and all(side in (prediction.scores or {}) for side in SIDES)


def tone_of(read: Read) -> float:
    """From -1, surely negative, to 1, surely positive."""
    return score_of(read, SENTIMENT, "positive") - score_of(read, SENTIMENT, "negative")
