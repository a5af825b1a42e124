"""Checks and straightens what the detector proposes, with a tiny network of our own: the framer.

It sees the middle of a frame and gives five numbers: the log-odds that this is a face, then the steps right and
down, the log of the zoom and the turn that would frame it as the faces in FER2013 are framed.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from hypersinh.engines import OnnxNetwork
from hypersinh.vision.frames import Frame

FRAMER_FILE = Path(__file__).with_name("framer.onnx")
PATCH_SIDE = 24
PATCH_SHARE = 0.8  # of a frame's side
PATCHES_PER_RUN = 64
DETECTOR_WEIGHT = 2.5
ROUND_BARS = (-10, -5, -1, 2.25)
"""The evidence that a candidate needs to survive each round. A badly framed face is weak at first."""
SETTLED_STEP = 0.05
SAME_FACE = 0.45  # of the larger frame's side, between centres


class Candidate(NamedTuple):
    frame: Frame
    score: float
    """The detector's, on which a clear face is over 0."""
    evidence: float = 0
    """The framer's log-odds and the detector's score together."""


@cache
def load_framer() -> OnnxNetwork:
    return OnnxNetwork(FRAMER_FILE)


def confirm(picture: Image.Image, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that are faces, each framed afresh."""
    confirmed = []
    for bar in ROUND_BARS:
        moving = []
        answers = _ask(picture, candidates)
        for (frame, score, _), (odds, right, down, zoom, turn) in zip(candidates, answers, strict=True):
            better = frame.moved(PATCH_SHARE * right, PATCH_SHARE * down, zoom, turn)
            candidate = Candidate(better, score, odds + DETECTOR_WEIGHT * score)
            if candidate.evidence >= ROUND_BARS[-1] and math.hypot(right, down, zoom / 2, turn / 2) < SETTLED_STEP:
                confirmed.append(candidate)
            elif candidate.evidence >= bar:
                moving.append(candidate)
        candidates = [one for one in distinct([*confirmed, *moving]) if one not in confirmed]
    return [*confirmed, *candidates]


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The surest candidate for each face."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda one: -one.evidence):
        if not any(same_face(candidate.frame, other.frame) for other in kept):
            kept.append(candidate)
    return kept


def same_face(first: Frame, second: Frame) -> bool:
    return math.dist(first[:2], second[:2]) < SAME_FACE * max(first.side, second.side)


def _ask(picture: Image.Image, candidates: Sequence[Candidate]) -> list[list[float]]:
    middles = [one.frame._replace(side=PATCH_SHARE * one.frame.side) for one in candidates]
    patches = np.array([np.asarray(middle.cut(picture, PATCH_SIDE, PATCH_SIDE)) for middle in middles], np.float32)
    batches = (patches[first : first + PATCHES_PER_RUN, ..., None] for first in range(0, len(patches), PATCHES_PER_RUN))
    return [row for batch in batches for row in load_framer()(batch).tolist()]
