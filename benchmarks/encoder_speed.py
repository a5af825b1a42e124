"""Sentences a second through the text models, beside release 0.1.0's, taking turns on one thread.

python -m benchmarks.encoder_speed DATA
"""

import time
from pathlib import Path
from statistics import median

import typer

from hypersinh import Analyser
from hypersinh.inference.catalogue import Catalogue
from hypersinh.store.folders import Store
from hypersinh.training.recipes.sources import FIRST_MODELS, RMHD
from hypersinh.training.recipes.text.public_texts import read_rows

POSTS = 64
ROUNDS = 3


def rate(read, posts):
    started = time.process_time()
    return sum(len(result.sentences) for result in read(posts)) / (time.process_time() - started)


def main(data: Path):
    posts = [row["text"] for row in read_rows(RMHD.locate(data))[:POSTS]]
    now, before = Analyser(threads=1), Analyser(threads=1)
    before.catalogue = Catalogue(before.settings, Store(data / "no models", shipped=FIRST_MODELS.locate(data)))
    ways = {
        "In one batch": lambda analyser: lambda texts: analyser.texts(texts).results,
        "A post at a time": lambda analyser: lambda texts: list(map(analyser.text, texts)),
    }
    for name, way in ways.items():
        turns = [[rate(way(analyser), posts) for analyser in (now, before)] for _ in range(ROUNDS)]
        new, old = (median(rates) for rates in zip(*turns, strict=True))
        print(f"{name}: {new:.0f} sentences a second against {old:.0f}, {new / old:.2f}x")


if __name__ == "__main__":
    typer.run(main)
