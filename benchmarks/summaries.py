"""Summaries of real support chats and counselling demonstrations. Whether a flag is false takes reading it.

python -m benchmarks.summaries DATA [--show-flags]
"""

import gzip
import json
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import typer

from hypersinh import Analyser
from hypersinh.training.recipes.text.public_texts import read_rows

PROBLEMS = {
    "ongoing depression": "depression",
    "job crisis": "work",
    "breakup with partner": "relationship",
    "problems with friends": "friendship",
    "academic pressure": "school",
}
EMOTIONS = {
    "anxiety": ("nervousness", "fear"),
    "sadness": ("sadness", "grief", "disappointment"),
    "anger": ("anger", "annoyance"),
    "shame": ("embarrassment", "remorse"),
}


def first(themes):
    return themes[0].label if themes else None


def count_flags(title, results, show):
    for certainties in (["plain"], ["plain", "possible"]):
        count = sum(any(flag.certainty in certainties for flag in result.summary.flagged) for result in results)
        print(f"{title} with a {' or '.join(certainties)} flag: {count} of {len(results)}")
    for number, result in enumerate(results if show else ()):
        for turn in (result.turns[index] for flag in result.summary.flagged for index in flag.exchange):
            for flag in turn.flags:
                words = " / ".join(turn.text[turn.sentences[n].start : turn.sentences[n].end] for n in flag.sentences)
                print(f"  {number}, turn {turn.index}, {flag.certainty} {flag.label}: {words}")


def count_steps(sessions):
    """The labels are model-labelled, and cover the last three quarters of each even-numbered session."""
    rows = read_rows(Path(__file__).with_name("steps.tsv"))
    labels = {(row["transcript"], int(row["turn"]), int(row["start"])): row["step"] for row in rows}
    shown = Counter(
        labels.get((name, step.index, result.turns[step.index].sentences[step.sentence].start), "wrong")
        for name, result in sessions.items()
        if int(name) % 2 == 0
        for step in result.summary.steps
    )
    print(f"Steps shown: {dict(shown)}. Clear steps in all: {Counter(labels.values())['clear']}")


def main(data: Path, show_flags: bool = False):
    analyser = Analyser()
    with gzip.open(data / "checks/support_chats.jsonl.gz") as lines:
        chats = [json.loads(line) for line in lines]
    results = [
        analyser.transcript([turn for turn in chat["turns"] if turn["text"].strip()], "Client") for chat in chats
    ]
    pairs = [(chat, result.summary) for chat, result in zip(chats, results, strict=True)]
    topics = [first(s.topics) == PROBLEMS[chat["problem"]] for chat, s in pairs if chat["problem"] in PROBLEMS]
    among_five = [
        first([topic for topic in s.topics if topic.label in PROBLEMS.values()]) == PROBLEMS[chat["problem"]]
        for chat, s in pairs
        if chat["problem"] in PROBLEMS
    ]
    emotions = [first(s.emotions) in EMOTIONS[chat["emotion"]] for chat, s in pairs if chat["emotion"] in EMOTIONS]
    print(f"First topic is the seeker's problem: {np.mean(topics):.3f} of {len(topics)}")
    print(f"The same, among the five problems: {np.mean(among_five):.3f}")
    print(f"First emotion is the seeker's own: {np.mean(emotions):.3f} of {len(emotions)}")
    count_flags("Support chats", results, show_flags)

    sessions = groupby(read_rows(data / "checks/annomi.csv.gz"), lambda row: row["transcript_id"])
    turns = {name: [{"speaker": row["interlocutor"], "text": row["text"]} for row in rows] for name, rows in sessions}
    results = {name: analyser.transcript(spoken, "client") for name, spoken in turns.items()}
    count_flags("AnnoMI sessions", list(results.values()), show_flags)
    count_steps(results)


if __name__ == "__main__":
    typer.run(main)
