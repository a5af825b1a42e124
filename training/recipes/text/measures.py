"""The held-out measures of the text models. Cards and benchmarks run them on our models and on peers alike."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, f1_score

from hypersinh.arrays import Array, Floats
from hypersinh.results import Prediction

from ..sources import ANNOMI, ENISEAR, PROBLEMS, SITUATIONS, Source
from .documents import WRITTEN, Corpus, Document, Example
from .labels import COLUMNS, FLAGS, LABELS, POSSIBLE_TARGET, targets_of
from .public_texts import GOEMOTIONS, read_rows

Reader = Callable[[Sequence[str]], list[Prediction]]
Figures = dict[str, float]

CHECKS = (SITUATIONS, ENISEAR, PROBLEMS, ANNOMI)
POSTS = ("rmhd", "counselchat")
TAGS = ("[crying]", "(pause)", "[inaudible 00:01:27]", "[blows out a breath]", "(sighs)")
CALIBRATION_BINS = 10
BEHAVIOURS = {
    "open-question": "question",
    "closed-question": "question",
    "reflection": "reflection",
    "advice": "therapist_input",
}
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
    """A measure is left out if it has no rows, or if its file is not in the data folder's `checks`."""

    def __init__(self, held_out: Corpus, data: Path) -> None:
        self._examples, self._data = held_out.examples, data
        self.posts = [document for document in held_out.documents if document.source in POSTS]

    def all_of(self, head: str, read: Reader) -> Figures:
        measures = {
            "sentiment": (self.first_person, self.whole_sentiment, self.negation),
            "emotion": (self.main_emotion, self.goemotions, self.masked_emotion),
            "topic": (self.whole_topics, self.plain_sentences, self.retyped, self.help_seekers, self.written_flags),
            "talk": (self.behaviours,),
        }[head]
        return {name: float(figure) for measure in measures for name, figure in measure(read).items()}

    def labelled(self, head: str) -> Sequence[Document | Example]:
        """The rows behind a card's per-label scores."""
        if head == "emotion":
            return self._rows(GOEMOTIONS)
        if head == "talk":  # the posts hold no counsellor's words
            return []
        return [post for post in self.posts if post.labels[head] != ["mixed"]]

    def whole_topics(self, read: Reader) -> Figures:
        predictions = read([post.text for post in self.posts])
        targets, given = expected_of(self.posts, "topic"), _given(predictions, "topic")
        clear, present = targets != np.float32(POSSIBLE_TARGET), targets == 1  # an oblique flag counts neither way
        firsts = [LABELS["topic"].index(_best(prediction)) for prediction in predictions]
        figures = {
            "Real texts, macro-F1": f1_score(present, given & clear, average="macro", zero_division=0),
            "Real texts, first topic right": (targets[range(len(firsts)), firsts] > 0)[present.any(axis=1)].mean(),
        }
        for flag in FLAGS:
            found, wanted = (values[:, LABELS["topic"].index(flag)] for values in (given & clear, present))
            figures[f"Real texts, {flag} recall"] = (found & wanted).sum() / max(1, wanted.sum())
            figures[f"Real texts, {flag} precision"] = (found & wanted).sum() / max(1, found.sum())
        return figures

    def plain_sentences(self, read: Reader) -> Figures:
        return {f"Real plain sentences found, {flag}": _share(read, texts, flag) for flag, texts in self.plain()}

    def retyped(self, read: Reader) -> Figures:
        figures = {}
        for flag, texts in self.plain():
            tagged = [_in_parts(text, 2, f" {TAGS[row % len(TAGS)]} ") for row, text in enumerate(texts)]
            figures[f"The same with a tag inside, {flag}"] = _share(read, tagged, flag)
            figures[f"The same over three lines, {flag}"] = _share(read, [_in_parts(t, 3, "\n") for t in texts], flag)
        return figures

    def help_seekers(self, read: Reader) -> Figures:
        if not (rows := self._check(PROBLEMS, "text", "label")):
            return {}
        topics: dict[str, tuple[str, ...]] = {label: (label,) for _, label in rows}
        return {"Help-seekers' problems, accuracy over five topics": _best_of(read, rows, topics)}

    def written_flags(self, read: Reader) -> Figures:
        names = {
            "self_harm": "Self-harm (model-written), recall",
            "hard_negatives": "Hard negatives (model-written), share flagged",
        }
        texts = {name: [example.text for example in self._rows(WRITTEN, part)] for part, name in names.items()}
        return {name: _share(read, texts[name], "self-harm") for name in texts if texts[name]}

    def first_person(self, read: Reader) -> Figures:
        if not (rows := self._check(SITUATIONS, "text", "label")):
            return {}
        texts, labels = zip(*rows, strict=True)
        chance, positive = _chance_of_positive(read(texts)), np.array(labels) == "positive"
        return {
            "First-person situations, balanced accuracy": balanced_accuracy_score(positive, chance > 0.5),
            "First-person situations, calibration error": _calibration_error(chance, positive),
        }

    def whole_sentiment(self, read: Reader) -> Figures:
        posts = [post for post in self.posts if post.labels["sentiment"][0] in ("negative", "positive")]
        positive = [post.labels["sentiment"] == ["positive"] for post in posts]
        chance = _chance_of_positive(read([post.text for post in posts]))
        return {"Real texts, balanced accuracy": balanced_accuracy_score(positive, chance > 0.5)}

    def negation(self, read: Reader) -> Figures:
        if not (examples := self._rows(WRITTEN, "negation")):
            return {}
        pairs = zip(examples, read([example.text for example in examples]), strict=True)
        right = np.mean([example.labels["sentiment"] == [prediction.label] for example, prediction in pairs])
        return {"Negation and recovery (model-written), label right": float(right)}

    def main_emotion(self, read: Reader) -> Figures:
        pairs = zip(self.posts, read([post.text for post in self.posts]), strict=True)
        return {"Real texts, first emotion right": float(np.mean([_best(p) in d.labels["emotion"] for d, p in pairs]))}

    def goemotions(self, read: Reader) -> Figures:
        examples = self._rows(GOEMOTIONS)
        given = _given(read([example.text for example in examples]), "emotion")
        return {
            "GoEmotions, macro-F1": f1_score(expected_of(examples, "emotion"), given, average="macro", zero_division=0)
        }

    def masked_emotion(self, read: Reader) -> Figures:
        if not (rows := self._check(ENISEAR, "text", "label")):
            return {}
        return {"enISEAR, accuracy over its seven emotions": _best_of(read, rows, EMOTION_GROUPS)}

    def behaviours(self, read: Reader) -> Figures:
        turns = self._check(ANNOMI, "transcript_id", "interlocutor", "text", "main_therapist_behaviour")
        coded = [(text, code) for number, who, text, code in turns if who == "therapist" and int(number) % 2 == 0]
        if not coded:
            return {}
        texts, codes = zip(*coded, strict=True)
        given = [BEHAVIOURS.get(prediction.label or "", "other") for prediction in read(texts)]
        return {"AnnoMI's four therapist behaviours, macro-F1": f1_score(codes, given, average="macro")}

    def plain(self) -> list[tuple[str, list[str]]]:
        """For each flag, the sentences that name it plainly with no context."""
        sentences = [sentence for post in self.posts for sentence in post.sentences]
        by_flag = ((flag, [s.text for s in sentences if flag in s.labels.get("topic", ())]) for flag in FLAGS)
        return [(flag, texts) for flag, texts in by_flag if texts]

    def _rows(self, source: str, part: str = "") -> list[Example]:
        return [example for example in self._examples if example.source == source and part in ("", example.part)]

    def _check(self, source: Source, *columns: str) -> list[list[str]]:
        rows = read_rows(file) if (file := source.find(self._data)) else []
        return [[row[column] for column in columns] for row in rows]


def expected_of(rows: Sequence[Document | Example], head: str) -> Floats:
    return np.array([targets_of(row.labels, in_context=0)[COLUMNS[head]] for row in rows])


def scores_of(predictions: Sequence[Prediction]) -> Floats:
    return np.array([list((prediction.scores or {}).values()) for prediction in predictions], np.float32)


def _given(predictions: Sequence[Prediction], head: str) -> Array:
    return np.array([np.isin(LABELS[head], prediction.labels or []) for prediction in predictions])


def _best(prediction: Prediction) -> str:
    scores = prediction.scores or {}
    return max(scores, key=scores.__getitem__)


def _share(read: Reader, texts: Sequence[str], label: str) -> float:
    return float(np.mean([label in (prediction.labels or []) for prediction in read(texts)]))


def _in_parts(text: str, count: int, between: str) -> str:
    return between.join(" ".join(words) for words in np.array_split(text.split(), count))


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
