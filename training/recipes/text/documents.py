"""Joins the project's labels to the public texts that they point into, and reads the model-written examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from hypersinh.text.sentences import split_sentences
from hypersinh.text.words import split_words

from .. import sources
from .labels import LABELS, Labels
from .public_texts import CORPUS, GOEMOTIONS, LABEL_FILES, Row, Texts, count_left_out, read_public_texts, read_rows

WRITTEN, DIALOGUE = "written", "dialogue"


class Example(NamedTuple):
    """A sentence, or a text that is short enough to be learnt as one."""

    text: str
    labels: Labels
    source: str
    side: str
    """`train`, `validation` or `check`."""
    part: str = ""
    """A model-written example's file, or who speaks in a dialogue."""


@dataclass(frozen=True)
class Document:
    """A whole text with its labels, main topic first. A sentence of it that has no labels has no flag."""

    text: str
    labels: Labels
    source: str
    side: str
    sentences: list[Example] = field(default_factory=list)
    random: bool = True
    """False if it was sought out for a rare topic."""


@dataclass(frozen=True)
class Corpus:
    examples: list[Example]
    documents: list[Document]
    left_out: dict[str, int] = field(default_factory=dict)
    """By source, how many labelled texts the data folder lacks."""

    def side(self, side: str) -> "Corpus":
        return Corpus([e for e in self.examples if e.side == side], [d for d in self.documents if d.side == side])


def read_corpus(data: Path, corpus: Path = CORPUS) -> Corpus:
    """Everything, less repeats and any training example that is also held out."""
    texts = read_public_texts(data)
    tables = [read_rows(corpus / "real" / file) for file in LABEL_FILES]
    left_out = count_left_out([row for rows in tables for row in rows], texts)
    documents, singles = _real(texts, *([row for row in rows if row["id"] in texts[row["source"]]] for rows in tables))
    documents += [document for file in sorted((corpus / "dialogues").glob("*.tsv")) for document in _dialogues(file)]
    written = [*written_examples(corpus / "check"), *written_examples(corpus / "train")]
    comments = list(_goemotions(sources.GOEMOTIONS.locate(data)))
    in_documents = [sentence for document in documents for sentence in document.sentences]
    seen: set[tuple[str, ...]] = set()
    kept = []
    for example in sorted([*in_documents, *singles, *written, *comments], key=lambda e: e.side == "train"):
        key = tuple(split_words(example.text)) or (example.text,)
        # A short answer's meaning varies with its place, so its repeats are kept.
        if example.labels and (example.side != "train" or key not in seen or len(key) <= 2):
            kept.append(example)
        seen.add(key)
    return Corpus(kept, documents, left_out)


def written_examples(folder: Path) -> Iterator[Example]:
    for file in sorted(folder.glob("*.tsv")):
        for index, row in enumerate(read_rows(file)):
            side = "check" if folder.name == "check" else _side(f"{file.stem}{index // 2}")  # a pair stays together
            yield Example(row["text"], _labels(row), WRITTEN, side, file.stem)


def _labels(row: Row) -> Labels:
    return {head: [label for label in row[head].split("|") if label != "-"] for head in LABELS if head in row}


def _side(key: str) -> str:
    return "validation" if crc32(key.encode()) % 100 < 10 else "train"


def _goemotions(folder: Path) -> Iterator[Example]:
    for name, side in {"train": "train", "dev": "validation", "test": "check"}.items():
        for row in read_rows(folder / f"{name}.csv.gz"):
            yield Example(row["text"], {"emotion": row["labels"].split("|")}, GOEMOTIONS, side)


def _dialogues(file: Path) -> Iterator[Document]:
    for number, rows in groupby(read_rows(file), lambda row: row["dialogue"]):
        *lines, whole = rows
        side = _side(f"{file.stem}{number}")
        sentences = [Example(line["text"], _labels(line), DIALOGUE, side, line["speaker"]) for line in lines]
        yield Document(" ".join(line["text"] for line in lines), _labels(whole), DIALOGUE, side, sentences)


def _real(texts: Texts, whole_labels: list[Row], sentence_labels: list[Row]) -> tuple[list[Document], list[Example]]:
    """The labelled texts, and the labelled sentences that lie in none of them."""

    def words(row: Row) -> str:
        return texts[row["source"]][row["id"]][int(row["start"]) : int(row["end"])]

    spans: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in sentence_labels:
        spans[row["source"], row["id"]].append(row)
    documents, used = [], set[int]()
    for row in whole_labels:
        first, last = int(row["start"]), int(row["end"])
        text = words(row)
        inside = [span for span in spans[row["source"], row["id"]] if first <= int(span["start"]) < last]
        used.update(map(id, inside))
        sentences = [
            Example(read, _overlapping(inside, first + start, first + end), row["source"], row["side"])
            for start, end, read, _ in split_sentences(text)
        ]
        documents.append(Document(text, _labels(row), row["source"], row["side"], sentences, row["chosen"] == "random"))
    singles = [
        Example(words(row), _labels(row), row["source"], "train")
        for rows in spans.values()
        for row in rows
        if id(row) not in used
    ]
    return documents, singles


def _overlapping(spans: Sequence[Row], start: int, end: int) -> Labels:
    """A sentence's labels. They are stored by span, so that they outlive a change in how sentences are split."""

    def shares_half(span: Row) -> bool:
        first, last = int(span["start"]), int(span["end"])
        return 2 * (min(last, end) - max(first, start)) >= min(last - first, end - start)

    found = sorted(filter(shares_half, spans), key=lambda span: int(span["start"]) - int(span["end"]))
    if not found:
        return {}
    topics = {topic for span in found for topic in _labels(span)["topic"]}
    return {**_labels(found[0]), "topic": sorted(topics, reverse=True)}  # a plain flag comes last, and so prevails
