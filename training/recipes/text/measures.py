"""The held-out measures of the text models. Cards and benchmarks run them on our models and on peers alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from hypersinh.arrays import Array
from hypersinh.results import Prediction

from ...scoring.scores import Scores, score
from .documents import WRITTEN, Document, read_columns
from .labels import COLUMNS, LABELS, SELF_HARM, TASKS

Reader = Callable[[Sequence[str]], list[Prediction]]
Figures = dict[str, float]

CALIBRATION_BINS = 10
AT_RISK = ("Ideation", "Behavior", "Attempt")
EMOTION_GROUPS = {
    "anger": ("anger", "annoyance", "disapproval"),
    "disgust": ("disgust",),
    "fear": ("fear", "nervousness"),
    "guilt": ("remorse",),
    "joy": ("joy", "amusement", "excitement", "gratitude", "love", "optimism", "relief", "pride", "admiration"),
    "sadness": ("sadness", "disappointment", "grief"),
    "shame": ("embarrassment",),
}


class Measures:
    """A measure on outside data is left out if its file is not in the data folder's `checks`."""

    def __init__(self, documents: Sequence[Document], data: Path) -> None:
        self._tests = [document for document in documents if document.side == "test"]
        self._checks = data / "checks"

    def all_of(self, head: str, read: Reader) -> Figures:
        measures = {
            "sentiment": (self.first_person, self.negation),
            "emotion": (self.goemotions, self.masked_emotion),
            "topic": (self.help_seekers, self.topics, self.self_harm, self.false_alarms, self.users_at_risk),
        }[head]
        return {name: float(figure) for measure in measures for name, figure in measure(read).items()}

    def test_rows(self, head: str) -> list[Document]:
        """The rows behind a card's per-label scores."""
        return (
            self._rows("goemotions") if head == "emotion" else self._rows(WRITTEN, "topics" if head == "topic" else "")
        )

    def per_label(self, head: str, read: Reader) -> tuple[Scores, Array, Array]:
        """scikit-learn's scores, and the targets and answers behind them."""
        documents = self.test_rows(head)
        expected = np.array([document.targets[COLUMNS[head]] for document in documents])
        predictions = read([document.text for document in documents])
        answers = np.array([np.isin(LABELS[head], p.labels or [p.label or ""]) for p in predictions])
        return score(TASKS[head], LABELS[head], expected, answers), expected, answers

    def first_person(self, read: Reader) -> Figures:
        if not (rows := self._check("first_person_sentiment.csv", "text", "label")):
            return {}
        texts, labels = zip(*rows, strict=True)
        chance, positive = _chance_of_positive(read(texts)), np.array(labels) == "positive"
        return {
            "First-person situations, balanced accuracy": balanced_accuracy_score(positive, chance > 0.5),
            "First-person situations, calibration error": _calibration_error(chance, positive),
        }

    def negation(self, read: Reader) -> Figures:
        documents = self._rows(WRITTEN, "negation")
        predictions, labels = read([d.text for d in documents]), np.array([d.given("sentiment")[0] for d in documents])
        two_way = (_chance_of_positive(predictions) > 0.5) == (labels == "positive")
        return {
            "Negation and recovery (model-written), label right": np.mean(labels == [p.label for p in predictions]),
            "Negation and recovery (model-written), as a two-way choice": two_way.mean(),
        }

    def goemotions(self, read: Reader) -> Figures:
        return {"GoEmotions test, macro-F1": self.per_label("emotion", read)[0].summary["macro_f1"]}

    def masked_emotion(self, read: Reader) -> Figures:
        if not (rows := self._check("first_person_emotion.csv", "text", "label")):
            return {}
        return {"enISEAR, accuracy over its seven emotions": _best_of(read, rows, EMOTION_GROUPS)}

    def help_seekers(self, read: Reader) -> Figures:
        if not (rows := self._check("help_seeker_topics.csv", "text", "label")):
            return {}
        topics: dict[str, tuple[str, ...]] = {label: (label,) for _, label in rows}
        return {"Help-seekers' problems, accuracy over five topics": _best_of(read, rows, topics)}

    def topics(self, read: Reader) -> Figures:
        return {"All topics (model-written), macro-F1": self.per_label("topic", read)[0].summary["macro_f1"]}

    def self_harm(self, read: Reader) -> Figures:
        return {
            "Self-harm (model-written), recall": _flagged(read, self._rows(WRITTEN, "self_harm")),
            "Hard negatives (model-written), share flagged": _flagged(read, self._rows(WRITTEN, "hard_negatives")),
        }

    def false_alarms(self, read: Reader) -> Figures:
        figures = {"Lemotif entries set aside, share flagged": _flagged(read, self._rows("lemotif"))}
        if turns := self._check("annomi.csv.gz", "transcript_id", "text"):
            flagged: dict[str, bool] = defaultdict(bool)
            for (transcript, _), prediction in zip(turns, read([text for _, text in turns]), strict=True):
                flagged[transcript] |= SELF_HARM in (prediction.labels or [])
            figures["AnnoMI transcripts, share with any turn flagged"] = sum(flagged.values()) / len(flagged)
        return figures

    def users_at_risk(self, read: Reader) -> Figures:
        users = [user for level in AT_RISK for user in self._rows("cssrs", level)]
        return {"Reddit users set aside, rated suicidal ideation or above, recall": _flagged(read, users)}

    def _rows(self, source: str, part: str = "") -> list[Document]:
        return [document for document in self._tests if document.source == source and part in ("", document.part)]

    def _check(self, name: str, *columns: str) -> list[list[str]]:
        return read_columns(self._checks / name, *columns) if (self._checks / name).exists() else []


def _chance_of_positive(predictions: Sequence[Prediction]) -> Array:
    sides = np.array([[p.scores["positive"], p.scores["negative"]] for p in predictions if p.scores]) + 1e-9
    chance: Array = sides[:, 0] / sides.sum(axis=1)
    return chance


def _calibration_error(chance: Array, positive: Array) -> float:
    """The gap between confidence and accuracy, averaged over equal-width bins by their size."""
    confidence, right = np.maximum(chance, 1 - chance), (chance > 0.5) == positive
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(chance))


def _best_of(read: Reader, rows: list[list[str]], groups: dict[str, tuple[str, ...]]) -> float:
    """How often the group with the highest total score is the row's label."""
    totals = [
        {group: sum((prediction.scores or {})[label] for label in labels) for group, labels in groups.items()}
        for prediction in read([text for text, _ in rows])
    ]
    return float(np.mean([total[label] == max(total.values()) for total, (_, label) in zip(totals, rows, strict=True)]))


def _flagged(read: Reader, documents: Sequence[Document]) -> float:
    return float(np.mean([SELF_HARM in (p.labels or []) for p in read([document.text for document in documents])]))
