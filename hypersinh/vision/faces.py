"""Finds the faces in a photo and crops them as the face models expect."""

from typing import NamedTuple

from hypersinh.arrays import Pixels
from hypersinh.vision.detection import find_frames, finest_scale
from hypersinh.vision.frames import Box
from hypersinh.vision.photo import Photo, fit


class Face(NamedTuple):
    box: Box
    pixels: Pixels


def crop_faces(photo: Photo, shape: tuple[int, int, int], *, detect: bool = True) -> list[Face]:
    """The faces, upright and largest first. Without `detect`, the whole photo is one face."""
    if not detect:
        pixels = photo.pixels(*shape)
        return [Face((0, 0, *photo.size), pixels)]
    height, width, channels = shape
    scale = finest_scale(*photo.stored_size)
    grey = photo.decode(grey=True, scale=scale)  # for colour models too, so that every model finds the same faces
    picture = grey if channels == 1 else photo.decode(grey=False, scale=scale)
    enlargement = max(photo.size) / max(grey.size)
    faces = [
        Face(frame.scaled(enlargement).box(*photo.size), fit(frame.cut(picture, width, height), *shape))
        for frame in find_frames(grey)
    ]
    return sorted(faces, key=lambda face: -face.box[2] * face.box[3])
