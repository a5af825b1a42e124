"""Converters for the sets on which the text models are only scored."""

import csv
import json
import tarfile
from pathlib import Path
from typing import Any

from .. import sources
from ..text.public_texts import Row, read_rows
from .contents import Conversion

POLARITIES = {
    "positive": ("confident", "content", "excited", "grateful", "hopeful", "impressed", "joyful", "proud"),
    "negative": (
        "afraid", "angry", "annoyed", "anxious", "apprehensive", "ashamed", "devastated", "disappointed", "disgusted",
        "embarrassed", "furious", "guilty", "jealous", "lonely", "sad", "terrified",
    ),
}  # fmt: skip
"""EmpatheticDialogues' other eight emotions, such as `surprised` and `nostalgic`, can be either."""
TOPICS = {
    "ongoing depression": "depression",
    "problems with friends": "friendship",
    "breakup with partner": "relationship",
    "academic pressure": "school",
    "job crisis": "work",
}
SPEAKERS = {"usr": "Client", "sys": "Helper"}
ANNOMI_COLUMNS = (
    "transcript_id", "mi_quality", "topic", "utterance_id", "interlocutor", "timestamp", "text",
    "main_therapist_behaviour", "client_talk_type",
)  # fmt: skip


def situations(file: Path) -> list[Row]:
    """One for each conversation. The table has no quoting, and spells its texts' commas out."""
    with tarfile.open(file) as archive:
        stream = archive.extractfile("empatheticdialogues/valid.csv")
        lines = stream.read().decode().split("\n") if stream else []
    conversations = {row["conv_id"]: row for row in csv.DictReader(lines, quoting=csv.QUOTE_NONE)}
    return [
        {"text": row["prompt"].replace("_comma_", ",").lower().strip(), "label": polarity}
        for row in conversations.values()
        for polarity, emotions in POLARITIES.items()
        if row["context"] in emotions
    ]


def masked_emotions(file: Path) -> list[Row]:
    with file.open(encoding="utf-8-sig", newline="") as stream:
        rows = csv.DictReader(stream, delimiter="\t")
        return [{"text": row["Sentence"].strip(), "label": row["Prior_Emotion"]} for row in rows]


def problems(file: Path) -> list[Row]:
    chats = [chat for chat in _chats(file) if chat["problem_type"] in TOPICS]
    return [{"text": chat["situation"].strip(), "label": TOPICS[chat["problem_type"]]} for chat in chats]


def support_chats(file: Path) -> bytes:
    def line(chat: dict[str, Any]) -> str:
        turns = [{"speaker": SPEAKERS[t["speaker"]], "text": " ".join(t["text"].split())} for t in chat["dialog"]]
        return json.dumps({"problem": chat["problem_type"].lower(), "emotion": chat["emotion_type"], "turns": turns})

    return "".join(f"{line(chat)}\n" for chat in _chats(file)).encode()


def annomi(file: Path) -> list[Row]:
    turns = (row | {"text": row["utterance_text"].strip()} for row in read_rows(file))
    return [{column: turn[column] for column in ANNOMI_COLUMNS} for turn in turns]


def _chats(file: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, file.read_bytes().splitlines()))


CONVERSIONS = [
    Conversion(
        sources.SITUATIONS,
        ("empatheticdialogues.tar.gz",),
        situations,
        "3b78bb9acff1d6a65121e15ec33c16bbc98615214131ffd706d6a2ff8ad61ba1",
    ),
    Conversion(
        sources.ENISEAR,
        ("enISEAR.tsv",),
        masked_emotions,
        "61c2be357b90b67d8fe97a7af551d2d06d4cc5f0d35666939c6bae9c8faf991d",
    ),
    Conversion(
        sources.PROBLEMS,
        ("esconv/**/valid.txt",),
        problems,
        "c64e8ccb1c261058ce0d017db2b6d19b6351165ac21b2c9e30b417be11a2e8d6",
    ),
    Conversion(
        sources.SUPPORT_CHATS,
        ("esconv/**/valid.txt",),
        support_chats,
        "0534f87e92dacdb2b8fd260e2d04ecb6ded969a582c648e092857ea571499a5e",
    ),
    Conversion(
        sources.ANNOMI,
        ("AnnoMI-simple.csv",),
        annomi,
        "c3d4a2f9ac963b62ebe857223d4abb714c30bbc5c801cbb3ae68ae01ac3e7c3a",
    ),
]
