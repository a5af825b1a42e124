"""Turns labelled photos into labelled faces, with the same detection and crop as the service."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from PIL import Image
from rich.console import Console

from hypersinh.arrays import Pixels
from hypersinh.cores import usable_cores
from hypersinh.errors import HypersinhError, InputError
from hypersinh.vision.faces import crop_faces
from hypersinh.vision.photo import Photo

from ..console import track
from .examples import Examples, Picture, Shape, picture_pixels

USUAL_SIDE = 48
LARGEST_CROP = 64  # an array no larger than this is a cropped face already


def face_shape(side: int | None) -> Shape:
    """The input of a new face model."""
    return side or USUAL_SIDE, side or USUAL_SIDE, 1


def crop_examples(examples: Examples[Picture], shape: Shape) -> Examples[Picture]:
    """Each photo's largest face. Photos with none are left out, and listed."""

    def largest(picture: Picture) -> tuple[Pixels | None, int]:
        crops = _crops(picture, shape)
        return crops[0] if crops else None, len(crops)

    with ThreadPoolExecutor(usable_cores()) as pool:
        found = list(track(pool.map(largest, examples.inputs), "Finding faces", len(examples)))
    faces = {row: face for row, (face, _) in enumerate(found) if face is not None}
    if not faces:
        raise InputError(f"No face was found in any of the {len(examples):,} photos. Are they upright, and of people?")
    _list(examples, [row for row, (_, count) in enumerate(found) if count > 1], "Using the largest of several faces in")
    _list(examples, [row for row, (_, count) in enumerate(found) if not count], "Leaving out, since no face was found,")
    return replace(examples.take(faces), inputs=list(faces.values()))


def _crops(picture: Picture, shape: Shape) -> list[Pixels]:
    if not isinstance(picture, Path) and max(picture.shape) <= LARGEST_CROP:
        return [picture_pixels(picture, shape)]
    try:
        return [face.pixels for face in crop_faces(Photo(_file_bytes(picture)), shape)]
    except HypersinhError as error:
        raise InputError(f"{picture if isinstance(picture, Path) else 'An array'}: {error}") from None


def _file_bytes(picture: Picture) -> bytes:
    if isinstance(picture, Path):
        return picture.read_bytes()
    file = io.BytesIO()
    Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture).save(file, "BMP")
    return file.getvalue()


def _list(examples: Examples[Picture], rows: list[int], heading: str) -> None:
    """On standard error, since standard output may be JSON."""
    if rows:
        names = (
            examples.inputs[row] if isinstance(examples.inputs[row], Path) else examples.places[row] for row in rows
        )
        lines = [f"{heading} {len(rows):,} of {len(examples):,} photos:", *(f"  {name}" for name in names)]
        Console(stderr=True).print("\n".join(lines), markup=False, highlight=False, emoji=False, soft_wrap=True)
