"""All three text models through `Analyser`, against DistilBERT's pipeline for sentiment alone, taking turns."""

import time
from pathlib import Path
from statistics import median

import typer

from hypersinh import Analyser
from hypersinh.text.sentences import split_sentences
from hypersinh.training.recipes.text.documents import written_examples

from .text_peer import text_peer

SINGLES = 200
BATCH = 512
ROUNDS = 3


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def main(peer_python: Path):
    texts = (example.text for example in written_examples("check"))
    sentences = list(dict.fromkeys(sentence.text for text in texts for sentence in split_sentences(text)))
    batch = sorted(sentences[:: len(sentences) // BATCH][:BATCH], key=len)
    for threads in (1, 2):
        analyser = Analyser(threads=threads)
        with text_peer(peer_python, "distilbert", threads) as peer:
            analyser.texts(batch[:32])
            peer(batch[:32])
            if threads == 1:
                singles = sentences[:: len(sentences) // SINGLES]
                turns = [(seconds(analyser.text, text), peer([text])["seconds"]) for text in singles]
                ours, theirs = (1000 * median(side) for side in zip(*turns, strict=True))
                print(f"One sentence, one thread: {ours:.2f} ms against {theirs:.1f} ms, {theirs / ours:.1f}x")
            turns = [
                (seconds(analyser.texts, batch), min(peer(batch, batch_size=size)["seconds"] for size in (32, 128)))
                for _ in range(ROUNDS)
            ]
            ours, theirs = (len(batch) / median(side) for side in zip(*turns, strict=True))
            print(f"Batched, on {threads}: {ours:.0f} sentences a second against {theirs:.0f}, {ours / theirs:.1f}x")


if __name__ == "__main__":
    typer.run(main)
