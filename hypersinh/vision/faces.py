"""Finds faces in a photo and crops them as the face models expect."""

from typing import NamedTuple

from hypersinh.arrays import Pixels
from hypersinh.errors import InputError
from hypersinh.vision.photo import Photo


class Face(NamedTuple):
    box: tuple[int, int, int, int]
    pixels: Pixels


def crop_faces(photo: Photo, shape: tuple[int, int, int], *, detect: bool = True) -> list[Face]:
    """The faces, largest first. Without `detect`, the whole photo is one face."""
    if detect:
        raise InputError("Face detection is not available. Send a cropped face with detect=false.", "detect")
    pixels = photo.pixels(*shape)
    return [Face((0, 0, *photo.size), pixels)]
