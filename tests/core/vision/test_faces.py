import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

from hypersinh.vision.faces import crop_faces
from hypersinh.vision.photo import Photo
from tests.support.photos import group, head, portrait, saved, scenery

SHAPE = (48, 48, 1)


def faces_in(image, shape=SHAPE, **options):
    return crop_faces(Photo(saved(image)), shape, **options)


def assert_found(faces, expected):
    """`expected` is each face's (x, y, side), largest first."""
    assert len(faces) == len(expected)
    for (left, top, width, height), (x, y, side) in zip((face.box for face in faces), expected, strict=True):
        assert math.dist((left + width / 2, top + height / 2), (x, y)) < 0.15 * side
        assert width == pytest.approx(side, rel=0.2)


def likeness(first, second):
    return np.corrcoef(first.pixels.ravel(), second.pixels.ravel())[0, 1]


def bricks():
    wall = Image.new("L", (640, 480), 150)
    for row in range(16):
        for left in range(-40 * (row % 2), 640, 80):
            ImageDraw.Draw(wall).rectangle((left, 30 * row, left + 80, 30 * row + 30), outline=60, width=3)
    return wall


@pytest.mark.parametrize(
    "image",
    [
        Image.new("L", (48, 48), 128),
        Image.new("L", (300, 300), 128),
        bricks(),
        scenery(),
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)),
    ],
    ids=["small grey", "grey", "wall", "scenery", "noise"],
)
def test_a_picture_with_no_face_has_none(image):
    assert faces_in(image) == []


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((640, 480), [(320, 240, 300)]),
        ((640, 480), [(400, 300, 44)]),
        ((640, 480), [(160, 240, 190), (440, 130, 130), (470, 370, 90)]),
        ((1600, 1200), [(500, 600, 420), (1200, 500, 40)]),
        ((4000, 3000), [(2000, 1500, 2000)]),
        ((4000, 3000), [(2000, 1000, 100)]),
        ((3000, 300), [(2500, 150, 150)]),
    ],
    ids=["close", "distant", "three", "near and far", "12 MP", "12 MP distant", "panorama"],
)
def test_faces_are_found_largest_first(size, expected):
    assert_found(faces_in(group(expected, size)), expected)


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (4000, 3000), (1200, 1600)], ids=str)
def test_twenty_faces_of_a_fortieth_of_the_width_are_all_found(size):
    width, height = size
    places = [(width * x // 6, height * y // 5, width // 40) for x in range(1, 6) for y in range(1, 5)]
    boxes = np.array([face.box for face in faces_in(group(places, size))])
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    assert len(boxes) == 20
    assert all(min(math.dist(centre, (x, y)) for centre in centres) < side / 4 for x, y, side in places)


@pytest.mark.parametrize("inset", [70, 55])
@pytest.mark.parametrize(("right", "bottom"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_a_face_in_a_corner_has_a_box_inside(right, bottom, inset):
    centre = 640 - inset if right else inset, 480 - inset if bottom else inset
    [face] = faces_in(group([(*centre, 140)]))
    x, y, width, height = face.box
    assert 0 <= x < centre[0] < x + width <= 640
    assert 0 <= y < centre[1] < y + height <= 480


@pytest.mark.parametrize("side", [32, 48, 200, 1500])
@pytest.mark.parametrize("room", [0.75, 1])
def test_a_tight_crop_is_one_face(side, room):
    crop = head(side, room)
    [face] = faces_in(crop)
    assert min(face.box[2:]) > 0.8 * crop.width


@pytest.mark.parametrize("tilt", [-35, -15, 15, 35])
def test_a_tilted_face_is_cropped_upright(tilt):
    [upright], [tilted] = (faces_in(group([(320, 240, 160)], tilt=angle)) for angle in (0, tilt))
    assert likeness(upright, tilted) > 0.8


@pytest.mark.parametrize(
    "spoil", [lambda image: image.point(lambda value: value // 8), lambda image: image.filter(ImageFilter.BoxBlur(4))]
)
def test_a_dark_or_blurred_face_is_found(spoil):
    assert_found(faces_in(spoil(group([(320, 240, 160)]))), [(320, 240, 160)])


def test_without_detection_the_whole_image_is_the_face():
    crop = head(48, room=1).convert("L")
    [face] = crop_faces(Photo(saved(crop, "PNG")), SHAPE, detect=False)
    assert face.box == (0, 0, 48, 48)
    assert face.pixels.tobytes() == crop.tobytes()


def test_a_colour_model_gets_the_same_face_in_its_own_shape():
    [grey], [colour] = faces_in(portrait()), faces_in(portrait(), (96, 64, 3))
    red, _, blue = colour.pixels.mean(axis=(0, 1))
    assert (colour.box, colour.pixels.shape) == (grey.box, (96, 64, 3))
    assert red > blue + 20


def test_eight_threads_get_the_same_answers_as_one():
    photos = [saved(group([(150, 150, 140)], (300 + 70 * step, 300 + 30 * step))) for step in range(8)]

    def read(data):
        return [(face.box, face.pixels.tobytes()) for face in crop_faces(Photo(data), SHAPE)]

    alone = list(map(read, photos))
    assert all(alone)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, photos * 3)) == alone * 3


@settings(max_examples=30)
@given(*[st.sampled_from([1, 2, 15, 16, 47, 130, 20_000])] * 2)
def test_any_shape_of_picture_gives_boxes_inside_it(width, height):
    image = head(100).resize((width, min(height, 130) if width > 130 else height))
    for x, y, box_width, box_height in (face.box for face in faces_in(image)):
        assert 0 <= x < x + box_width <= image.width
        assert 0 <= y < y + box_height <= image.height
