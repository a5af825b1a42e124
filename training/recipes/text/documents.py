"""Maps each data set's own labels onto ours. A label that a set never asked about stays masked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Literal, Self
from zlib import crc32

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.readers.tables import open_table
from hypersinh.text.words import split_words

from .. import sources
from .labels import COLUMN, LABELS, SELF_HARM, WIDTH

Side = Literal["train", "validation", "test"]

CORPUS = Path(str(files("hypersinh.training") / "corpus"))
WRITTEN = "written"
SOURCES = (sources.GOEMOTIONS, sources.COUNSELCHAT, sources.SAD, sources.LEMOTIF, sources.XED, sources.CSSRS)

# Trust in a label that we derive or assume, where a rater's own label is 1.
DERIVED, ASSUMED = 0.4, 0.1
PLEASANT = {
    "admiration", "amusement", "excitement", "gratitude", "joy", "love", "optimism", "pride", "relief",
    "happy", "satisfied", "calm", "proud", "excited",
}  # fmt: skip
UNPLEASANT = {
    "anger", "annoyance", "disappointment", "disgust", "embarrassment", "fear", "grief", "nervousness", "sadness",
    "frustrated", "anxious", "bored", "sad", "angry", "disgusted", "afraid", "ashamed", "awkward", "jealous",
}  # fmt: skip
SAD_TOPICS = {"Work": "work", "School": "school", "Financial Problem": "money"}
LEMOTIF_TOPICS = {"work": "work", "sleep": "sleep", "friends": "friendship", "school": "school", "health": "health"}
COUNSELCHAT_TOPICS = {
    "addiction": "addiction", "substance-abuse": "addiction", "anger-management": "anger", "anxiety": "anxiety",
    "depression": "depression", "domestic-violence": "abuse", "eating-disorders": "eating",
    "family-conflict": "family", "grief-and-loss": "grief", "lgbtq": "identity", "parenting": "parenting",
    "relationships": "relationship", "marriage": "relationship", "relationship-dissolution": "relationship",
    "self-esteem": "self-esteem", "self-harm": "self-harm", "sleep-improvement": "sleep", "trauma": "trauma",
    "workplace-relationships": "work", "career-counseling": "work",
}  # fmt: skip


@dataclass
class Document:
    text: str
    source: str
    side: Side
    part: str = ""
    """The file of a written example, or the risk level of a Reddit user."""
    targets: Floats = field(default_factory=lambda: np.zeros(WIDTH, np.float32))
    trust: Floats = field(default_factory=lambda: np.zeros(WIDTH, np.float32))
    """Each target's weight in the loss. 0 means that it was not asked."""

    def label(self, head: str, given: Collection[str], asked: Collection[str] | None = None, trust: float = 1) -> Self:
        for label in LABELS[head] if asked is None else asked:
            self.targets[COLUMN[head, label]], self.trust[COLUMN[head, label]] = label in given, trust
        return self

    def feeling(self, emotions: Collection[str], trust: float) -> Self:
        """Label the sentiment, if the emotions all point one way."""
        for sentiment, group in {"positive": PLEASANT, "negative": UNPLEASANT}.items():
            if group.issuperset(emotions):
                self.label("sentiment", [sentiment], trust=trust)
        return self.label("sentiment", ["neutral"], trust=ASSUMED) if set(emotions) == {"neutral"} else self

    def harmless(self, trust: float = ASSUMED) -> Self:
        return self.label("topic", [], [SELF_HARM], trust)

    def given(self, head: str) -> list[str]:
        return [label for label in LABELS[head] if self.targets[COLUMN[head, label]]]


def read_documents(data: Path) -> list[Document]:
    """Every set, less repeats and any training row that is also held out."""
    paths = [source.locate(data) for source in SOURCES]
    readers = (_goemotions, _counselchat, _sad, _lemotif, _xed, _cssrs)
    public = [document for read, path in zip(readers, paths, strict=True) for document in read(path)]
    documents = [*written_examples("check"), *written_examples("train"), *public]
    seen: set[tuple[str, ...]] = set()
    kept = []
    for document in sorted(documents, key=lambda document: ("test", "validation", "train").index(document.side)):
        key = tuple(split_words(document.text)) or (document.text,)
        if document.side == "test" or key not in seen:
            kept.append(document)
        seen.add(key)
    return kept


def written_examples(folder: Literal["train", "heads", "check"]) -> Iterator[Document]:
    for file in sorted((CORPUS / folder).glob("*.tsv")):
        for index, (text, *labels) in enumerate(read_columns(file, "text", *LABELS)):
            side = "test" if folder == "check" else _side(f"{file.stem}{index // 2}", 10)  # a pair stays together
            document = Document(text, WRITTEN, side, file.stem)
            for head, given in zip(LABELS, labels, strict=True):
                document.label(head, given.split("|"))
            yield document


def read_columns(file: Path, *columns: str) -> list[list[str]]:
    with open_table(file, columns) as table:
        positions = [table.index(column) for column in columns]
        return [[row.cells[position] for position in positions] for row in table.rows]


def _side(key: str, validation: int, test: int = 0) -> Side:
    """A fixed side for each key, with these percentages held out."""
    draw = crc32(key.encode()) % 100
    return "validation" if draw < validation else "test" if draw < validation + test else "train"


def _goemotions(folder: Path) -> Iterator[Document]:
    sides: dict[str, Side] = {"train": "train", "dev": "validation", "test": "test"}
    for name, side in sides.items():
        for text, labels in read_columns(folder / f"{name}.csv.gz", "text", "labels"):
            emotions = labels.split("|")
            yield Document(text, "goemotions", side).label("emotion", emotions).feeling(emotions, DERIVED).harmless()


def _counselchat(file: Path) -> Iterator[Document]:
    for title, body, tags in read_columns(file, "title", "text", "topics"):
        topics = {COUNSELCHAT_TOPICS[tag] for tag in tags.split("|") if tag in COUNSELCHAT_TOPICS}
        # The site's tags are few, so a missing one says nothing.
        yield Document(f"{title}\n\n{body}", "counselchat", _side(title, 15)).label("topic", topics, topics, DERIVED)


def _sad(file: Path) -> Iterator[Document]:
    for text, severity, *votes in read_columns(file, "text", "avg_severity", *SAD_TOPICS):
        shares = dict(zip(SAD_TOPICS.values(), map(float, votes), strict=True))
        clear = [topic for topic, share in shares.items() if not 0 < share < 0.5]
        document = Document(text, "sad", _side(text, 8)).harmless()
        document.label("topic", [topic for topic in clear if shares[topic]], clear)
        yield document.label("sentiment", ["negative"], trust=DERIVED) if float(severity) >= 4 else document


def _lemotif(file: Path) -> Iterator[Document]:
    for text, emotions, tags in read_columns(file, "text", "emotions", "topics"):
        topics = {LEMOTIF_TOPICS[tag] for tag in tags.split("|") if tag in LEMOTIF_TOPICS}
        document = Document(text, "lemotif", _side(text, 15, 35)).feeling(emotions.split("|"), 1)
        yield document.label("topic", topics, topics).harmless(1)


def _xed(file: Path) -> Iterator[Document]:
    for text, labels in read_columns(file, "text", "labels"):
        if split_words(text):
            yield Document(text, "xed", _side(text, 5)).feeling(labels.split("|"), ASSUMED).harmless()


def _cssrs(file: Path) -> Iterator[Document]:
    # A user's risk level says little about any one sentence, so these are labelled by the teacher alone.
    for user, text, level in read_columns(file, "id", "text", "label"):
        yield Document(text, "cssrs", _side(user, 0, 25), level)
