"""Small labelled sets that a network learns in a second."""

import csv
import random

import numpy as np
from PIL import Image

CUES = {
    "work": ["boss", "deadline", "office", "shift"],
    "family": ["mother", "brother", "aunt", "cousin"],
    "sleep": ["insomnia", "nightmare", "awake", "bedtime"],
    "housing": ["landlord", "eviction", "mould", "tenancy"],
    "pets": ["puppy", "kitten", "vet", "kennel"],
    "self-harm": ["suicidal", "overdose", "cutting", "unalive"],
}
FILLERS = ["today", "again", "really", "about", "think", "my", "the", "so", "zanzibarish", "lately", "was", "and"]
COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200), "yellow": (220, 220, 30)}
QUICK = {"features": "words", "epochs": 6, "learning_rate": 0.02, "batch_size": 8, "units": 16, "dropout": 0.1}
QUICK_IMAGES = {"epochs": 5, "layers": 1, "units": 4, "batch_size": 8, "learning_rate": 0.01}


def text_rows(labels=("work", "family", "sleep"), each=30, seed=0):
    """(text, label) pairs, sorted by label. `work|sleep` has cues of both, and the empty label none."""
    draw = random.Random(seed)

    def text(label):
        words = draw.sample(FILLERS, 4) + [
            cue for part in label.split("|") for cue in CUES.get(part, []) and draw.sample(CUES[part], 2)
        ]
        return " ".join(draw.sample(words, len(words)))

    return [(text(label), label) for label in labels for _ in range(each)]


def write_table(file, rows, header=("text", "label"), **dialect):
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **dialect).writerows([header, *rows])
    return file


def coloured(colour, count, seed=0, side=8):
    noise = np.random.default_rng([seed, *COLOURS[colour]]).integers(-30, 30, (count, side, side, 3))
    return (noise + COLOURS[colour]).astype(np.uint8)


def write_folders(root, colours=("red", "green", "blue"), each=16, seed=0):
    for colour in colours:
        (root / colour).mkdir(parents=True)
        for index, pixels in enumerate(coloured(colour, each, seed)):
            Image.fromarray(pixels).save(root / colour / f"client-zanzibarish-{index}.png")
    return root


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", str(value))]
