"""Joins the project's labels to the public texts that they point into, and reads the model-written examples."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from hypersinh.errors import InputError
from hypersinh.text.sentences import split_sentences
from hypersinh.text.words import split_words

from .. import sources
from .labels import LABELS, Labels

CORPUS = Path(str(files("hypersinh.training") / "corpus"))
WRITTEN, DIALOGUE, GOEMOTIONS = "written", "dialogue", "goemotions"
SOURCES = {
    "rmhd": sources.RMHD,
    "cssrs500": sources.CSSRS,
    "counselchat": sources.COUNSELCHAT,
    "ami": sources.AMI,
    "sad": sources.SAD,
    "lemotif": sources.LEMOTIF,
    "xed": sources.XED,
    GOEMOTIONS: sources.GOEMOTIONS,
}
LONGEST_CELL = 10**7  # characters

Row = dict[str, str]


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

    def side(self, side: str) -> "Corpus":
        return Corpus([e for e in self.examples if e.side == side], [d for d in self.documents if d.side == side])


def read_corpus(data: Path, corpus: Path = CORPUS) -> Corpus:
    """Everything, less repeats and any training example that is also held out."""
    documents, singles = _real(data, corpus / "real")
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
    return Corpus(kept, documents)


def written_examples(folder: Path) -> Iterator[Example]:
    for file in sorted(folder.glob("*.tsv")):
        for index, row in enumerate(read_rows(file)):
            side = "check" if folder.name == "check" else _side(f"{file.stem}{index // 2}")  # a pair stays together
            yield Example(row["text"], _labels(row), WRITTEN, side, file.stem)


def read_rows(file: Path) -> list[Row]:
    """Cells exactly as they are stored, since labels point into them by offset."""
    csv.field_size_limit(LONGEST_CELL)
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8", newline="") as stream:
        tabbed = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return list(tabbed if file.suffix == ".tsv" else csv.DictReader(stream))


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


def _real(data: Path, folder: Path) -> tuple[list[Document], list[Example]]:
    """The labelled texts, and the labelled sentences that lie in none of them."""
    texts = {name: _public_texts(name, source.locate(data)) for name, source in SOURCES.items()}

    def whole(row: Row) -> str:
        text = texts[row["source"]].get(row["id"], "")
        if int(row["end"]) > len(text):
            raise InputError(f"{row['source']} lacks text {row['id']}, or has it in another form. See docs/data.md.")
        return text

    spans: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in read_rows(folder / "sentences.tsv"):
        spans[row["source"], row["id"]].append(row)
    documents, used = [], set[int]()
    for row in read_rows(folder / "texts.tsv"):
        first, last = int(row["start"]), int(row["end"])
        text = whole(row)[first:last]
        inside = [span for span in spans[row["source"], row["id"]] if first <= int(span["start"]) < last]
        used.update(map(id, inside))
        sentences = [
            Example(read, _overlapping(inside, first + start, first + end), row["source"], row["side"])
            for start, end, read, _ in split_sentences(text)
        ]
        documents.append(Document(text, _labels(row), row["source"], row["side"], sentences, row["chosen"] == "random"))
    singles = [
        Example(whole(row)[int(row["start"]) : int(row["end"])], _labels(row), row["source"], "train")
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


def _public_texts(name: str, path: Path) -> dict[str, str]:
    """By the set's own ids, or else by row number. A meeting is its turns, one a line."""
    rows = read_rows(path / "train.csv.gz" if name == GOEMOTIONS else path)
    if name == "ami":
        return {key: "\n".join(r["text"] for r in turns) for key, turns in groupby(rows, lambda row: row["meeting"])}
    return {
        row.get("id", row.get("sID", str(number))): f"{row['title']}\n\n{row['text']}"
        if "title" in row
        else row["text"]
        for number, row in enumerate(rows)
    }
