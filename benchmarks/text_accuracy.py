"""The text cards' measures, through `Analyser`. With --peer-python, the peers' instead, saved for the cards."""

import json
from pathlib import Path

import typer

from hypersinh import Analyser
from hypersinh.results import Prediction
from hypersinh.training.recipes.text.documents import read_documents
from hypersinh.training.recipes.text.labels import LABELS, SELF_HARM
from hypersinh.training.recipes.text.measures import Measures

from .text_peer import text_peer

PEERS_FILE = Path(__file__).parent.parent / "training/recipes/text/notes/peers.json"
HELP_SEEKER_TOPICS = ["depression", "friendship", "relationship", "school", "work"]


def peer_reader(peer, **options):
    def read(texts):
        return [
            Prediction(
                label=max(scores, key=scores.get),
                labels=[label for label in scores if scores[label] >= 0.5],
                scores=scores,
                uncertain=False,
                source="user",
                version=0,
            )
            for scores in peer(texts, **options)["scores"]
        ]

    return read


def measure_peers(measures, python):
    figures = {"sentiment": {}, "topic": {}}
    for title, name in {"DistilBERT SST-2": "distilbert", "VADER": "vader"}.items():
        with text_peer(python, name) as peer:
            figures["sentiment"][title] = measures.all_of("sentiment", peer_reader(peer))
    with text_peer(python, "bart") as peer:
        figures["topic"]["BART-large zero-shot"] = {
            **measures.help_seekers(peer_reader(peer, labels=HELP_SEEKER_TOPICS, multi_label=False)),
            **measures.self_harm(peer_reader(peer, labels=[SELF_HARM], multi_label=True)),
            **measures.topics(peer_reader(peer, labels=LABELS["topic"], multi_label=True)),
        }
    return figures


def main(data: Path, peer_python: Path | None = None):
    measures = Measures(read_documents(data), data)
    if peer_python:
        PEERS_FILE.write_text(json.dumps(measure_peers(measures, peer_python), indent=2) + "\n")
        return
    analyser = Analyser(max_batch_items=10**6, max_request_characters=10**8, max_request_sentences=10**6)
    for head in LABELS:

        def read(texts, head=head):
            return [result.predictions[head] for result in analyser.texts(texts, [head]).results]

        for name, figure in measures.all_of(head, read).items():
            print(f"{figure:.3f}  {name}")


if __name__ == "__main__":
    typer.run(main)
