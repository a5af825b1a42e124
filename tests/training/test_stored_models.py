"""Stored models must open for ever, so never write `format_1/` or `format_2/` again.

Release 0.1.0 trained one of each kind of preparation on `tests/support/training_data.py`, with a tiny random encoder,
and gave the answers in `scores.json`. Only the cards' pictures were removed. Format 2 has an image model, and a tiny
`topic` with flags and stages, less its example tables. Their manifests have a checksum and no `provenance`.
"""

import json
import shutil
from pathlib import Path

import pytest

from hypersinh import Analyser
from hypersinh.store.folders import Store
from hypersinh.training import train_image, train_text
from tests.support.tiny_models import picture
from tests.support.training_data import COLOURS, text_rows, write_folders, write_table

STORED = Path(__file__).parent / "format_1"
RECORDED = json.loads((STORED / "scores.json").read_text())
SECOND = STORED.with_name("format_2")


@pytest.fixture(autouse=True)
def _stored(models_dir):
    shutil.copytree(STORED, models_dir)


def read(kind, value, **settings):
    analyser = Analyser(only=[kind], **settings)
    return (analyser.image(picture(value), kind) if kind == "pixels" else analyser.text(value, [kind])).predictions[
        kind
    ]


@pytest.mark.parametrize("engine", ["onnx", "keras"])
@pytest.mark.parametrize("kind", RECORDED)
def test_it_gives_the_recorded_scores(kind, engine):
    tolerance = 0.02 if kind == "encoder" else 1e-4  # 8-bit arithmetic differs between processors
    for value, scores in RECORDED[kind].items():
        assert read(kind, value, engine=engine).scores == pytest.approx(scores, abs=tolerance)


@pytest.mark.parametrize("engine", ["onnx", "keras"])
def test_format_2_gives_the_recorded_scores(engine, tmp_path):
    folder = shutil.copytree(SECOND, tmp_path / "second")
    for name, recorded in json.loads((SECOND / "scores.json").read_text()).items():
        assert Store(folder).live(name).manifest().provenance is None
        for value, scores in recorded.items():
            answer = read(name, value, engine=engine, models_dir=folder)
            assert answer.source == "user"
            assert answer.scores == pytest.approx(scores, abs=0.02 if name == "topic" else 1e-4)


@pytest.mark.parametrize("kind", ["words", "encoder"])
def test_a_text_model_learns_a_label_and_keeps_its_own(kind, tmp_path):
    assert train_text(
        write_table(tmp_path / "a.csv", text_rows(["pets", "work", "sleep"], seed=1)), kind, from_=kind
    ).live
    for label, text in {"pets": "my puppy and the vet again", "work": "my boss and the deadline again"}.items():
        answer = read(kind, text)
        assert (answer.version, answer.labels or [answer.label]) == (2, [label])


def test_an_image_model_learns_a_label_and_keeps_its_own(tmp_path):
    assert train_image(write_folders(tmp_path, ["yellow"]), "pixels", from_="pixels").live
    assert [read("pixels", colour).label for colour in COLOURS.values()] == list(COLOURS)
