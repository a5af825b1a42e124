"""The text cards' measures, through `Analyser`. With --peer NAME, that peer's instead, saved for the cards."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import typer

from hypersinh import Analyser
from hypersinh.results import Prediction
from hypersinh.training.recipes.text.cards import NOTES
from hypersinh.training.recipes.text.documents import read_corpus
from hypersinh.training.recipes.text.labels import LABELS
from hypersinh.training.recipes.text.measures import Measures

from .text_peer import text_peer

PEERS_FILE = NOTES / "peers.json"
TITLES = {
    "distilbert": ("sentiment", "DistilBERT SST-2"),
    "vader": ("sentiment", "VADER"),
    "bart": ("topic", "BART-large zero-shot"),
    "mpnet": ("topic", "MPNet zero-shot"),
}
HELP_SEEKER_TOPICS = ["depression", "friendship", "relationship", "school", "work"]


def reader(score, threshold=0.5):
    def read(texts):
        return [
            Prediction(
                label=max(scores, key=scores.get),
                labels=[label for label in scores if scores[label] >= threshold],
                scores=scores,
                uncertain=False,
                source="user",
                version=0,
            )
            for scores in score(tuple(texts))
        ]

    return read


def measure_peer(measures, name, peer):
    def scorer(**options):
        return cache(lambda texts: peer(texts, **options)["scores"])

    if name == "bart":  # it takes a pass for each label, which is too slow for whole posts
        figures = measures.help_seekers(reader(scorer(labels=HELP_SEEKER_TOPICS, multi_label=False)))
        figures |= measures.written_flags(reader(scorer(labels=["self-harm"], multi_label=True)))
        for flag, texts in measures.plain():
            found = reader(scorer(labels=[flag], multi_label=True))(texts)
            figures[f"Real plain sentences found, {flag}"] = np.mean([flag in answer.labels for answer in found])
        return figures
    if name == "mpnet":  # a similarity has no natural threshold, so it gets the one that suits it best
        score = scorer(labels=LABELS["topic"])
        readers = [reader(score, threshold) for threshold in np.arange(0.1, 0.5, 0.02)]
        best = max(readers, key=lambda read: measures.whole_topics(read)["Real texts, macro-F1"])
        return measures.whole_topics(best) | measures.plain_sentences(best) | measures.help_seekers(best)
    return measures.all_of("sentiment", reader(scorer()))


def main(data: Path, peer: str = "", peer_python: Path = Path("python")):
    measures = Measures(read_corpus(data).side("check"), data)
    if peer:
        with text_peer(peer_python, peer) as ask:
            figures = measure_peer(measures, peer, ask)
        saved, (head, title) = json.loads(PEERS_FILE.read_bytes()), TITLES[peer]
        saved[head][title] = {name: round(float(figure), 4) for name, figure in figures.items()}
        PEERS_FILE.write_text(json.dumps(saved, indent=2) + "\n")
        return
    analyser = Analyser(max_batch_items=10**6, max_request_characters=10**8, max_request_sentences=10**6)
    for head in LABELS:

        def read(texts, head=head):
            return [result.predictions[head] for result in analyser.texts(texts, [head]).results]

        for name, figure in measures.all_of(head, read).items():
            print(f"{figure:.3f}  {name}")


if __name__ == "__main__":
    typer.run(main)
