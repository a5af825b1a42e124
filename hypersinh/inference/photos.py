"""Reads photos with a whole-image model or a face model."""

from collections.abc import Sequence

from hypersinh.arrays import Pixels
from hypersinh.inference.model import Model
from hypersinh.results import FaceResult, ImageResult
from hypersinh.vision.faces import Face, crop_faces
from hypersinh.vision.photo import Photo

Prepared = Pixels | list[Face]


def prepare_photo(photo: Photo, model: Model, *, detect: bool) -> Prepared:
    if model.manifest.input == "face":
        return crop_faces(photo, model.shape, detect=detect)
    return photo.pixels(*model.shape)


def read_photos(photos: Sequence[Prepared], model: Model, name: str | None = None) -> list[ImageResult]:
    name = name or model.version.name
    crops = [crop for photo in photos for crop in ([f.pixels for f in photo] if isinstance(photo, list) else [photo])]
    predictions = iter(model.predictions(model.score_images(crops)) if crops else [])
    return [
        ImageResult(faces=[FaceResult(box=face.box, predictions={name: next(predictions)}) for face in photo])
        if isinstance(photo, list)
        else ImageResult(predictions={name: next(predictions)})
        for photo in photos
    ]
