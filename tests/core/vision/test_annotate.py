import numpy as np
import pytest
from PIL import ExifTags, Image, ImageColor

from hypersinh.results import FaceResult, ImageResult, Prediction
from hypersinh.vision.annotate import SURE, UNSURE, annotate, caption
from tests.support.photos import saved

GREY = Image.new("RGB", (400, 300), (90, 90, 90))


def prediction(uncertain=False, **fields):
    fields = fields or {"label": "happiness", "scores": {"happiness": 0.874, "sadness": 0.126}}
    return Prediction(uncertain=uncertain, source="user", version=1, **fields)


def drawn(box, uncertain=False):
    result = ImageResult(faces=[FaceResult(box=box, predictions={"expression": prediction(uncertain)})])
    return np.asarray(annotate(saved(GREY, "PNG"), result))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (prediction(), "happiness 87%"),
        (prediction(uncertain=True), "happiness 87%, uncertain"),
        (prediction(label="fear", scores={"fear": 0.9999}), "fear 99%"),
        (prediction(labels=["hat", "glasses"], scores={}), "hat, glasses"),
        (prediction(labels=[], scores={}), "no label"),
        (prediction(value=2.5), "2.5"),
    ],
)
def test_captions(given, words):
    assert caption(given) == words


@pytest.mark.parametrize(("uncertain", "colour"), [(False, SURE), (True, UNSURE)])
def test_the_box_is_outlined_and_the_face_left_clear(uncertain, colour):
    pixels = drawn((100, 100, 120, 120), uncertain)
    assert tuple(pixels[160, 100]) == tuple(pixels[160, 219]) == tuple(pixels[219, 160]) == ImageColor.getrgb(colour)
    assert (pixels[105:215, 105:215] == 90).all()
    assert (pixels[80:100].max(axis=2) < 40).any(), "There should be black text above the box."


def test_a_label_with_no_room_above_goes_below():
    assert (drawn((340, 0, 60, 60))[62:80].max(axis=2) < 40).any()


def test_the_picture_is_upright_and_carries_no_metadata():
    tags = Image.Exif()
    tags.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "A client"})
    picture = annotate(saved(GREY, exif=tags, comment="A client"), ImageResult())
    assert picture.size == (300, 400)
    assert b"A client" not in saved(picture) + saved(picture, "PNG")


def test_a_tiny_image_is_enlarged_for_a_whole_image_models_label():
    picture = annotate(saved(GREY.resize((32, 32))), ImageResult(predictions={"colour": prediction()}))
    assert picture.size == (256, 256)
    assert picture.getpixel((0, 128)) == ImageColor.getrgb(SURE)
