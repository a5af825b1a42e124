"""The public texts that the project's labels point into. A text's id is its checksum, so no label meets other words."""

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby
from pathlib import Path

from hypersinh.errors import InputError

from ...console import say
from .. import sources

CORPUS = Path(str(files("hypersinh.training") / "corpus"))
GOEMOTIONS = "goemotions"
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
LABEL_FILES = ("texts.tsv", "sentences.tsv")
LONGEST_CELL = 10**7  # characters
MOST_LEFT_OUT = 0.1
"""Of the rows of labels. Any one set but `rmhd` has fewer."""

Row = dict[str, str]
Texts = dict[str, dict[str, str]]
"""By source, then by id."""


def read_rows(file: Path) -> list[Row]:
    """Cells exactly as they are stored, since labels point into them by offset."""
    csv.field_size_limit(LONGEST_CELL)
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8-sig", newline="") as stream:
        tabbed = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return list(tabbed if file.suffix == ".tsv" else csv.DictReader(stream))


def text_id(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def texts_by_id(rows: Sequence[Row]) -> dict[str, str]:
    """A meeting is its turns, one a line. A question is its title, a blank line and its text."""
    if rows and "meeting" in rows[0]:
        texts = ["\n".join(turn["text"] for turn in turns) for _, turns in groupby(rows, lambda row: row["meeting"])]
    else:
        texts = [f"{row['title']}\n\n{row['text']}" if "title" in row else row["text"] for row in rows]
    return {text_id(text): text for text in texts}


def labelled_ids(name: str) -> set[str]:
    return {row["id"] for file in LABEL_FILES for row in read_rows(CORPUS / "real" / file) if row["source"] == name}


def read_public_texts(data: Path) -> Texts:
    texts = {}
    for name, source in SOURCES.items():
        file = source.locate(data) / "train.csv.gz" if name == GOEMOTIONS else source.locate(data)
        try:
            texts[name] = texts_by_id(read_rows(file))
        except (KeyError, AttributeError, TypeError, ValueError, EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError(f"{file} is damaged, or is not gzipped CSV with a text column. {sources.REMEDY}") from None
    return texts


def count_left_out(labels: Sequence[Row], texts: Texts) -> dict[str, int]:
    """By source, how many labelled texts are absent or differ. Raises if they carry too many of the labels."""
    lost = [(row["source"], row["id"]) for row in labels if row["id"] not in texts[row["source"]]]
    counts = Counter(name for name, _ in dict.fromkeys(lost))
    if len(lost) > MOST_LEFT_OUT * len(labels):
        raise InputError(
            f"{describe_left_out(counts)} They carry {len(lost) / len(labels):.0%} of the labels; "
            f"the limit is {MOST_LEFT_OUT:.0%}. {sources.REMEDY}"
        )
    if lost:
        say(f"{describe_left_out(counts)} Their labels, {len(lost):,} rows of {len(labels):,}, are left out.")
    return dict(counts)


def describe_left_out(counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{count:,} of {SOURCES[name].title}" for name, count in counts.items())
    return f"Some labelled texts are absent or fail their checksums: {listed}."
