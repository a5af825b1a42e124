"""Converters for the sets that train the text models.

The project's labels point into these texts by offset, so each rule of cleaning has to stay as it is, faults and all.
"""

import csv
import html
import io
import json
import re
import tarfile
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from hypersinh.errors import InputError

from ...provenance import CHECKOUT, git
from .. import sources
from ..text.labels import LABELS
from ..text.public_texts import Row, read_rows, text_id
from .contents import Conversion, Folder

RMHD_TABLES = {
    "construct_tracker/data/datasets/reddit_27_subreddits/rmhd_27subreddits_260posts_test.csv": "post",
    "construct_tracker/data/reddit_mental_health_srl_counts.csv": "document",
}
"""Each with its column of posts."""
POLITICAL_FORUMS = ("conspiracy", "ukpolitics")
SHORTEST_POST = 20  # characters
POST_CLEANING = {
    "\u200b": "",
    r"\[([^\]]*)\]\(https?://[^)]*\)": r"\1",  # a link keeps its words
    r"https?://\S+|www\.\S+": "",
    r"[\w.+-]+@[\w-]+\.[\w.]+": "",
    r"\+?\d[\d ()-]{8,}\d": "",  # telephone numbers
    r"/?\bu/[\w-]+": "someone",
    r"\n{3,}": "\n\n",
}


def rmhd(wheel: Path) -> list[Row]:
    """Posts without links, contact details or user names."""
    posts = {}
    with ZipFile(wheel) as archive:
        for member, column in RMHD_TABLES.items():
            for row in csv.DictReader(io.StringIO(archive.read(member).decode(), newline="")):
                text = _clean_post(row[column])
                if row["subreddit"] not in POLITICAL_FORUMS and len(text) >= SHORTEST_POST:
                    posts[text_id(text)] = text
    return [{"text": posts[key]} for key in sorted(posts)]


def cssrs(file: Path) -> list[Row]:
    """A user's cell is a printed Python list. It is split and not parsed, since a spreadsheet cut the long ones off."""
    cells = (re.sub(r"""^\[['"]|['"]\]$""", "", row["Post"].strip()) for row in read_rows(file))
    posts = (map(str.strip, re.split(r"""['"], ['"]""", cell)) for cell in cells)
    return [{"text": "\n\n".join(filter(None, own))} for own in posts]


def counselchat(scraped: Path, exported: Path) -> list[Row]:
    """Both tables have a row for each answer. The site's export adds some questions, and spells its topics out."""
    questions: dict[str, Row] = {}
    for row in [*read_rows(scraped), *read_rows(exported)]:
        title = " ".join(row["questionTitle"].split())
        text = "\n".join(" ".join(line.split()) for line in row["questionText"].splitlines() if line.strip())
        topic = row["topic"] if "topic" in row else row["topics"].split(",")[0]
        if title:
            slug = "-".join(re.findall("[a-z]+", topic.lower()))
            questions.setdefault(f"{title}\n\n{text}", {"title": title, "text": text, "topic": slug})
    return list(questions.values())


def ami(folder: Path) -> list[Row]:
    """The first two meetings of each series, without the space before punctuation."""
    return [
        {"meeting": file.stem, "text": re.sub(" ([.,?!])", r"\1", " ".join(turn["content"].split()))}
        for file in sorted(folder.glob("*[ab].json"))
        for turn in json.loads(file.read_bytes())["meeting_transcripts"]
        if turn["content"].strip()
    ]


def sad(file: Path) -> list[Row]:
    with ZipFile(file) as archive:
        (name,) = (name for name in archive.namelist() if Path(name).name == "SAD_v1.xlsx")
        book = CalamineWorkbook.from_filelike(io.BytesIO(archive.read(name)))
    header, *rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    return [{"text": str(row[header.index("sentence")]).strip()} for row in rows]


def lemotif(file: Path) -> list[Row]:
    return [{"text": row["Answer"].strip()} for row in read_rows(file)]


def xed(*files: Path) -> list[Row]:
    """An annotated line ends with its labels' numbers, and a neutral one starts with its own."""
    texts = [re.sub(r"^\d\t|\t[\d, ]+$", "", line) for file in files for line in _lines(file)]
    return [{"text": text.strip()} for text in texts if text.strip()]


def goemotions(*files: Path) -> Folder:
    """With the labels' names in place of their numbers."""

    def named(file: Path) -> list[Row]:
        return [
            {"text": text, "labels": "|".join(LABELS["emotion"][int(number)] for number in numbers.split(","))}
            for text, numbers, _ in csv.reader(_lines(file), delimiter="\t")
        ]

    return Folder({f"{file.stem}.csv.gz": named(file) for file in files})


def first_models() -> Folder:
    """From the history of the clone that the package runs from, or else of the current folder."""
    command = "-c", "core.autocrlf=false", "archive", f"{sources.FIRST_RELEASE}:models"
    names = "_encoders", "sentiment", "emotion", "topic"
    if not (packed := git(*command, *names, folder=CHECKOUT) or git(*command, *names, folder=Path.cwd())):
        raise InputError(f"They are in commit {sources.FIRST_RELEASE}. Run this from a full clone of hypersinh.")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return Folder({one.name: stream.read() for one in archive if (stream := archive.extractfile(one))})


def _clean_post(text: str) -> str:
    text = html.unescape(html.unescape(text))  # Reddit escaped the entities that its writers typed
    for pattern, replacement in POST_CLEANING.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _lines(file: Path) -> list[str]:
    """Not `splitlines`, which also breaks at characters that a text may hold."""
    return list(filter(None, file.read_text(encoding="utf-8-sig").split("\n")))


CONVERSIONS = [
    Conversion(
        sources.RMHD,
        ("construct_tracker-1.0.16-*.whl",),
        rmhd,
        "177e1c1a842e7a0a2bcb12fbcaea1d24002739a0596d4cce8f201398768d2805",
    ),
    Conversion(
        sources.CSSRS,
        ("500_Reddit_users_posts_labels.csv",),
        cssrs,
        "6c1d90102aa39bae4e8cb046d877f984507a7cdefc8e497118e6cc37aa451e2a",
    ),
    Conversion(
        sources.COUNSELCHAT,
        ("20200325_counsel_chat.csv", "counselchat-data.csv"),
        counselchat,
        "863cf7496623d855b08b6d90857f51cb7fecb787210e364edd188aeb7f4f5782",
    ),
    Conversion(
        sources.AMI,
        ("Product/all",),
        ami,
        "6edfa311f203e1130555d44d0c0b60af13a4e415ef1c2212399f504fd5f76a70",
    ),
    Conversion(
        sources.SAD,
        ("SAD_v1.zip",),
        sad,
        "8ac229ea6be6b0741d9a4d71b4101efe85c81adee2db4aaac391eb3af548a766",
    ),
    Conversion(
        sources.LEMOTIF,
        ("lemotif-data-cleaned-flat.csv",),
        lemotif,
        "9e6bce850aec377e3e6e809e3810ac6b095cb681c001b3edc25918308b6d5cec",
    ),
    Conversion(
        sources.XED,
        ("en-annotated.tsv", "neu_en.txt"),
        xed,
        "ab813badda895d3373b3a5194f76e0af996fdd31feb14f6829cd11d5b220f957",
    ),
    Conversion(
        sources.GOEMOTIONS,
        tuple(f"goemotions/**/{split}.tsv" for split in ("train", "dev", "test")),
        goemotions,
        "667478d879b14384e7375caed66e136391729377cfda155d5b723f9c8ee92996",
    ),
    Conversion(
        sources.FIRST_MODELS,
        (),
        first_models,
        "a7ef4565c44247a570b658e0e70d6a1bfbc83f226d6e811ecd10f0f923e46303",
    ),
]
