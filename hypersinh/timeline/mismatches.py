"""Finds the turns in which the client's words and expression point opposite ways."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from hypersinh.results import FaceResult, Prediction
from hypersinh.timeline.inputs import Point
from hypersinh.timeline.readings import SENTIMENT, score_of
from hypersinh.timeline.results import Mismatch, Side, TurnResult

EXPRESSION = "expression"
# Neutral and surprise point neither way.
OPPOSITE: dict[Side, tuple[str, ...]] = {
    "negative": ("happiness",),
    "positive": ("sadness", "anger", "disgust", "fear", "contempt"),
}
SURE_WORDS = 0.7
SURE_EXPRESSION = 0.6
WORDS_PER_SECOND = 2
WITHIN_FACE_WIDTHS = 1.25  # how far the client may move from where they were picked


class SeenFrame(NamedTuple):
    time: float
    size: tuple[int, int]
    faces: list[FaceResult]


class Glimpse(NamedTuple):
    """The client's expression at one moment."""

    time: float
    expression: Prediction


def client_glimpses(frames: Sequence[SeenFrame], client_face: Point | None) -> list[Glimpse]:
    """In order of time. A face that might be someone else's is left out."""
    if client_face:
        faces = [_face_at(frame, client_face) for frame in frames]
    else:
        # Where most frames show several people, a lone face is only whichever one the detector found.
        alone = sum(len(frame.faces) == 1 for frame in frames) >= sum(len(frame.faces) > 1 for frame in frames)
        faces = [frame.faces[0] if alone and len(frame.faces) == 1 else None for frame in frames]
    glimpses = [
        Glimpse(frame.time, face.predictions[EXPRESSION]) for frame, face in zip(frames, faces, strict=True) if face
    ]
    return sorted(glimpses, key=lambda glimpse: glimpse.time)


def find_mismatches(turns: Sequence[TurnResult], glimpses: Sequence[Glimpse]) -> tuple[list[Mismatch], int]:
    """The mismatches, and how many glimpses fell within the client's turns."""
    times = [glimpse.time for glimpse in glimpses]
    mismatches, compared = [], set[int]()
    for turn in turns:
        if turn.counted and (span := time_span(turns, turn.index)):
            first, stop = (bisect_left(times, edge) for edge in span)
            compared.update(range(first, stop))
            if mismatch := _compare(turn, glimpses[first:stop]):
                mismatches.append(mismatch)
    return mismatches, len(compared)


def time_span(turns: Sequence[TurnResult], index: int) -> tuple[float, float] | None:
    """When a turn was spoken. With no end of its own, it lasts until the next one starts."""
    turn = turns[index]
    if turn.start is None:
        return None
    following = turns[index + 1].start if index + 1 < len(turns) else None
    estimate = turn.start + max(5, len(turn.text.split()) / WORDS_PER_SECOND)
    return turn.start, next(end for end in (turn.end, following, estimate) if end is not None)


def _face_at(frame: SeenFrame, point: Point) -> FaceResult | None:
    def widths_away(face: FaceResult) -> float:
        x, y, width, height = face.box
        return math.hypot(x + width / 2 - point[0] * frame.size[0], y + height / 2 - point[1] * frame.size[1]) / width

    nearest = min(frame.faces, key=widths_away, default=None)
    return nearest if nearest and widths_away(nearest) <= WITHIN_FACE_WIDTHS else None


def _compare(turn: TurnResult, glimpses: Sequence[Glimpse]) -> Mismatch | None:
    words = turn.predictions.get(SENTIMENT)
    side = next((side for side in OPPOSITE if words and words.label == side and not words.uncertain), None)
    if side is None or score_of(turn, SENTIMENT, side) < SURE_WORDS:
        return None

    def opposition(glimpse: Glimpse) -> float:
        return sum((glimpse.expression.scores or {}).get(label, 0) for label in OPPOSITE[side])

    opposed = [
        glimpse
        for glimpse in glimpses
        if glimpse.expression.label in OPPOSITE[side]
        and not glimpse.expression.uncertain
        and opposition(glimpse) >= SURE_EXPRESSION
    ]
    # A talking face passes through many shapes, so one frame among several is not enough.
    if not opposed or len(opposed) < len(glimpses) / 2:
        return None
    clearest = max(opposed, key=opposition)
    return Mismatch(index=turn.index, time=clearest.time, sentiment=side, expression=str(clearest.expression.label))
