"""Finds the faces in a photo, and crops them as the face models expect.

Two small networks do it, on a grey copy. The detector, YuNet, proposes regions, doubtful ones included. The framer
rejects those that are not faces, and moves, scales and turns the rest until they lie like the faces in FER2013.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from hypersinh.arrays import Pixels
from hypersinh.engines import OnnxNetwork
from hypersinh.vision.photo import Photo, fit
from hypersinh.vision.regions import Box, Region

DETECTOR_FILE = Path(__file__).with_name("detector.onnx")
FRAMER_FILE = Path(__file__).with_name("framer.onnx")

# A scan is the resized picture that the detector reads. It finds most faces from 32 to 300 pixels wide, in a time that
# grows with the area. So the close scan, where a fortieth of the width is 48 pixels, waits for a sign of small faces.
FIRST_SCAN_WIDTHS = (640, 1280)  # least and most
CLOSE_SCAN_WIDTH = 1920
SMALL_FACE = 44  # pixels of the first scan
MAX_ENLARGEMENT = 3
MAX_SCAN_PIXELS = 4_000_000  # bounds the time and memory for a very tall picture
COARSE_SCALE = 0.25  # of a further scan, for faces that are too large for the first
STRIDES = (32, 16, 8)  # of the detector's three grids of cells
MIN_SCORE = 0.05  # low, because a small face scores little
MIN_COARSE_SCORE = 0.3
BOX_SHARE = 0.92  # the size of the detector's box, as a share of FER2013's crop

PATCH_SIDE = 24
PATCH_SHARE = 0.8  # the framer sees this much of a region's side
PATCHES_PER_RUN = 64
# The evidence needed after each round of framing. It starts low, because a badly framed face looks doubtful.
MIN_EVIDENCE = (-5, 0, 2, 3.5)
SETTLED_STEP = 0.05  # a smaller correction needs no further round
SAME_PLACE = 0.45  # the distance between centres, as a share of the larger side
SAME_SIZE = 1.6


class Face(NamedTuple):
    box: Box
    pixels: Pixels


class Candidate(NamedTuple):
    region: Region
    score: float
    """The detector's log-odds that it is a face."""
    evidence: float
    """That, plus, once it has been asked, the framer's log-odds."""


def crop_faces(photo: Photo, shape: tuple[int, int, int], *, detect: bool = True) -> list[Face]:
    """The faces, upright and largest first. Without `detect`, the whole photo is one face."""
    if not detect:
        pixels = photo.pixels(*shape)
        return [Face((0, 0, *photo.size), pixels)]
    height, width, channels = shape
    scale = min(1, max(FIRST_SCAN_WIDTHS) / min(photo.stored_size))  # either side may be the width, once it is upright
    grey = photo.decode(grey=True, scale=scale)  # for colour models too, so that every model finds the same faces
    picture = grey if channels == 1 else photo.decode(grey=False, scale=scale)
    enlargement = max(photo.size) / max(grey.size)
    faces = [
        Face(region.scaled(enlargement).box(*photo.size), fit(region.cut(picture, width, height), *shape))
        for region, _, _ in _find(grey)
    ]
    return sorted(faces, key=lambda face: -face.box[2] * face.box[3])


def warm_up() -> None:
    _network(DETECTOR_FILE)
    _network(FRAMER_FILE)


@cache
def _network(file: Path) -> OnnxNetwork:
    # Both see few shapes of input, and memory that is planned for each saves a third of the detector's time.
    return OnnxNetwork(file, fixed_shape=True)


def _find(picture: Image.Image) -> list[Candidate]:
    most = min(MAX_ENLARGEMENT, math.sqrt(MAX_SCAN_PIXELS / (picture.width * picture.height)))
    first = min(most, float(np.clip(picture.width, *FIRST_SCAN_WIDTHS)) / picture.width)
    close = min(most, CLOSE_SCAN_WIDTH / picture.width)
    found = _confirm(picture, [*_propose(picture, first), *_propose(picture, COARSE_SCALE * first, MIN_COARSE_SCORE)])
    if close > first and any(face.region.side * first < SMALL_FACE for face in found):
        found = _distinct([*found, *_confirm(picture, _propose(picture, close))])
    return found


def _propose(picture: Image.Image, scale: float, min_score: float = MIN_SCORE) -> list[Candidate]:
    """The detector's guesses, on the picture at this scale.

    It gives a column for each cell of its grids: two logits whose probabilities' geometric mean is the score, the box's
    centre and the log of its size, then the eyes, nose and mouth corners. Lengths are in cells, from the cell's corner.
    """
    size = np.maximum(1, np.rint(np.multiply(picture.size, scale))).astype(int).tolist()
    scan = np.asarray(picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=1))
    scan = np.pad(scan, [(0, -side % max(STRIDES)) for side in scan.shape])
    outputs = _network(DETECTOR_FILE)(scan[None, None].astype(np.float32))
    scores = np.exp(-np.logaddexp(0, -outputs[:2]).mean(axis=0))
    grids = [(*np.indices([side // stride for side in scan.shape]), stride) for stride in STRIDES]
    cells = np.hstack([np.reshape(np.broadcast_arrays(*grid), (3, -1)) for grid in grids])

    chosen = scores > min_score
    (row, column, stride), values = cells[:, chosen], outputs[:, chosen]
    side = np.exp(values[4:6].mean(axis=0)) / BOX_SHARE
    eyes_across, eyes_down = values[8:10] - values[6:8]
    places = np.array([column + values[2], row + values[3], side]) * stride / scale
    odds = np.log(scores[chosen] / (1.001 - scores[chosen]))
    rows = np.vstack([places, np.arctan2(eyes_down, eyes_across), odds]).T.tolist()
    return [Candidate(Region(*region), score, score) for *region, score in rows]


def _confirm(picture: Image.Image, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that are faces, each framed afresh."""
    confirmed: list[Candidate] = []
    candidates = _distinct(candidates, SAME_SIZE)  # a large, false one must not hide the faces inside it
    for min_evidence in MIN_EVIDENCE:
        unsettled = []
        answers = _run_framer(picture, [candidate.region for candidate in candidates])
        for (region, score, _), (odds, right, down, zoom, turn) in zip(candidates, answers, strict=True):
            better = region.moved(PATCH_SHARE * right, PATCH_SHARE * down, zoom, turn)
            candidate = Candidate(better, score, odds + score)
            if candidate.evidence >= MIN_EVIDENCE[-1] and math.hypot(right, down, zoom / 2, turn / 2) < SETTLED_STEP:
                confirmed.append(candidate)
            elif candidate.evidence >= min_evidence:
                unsettled.append(candidate)
        candidates = unsettled
    return _distinct([*confirmed, *candidates])


def _run_framer(picture: Image.Image, regions: Sequence[Region]) -> list[list[float]]:
    """For each, the log-odds of a face, then the correction: steps right and down, the log of the zoom, the turn."""
    middles = [region._replace(side=PATCH_SHARE * region.side) for region in regions]
    patches = np.array([np.asarray(middle.cut(picture, PATCH_SIDE, PATCH_SIDE)) for middle in middles], np.float32)
    batches = (patches[first : first + PATCHES_PER_RUN, ..., None] for first in range(0, len(patches), PATCHES_PER_RUN))
    return [row for batch in batches for row in _network(FRAMER_FILE)(batch).tolist()]


def _distinct(candidates: Iterable[Candidate], same_size: float = math.inf) -> list[Candidate]:
    """Non-maximum suppression: the surest candidate at each place, among sides whose ratio is under `same_size`."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.evidence)
    x, y, side, _ = np.reshape([candidate.region for candidate in ranked], (-1, 4)).T
    kept, apart = [], np.ones(len(ranked), bool)
    for index, candidate in enumerate(ranked):
        if apart[index]:
            kept.append(candidate)
            larger, smaller = np.maximum(side, side[index]), np.minimum(side, side[index])
            apart &= (np.hypot(x - x[index], y - y[index]) >= SAME_PLACE * larger) | (larger >= same_size * smaller)
    return kept
