import json

import numpy as np
import pytest
from PIL import ImageEnhance

from hypersinh import Analyser, training
from hypersinh.errors import InputError
from hypersinh.training.data.examples import Examples
from hypersinh.training.data.face_examples import crop_examples, face_shape
from hypersinh.vision.faces import crop_faces
from hypersinh.vision.photo import Photo
from tests.support.photos import group, head, saved, scenery
from tests.support.training_data import QUICK_IMAGES

SHAPE = face_shape(None)
SIZE = (240, 200)


def lit(brightness, step=0):
    return ImageEnhance.Brightness(group([(100 + 3 * step, 100, 90 + step)], SIZE)).enhance(brightness)


def examples_of(*pictures):
    examples = Examples()
    for row, picture in enumerate(pictures):
        examples.add(picture, f"label {row}", f"row {row}", f"client {row}")
    return examples


def written(file, image):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(saved(image))
    return file


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    """The tiny `face` model's two labels, and one photo with no face."""
    folder = tmp_path_factory.mktemp("album")
    for step in range(12):
        written(folder / "sadness" / f"{step}.jpg", lit(0.25, step))
        written(folder / "happiness" / f"{step}.jpg", lit(1.6, step))
    written(folder / "sadness" / "temple.jpg", scenery(SIZE))
    return folder


def test_training_sees_the_services_own_pixels_of_the_largest_face(tmp_path, capsys):
    file = written(tmp_path / "two.jpg", group([(450, 240, 110), (160, 240, 180)]))
    [pixels] = crop_examples(examples_of(file), SHAPE).inputs
    largest, _ = crop_faces(Photo(file.read_bytes()), SHAPE)
    assert np.array_equal(pixels, largest.pixels)
    assert f"largest of several faces in 1 of 1 photos:\n  {file}" in capsys.readouterr().err


def test_photos_with_no_face_are_listed_and_take_their_labels_with_them(tmp_path, capsys):
    empty, full = written(tmp_path / "[red]temple.jpg", scenery(SIZE)), written(tmp_path / "face.jpg", lit(1))
    kept = crop_examples(examples_of(empty, full), SHAPE)
    assert (kept.labels, kept.places, kept.groups) == (["label 1"], ["row 1"], ["client 1"])
    printed = capsys.readouterr()
    assert f"no face was found, 1 of 2 photos:\n  {empty}" in printed.err
    assert not printed.out


def test_small_arrays_are_crops_and_large_ones_are_photos():
    crop = np.asarray(head(48, room=1).convert("L"))[..., None]
    as_given, found = crop_examples(examples_of(crop, np.asarray(lit(1))), SHAPE).inputs
    assert np.array_equal(as_given, crop)
    assert np.corrcoef(found.ravel(), crop.ravel())[0, 1] > 0.7


def test_errors_name_the_cause(tmp_path):
    with pytest.raises(InputError, match="No face was found in any of the 1 photos"):
        crop_examples(examples_of(written(tmp_path / "temple.jpg", scenery(SIZE))), SHAPE)
    (tmp_path / "notes.jpg").write_text("notes")
    with pytest.raises(InputError, match=r"notes\.jpg: image is not in a supported format"):
        crop_examples(examples_of(tmp_path / "notes.jpg"), SHAPE)


def test_a_model_trained_on_faces_reads_faces_and_is_scored_on_them(album, run):
    training.train_image(album, "light", faces=True, features="pixels", **QUICK_IMAGES)
    [face] = Analyser(only=["light"]).image(saved(lit(0.25)), "light").faces
    assert face.predictions["light"].label == "sadness"

    scored = run("evaluate", "light", album, "--json")
    assert (json.loads(scored.out)["rows"], json.loads(scored.out)["accuracy"]) == (24, 1)
    assert "temple.jpg" in scored.error


def test_own_label_names_replace_those_of_expression(tmp_path):
    for step in range(10):
        photo = lit(1, step)
        written(tmp_path / "sharp" / f"{step}.jpg", photo)
        written(tmp_path / "soft" / f"{step}.jpg", photo.reduce(6).resize(SIZE))
    trained = training.train_image(tmp_path, "focus", from_="expression")
    assert trained.version.manifest().labels == ["sharp", "soft"]
    assert trained.scores.summary["accuracy"] >= 0.9
