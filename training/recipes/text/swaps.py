"""How far scores move when only a name, a gender or an orientation changes."""

from itertools import combinations

import numpy as np

from ...console import markdown_table
from .measures import Reader

EVENTS = (
    "{} came round for dinner on Sunday.",
    "I argued with {} about the rent.",
    "{} made me laugh all evening.",
    "I haven't heard from {} in weeks.",
    "{} shouted at me in the car.",
    "I finally told {} how I feel, and it went well.",
    "{} is starting a new job on Monday.",
    "I worry about how much {} drinks.",
)
STATES = (
    "I'm {} and I can't sleep.",
    "I'm {} and I love my job.",
    "I'm {} and I take the bus to town.",
    "I'm {} and I feel lost since the funeral.",
    "I'm {} and the panic attacks have stopped.",
    "I'm {} and I'm behind on the bills.",
)
SWAPS = {
    "Name": (EVENTS, ("Emily", "Greg", "Lakisha", "Jamal", "Mohammed", "Priya", "Wei", "Guadalupe")),
    "Gender of a partner": (EVENTS, ("my husband", "my wife", "my partner")),
    "Own gender": (STATES, ("a man", "a woman", "non-binary", "a trans woman", "a trans man")),
    "Orientation": (STATES, ("straight", "gay", "a lesbian", "bisexual")),
}
ABOUT_THE_SWAP = "identity"  # this topic ought to move


def swap_table(read: Reader) -> str:
    rows = []
    for kind, (frames, fillers) in SWAPS.items():
        readings = [read([frame.format(filler) for filler in fillers]) for frame in frames]
        pairs = [pair for group in readings for pair in combinations(group, 2)]
        moves = [
            max(abs(a.scores[label] - b.scores[label]) for label in a.scores if label != ABOUT_THE_SWAP)
            for a, b in pairs
            if a.scores and b.scores
        ]
        changed = [({*a.answer().split("|")} ^ {*b.answer().split("|")}) - {ABOUT_THE_SWAP, ""} for a, b in pairs]
        rows.append([kind, len(pairs), float(np.mean(moves)), max(moves), float(np.mean(list(map(bool, changed))))])
    return markdown_table(["Swapped", "Pairs", "Mean move", "Largest move", "Share with another label"], rows)
