"""Prepares a photo for its report: a small upright copy without metadata, and each face with a thumbnail."""

import base64
import io
from typing import NamedTuple

from PIL import Image

from hypersinh.results import FaceResult, ImageResult
from hypersinh.vision.photo import Photo

PICTURE_SIDE, THUMBNAIL_SIDE = 1200, 128  # pixels
SURROUND = 0.7  # of a face's size, on each side of its centre


class Face(NamedTuple):
    read: FaceResult
    thumbnail: str
    box: tuple[float, ...]
    """As percentages of the picture."""


def picture_and_faces(image: bytes, result: ImageResult, max_megapixels: float) -> tuple[str, list[Face]]:
    """The faces are in order from left to right, as a person would count them."""
    photo = Photo(image, max_megapixels)
    picture = photo.decode(grey=False, scale=min(1, 2 * PICTURE_SIDE / max(photo.stored_size)))
    scale, faces = picture.width / photo.size[0], []
    for face in sorted(result.faces, key=lambda face: (2 * face.box[0] + face.box[2], face.box[1])):
        x, y, width, height = (side * scale for side in face.box)
        across, down, reach = x + width / 2, y + height / 2, SURROUND * max(width, height, 2)
        crop = picture.crop(
            (
                max(0, across - reach),
                max(0, down - reach),
                min(picture.width, across + reach),
                min(picture.height, down + reach),
            )
        )
        box = tuple(round(100 * side / whole, 2) for side, whole in zip(face.box, photo.size * 2, strict=True))
        faces.append(Face(face, _address(crop, THUMBNAIL_SIDE), box))
    return _address(picture, PICTURE_SIDE), faces


def _address(picture: Image.Image, side: int) -> str:
    picture.thumbnail((side, side))
    picture.info = {}
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
