"""Finds the faces in a grey picture: dlib's HOG detector proposes, and the framer confirms.

At its own threshold the detector misses a quarter of FER2013's faces. Asked for its doubtful proposals too, it
misses few, and the framer throws out the rest.
"""

import math
import threading
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from hypersinh.vision.frames import Frame, padded
from hypersinh.vision.framing import Candidate, confirm, distinct, load_framer

# The detector's window is 80 pixels wide and its time grows with the area, so a first look is at a reduced picture.
FIRST_LOOK_SHARE = 0.4  # of the area
FIRST_LOOK_PIXELS = (220_000, 500_000)  # least and most
CLOSER = 2
MAX_ENLARGEMENT = 2
MIN_SCAN_SIDE = 32
MARGIN = 8  # lets the window reach a face at the edge
# A face this small, in a scan's pixels, suggests smaller ones that the scan could not see.
SMALL_ALONE = 66
SMALL_IN_GROUP = 110

LOWEST_SCORE = -1.8
DOUBTFUL_SCORE = -0.8
PIXELS_PER_DOUBTFUL = (60_000, 20_000)  # at each look; a busy picture yields hundreds of doubtful proposals
# How the detector's boxes lie in FER2013's frames, and the tilt that two of its five filters look for.
BOX_SHARE = 0.86
BOX_DROP = 0.05
FILTER_TILTS = {3: math.radians(-20), 4: math.radians(20)}

_detector_lock = threading.Lock()  # the detector keeps the picture that it is scanning


def warm_up() -> None:
    with _detector_lock:
        _load_detector()
    load_framer()


def finest_scale(width: int, height: int) -> float:
    """The largest share of its size at which a picture is ever scanned."""
    return min(1, CLOSER * _first_scale(width, height))


def find_frames(picture: Image.Image) -> list[Frame]:
    """A quick look, then a closer one if that found no face, or faces that were only just visible."""
    first = _first_scale(*picture.size)
    # The detector needs room around a face, so a tight crop is proposed whole.
    whole = Frame(picture.width / 2, picture.height / 2, math.sqrt(picture.width * picture.height))
    extra = [Candidate(whole, DOUBTFUL_SCORE)] if max(picture.size) < 2 * min(picture.size) else []
    found: list[Candidate] = []
    scales = sorted({min(first, MAX_ENLARGEMENT), min(CLOSER * first, MAX_ENLARGEMENT)})
    for scale, ration in zip(scales, PIXELS_PER_DOUBTFUL[-len(scales) :], strict=True):
        found = distinct([*found, *confirm(picture, [*_propose(picture, scale, ration), *extra])])
        extra = []
        small = SMALL_ALONE if len(found) == 1 else SMALL_IN_GROUP
        if found and min(face.frame.side for face in found) * scale >= small:
            break
    return [face.frame for face in found]


@cache
def _load_detector() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


def _first_scale(width: int, height: int) -> float:
    least, most = FIRST_LOOK_PIXELS
    return math.sqrt(min(max(FIRST_LOOK_SHARE * width * height, least), most) / (width * height))


def _propose(picture: Image.Image, scale: float, pixels_per_doubtful: int) -> list[Candidate]:
    size = round(picture.width * scale), round(picture.height * scale)
    if min(size) < MIN_SCAN_SIDE:
        return []
    scan = np.asarray(padded(picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=1), MARGIN))
    with _detector_lock:
        boxes, scores, filters = _load_detector().run(scan, 0, LOWEST_SCORE)  # best first
    count = sum(score > DOUBTFUL_SCORE for score in scores) + math.ceil(scan.size / pixels_per_doubtful)
    candidates = []
    for box, score, index in zip(boxes, scores[:count], filters, strict=False):
        centre = box.dcenter()
        frame = Frame(centre.x - MARGIN, centre.y - MARGIN, box.width() / BOX_SHARE, FILTER_TILTS.get(index, 0))
        candidates.append(Candidate(frame.moved(0, -BOX_DROP).scaled(1 / scale), score))
    return candidates
