"""Checks the stills from a recording, and reads the faces in them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hypersinh.errors import HypersinhError, InputError, check_limit
from hypersinh.inference.model import Model
from hypersinh.inference.photos import prepare_photo, read_photos
from hypersinh.settings import Settings
from hypersinh.timeline.inputs import Turn
from hypersinh.timeline.mismatches import SeenFrame
from hypersinh.vision.photo import Photo


def take_frames(frames: Sequence[Any], turns: Sequence[Turn], settings: Settings) -> list[tuple[float, Photo]]:
    """Each frame's time and picture, of which only the header has been read."""
    check_limit("frames", len(frames), settings.max_frames, "items")
    if frames and all(turn.start is None for turn in turns):
        raise InputError("frames can only be matched to turns that have times. Give each turn a start.", "frames")
    stills = []
    for index, frame in enumerate(frames):
        with _blamed(f"frames.{index}"):
            match frame:
                case (int() | float() as time, bytes() as image) | {
                    "time": int() | float() as time,
                    "image": bytes() as image,
                } if math.isfinite(time):
                    stills.append((time, Photo(image, settings.max_image_megapixels)))
                case _:
                    raise InputError("A frame needs a time in seconds, and the bytes of an image.")
    return stills


def see_frames(stills: Sequence[tuple[float, Photo]], model: Model, *, detect: bool) -> list[SeenFrame]:
    prepared = []
    for index, (_, photo) in enumerate(stills):
        with _blamed(f"frames.{index}"):
            prepared.append(prepare_photo(photo, model, detect=detect))
    results = read_photos(prepared, model)
    return [SeenFrame(time, photo.size, result.faces) for (time, photo), result in zip(stills, results, strict=True)]


@contextmanager
def _blamed(field: str) -> Iterator[None]:
    """Say which item of a list an error is about."""
    try:
        yield
    except HypersinhError as error:
        raise type(error)(f"{field}: {error}", field) from None
