"""The shipped model, on real photos."""

import base64
import io
import json
from importlib.resources import files

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.support.photos import portrait, saved, scenery

LABELS = ["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"]
FOLDER = files("hypersinh.models") / "expression" / "1"


def sideways():
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    return saved(portrait().transpose(Image.Transpose.ROTATE_90), exif=tags)


def transparent():
    image = portrait().convert("RGBA")
    image.paste((255, 0, 0, 0), (0, 0, 80, 600))
    return saved(image, "PNG")


FORMS = {
    "sideways": sideways,
    "transparent": transparent,
    "heic": lambda: saved(portrait(), "HEIF"),
    "cmyk": lambda: saved(portrait().convert("CMYK")),
    "16-bit": lambda: saved(Image.fromarray(np.asarray(portrait().convert("L"), np.uint16) * 257), "PNG"),
}


def reading(analyser, data, **options):
    [face] = analyser.image(data, **options).faces
    return face.box, face.predictions["expression"]


@pytest.fixture(scope="module")
def voted(shared_data):
    """Some validation faces, and each one's top vote."""
    with np.load(shared_data / "faces/ferplus.npz") as arrays:
        rows = np.flatnonzero((arrays["usage"] == 1) & ~arrays["dup_of_train"])[::8]
        return list(map(Image.fromarray, arrays["x"][rows])), np.take(LABELS, arrays["votes"][rows, :8].argmax(axis=1))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_photo_reads_as_the_plain_jpeg(analyser, form):
    (box, plain), (other_box, other) = reading(analyser, saved(portrait())), reading(analyser, FORMS[form]())
    assert list(plain.scores) == LABELS
    assert other.label == plain.label
    assert other.scores == pytest.approx(plain.scores, abs=0.1)
    assert other_box == pytest.approx(box, abs=6)


def test_no_face_gives_no_scores(analyser):
    assert analyser.image(saved(scenery())).model_dump() == {"predictions": {}, "faces": []}


def test_every_way_in_gives_identical_scores(analyser, client, cli, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(data := saved(portrait()))
    replies = [
        client.post("/v1/image", data={"image": (io.BytesIO(data), "photo.jpg")}).json,
        client.post("/v1/image", json={"image": base64.b64encode(data).decode()}).json,
        json.loads(cli("classify", tmp_path / "photo.jpg", "--json").stdout),
    ]
    assert [reply["faces"] for reply in replies] == [analyser.image(data).model_dump(mode="json")["faces"]] * 3


def test_it_ships_small_with_its_limits():
    assert sum(len(file.read_bytes()) for file in FOLDER.iterdir()) < 9_000_000
    card = (FOLDER / "card.md").read_text()
    assert all(words in card for words in ("ReLU twin", "weak evidence", "skin tones or ages", "no licence"))


def test_the_fourteen_portraits_agree(analyser, shared_data):
    readings = [reading(analyser, file.read_bytes()) for file in (shared_data / "images/portrait").iterdir()]
    assert [found.label for _, found in readings] == ["happiness"] * 14
    assert np.ptp([box for box, _ in readings], axis=0).max() <= 4


def test_crops_are_read_well_and_doubtful_ones_are_marked(analyser, voted):
    found = [reading(analyser, saved(face, "PNG"), detect=False)[1] for face in voted[0]]
    right, uncertain = voted[1] == [one.label for one in found], np.array([one.uncertain for one in found])
    assert right.mean() > 0.8
    assert right[uncertain].mean() < 0.65 < 0.85 < right[~uncertain].mean()
    assert np.mean([max(one.scores.values()) for one in found]) == pytest.approx(right.mean(), abs=0.05)


def test_tilted_faces_in_photos_read_as_their_crops(analyser, voted):
    agreed = []
    for row, face in enumerate(voted[0][:120]):
        photo = Image.new("L", (220, 200), 120)
        photo.paste(face.resize((120, 120), Image.Resampling.BICUBIC), (50, 40))
        faces = analyser.image(saved(photo.rotate(row % 51 - 25, Image.Resampling.BICUBIC, fillcolor=120))).faces
        crop = reading(analyser, saved(face, "PNG"), detect=False)[1]
        agreed.append([one.predictions["expression"].label for one in faces] == [crop.label])
    assert np.mean(agreed) > 0.8
