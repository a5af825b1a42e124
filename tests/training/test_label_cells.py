"""Labels as annotation tools export them, and rare labels."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.training import train_text
from hypersinh.training.data.label_cells import split_at_hashes, unpacked
from hypersinh.training.features.datasets import text_dataset
from hypersinh.training.options import TextOptions
from tests.support.training_data import text_rows, write_table

ROWS = text_rows(("work", "sleep", "work|sleep"), 12)


@pytest.fixture
def read(tmp_path, settings):
    def targets(rows, header=("text", "label"), **options):
        file = write_table(tmp_path / "a.csv", rows, header)
        return text_dataset(file, TextOptions(features="words", **options), Catalogue(settings)).targets

    return targets


@pytest.mark.parametrize(
    "export",
    [
        "#".join,
        json.dumps,
        repr,
        lambda labels: repr(labels).replace(",", ""),
        lambda labels: json.dumps({"choices": labels}) if len(labels) > 1 else labels[0],
    ],
)
def test_an_export_gives_the_targets_of_the_clean_table(export, read):
    found = read([(text, export(label.split("|"))) for text, label in ROWS])
    assert (found.task, found.labels) == ("multilabel", ["sleep", "work"])
    assert (found.values == read(ROWS).values).all()


@pytest.mark.parametrize("marks", [(0, 1), ("FALSE", "TRUE"), ("", "x")])
def test_a_column_for_each_label(marks, read):
    def columns(rows, **options):
        ticks = [(text, marks["sleep" in label], marks["work" in label]) for text, label in rows]
        return read(ticks, ("text", "sleep", "work"), label_column="sleep,work", **options)

    assert (columns(ROWS).values == read(ROWS).values).all()
    assert (columns(ROWS[:24]).task, columns(ROWS[:24]).values[0].tolist()) == ("binary", [0, 1])
    assert columns([*ROWS[:24], ("Nothing much.", "")]).task == "multilabel"
    if marks == (0, 1):
        assert columns(ROWS, task="regression").task == "regression"


@given(st.lists(st.text('ab é,;#[]"', min_size=1), max_size=4))
def test_any_list_is_unpacked(labels):
    assert unpacked(json.dumps(labels), "") == "|".join(labels)


def test_labels_that_only_look_joined_stay_whole():
    cells = ["C#", "F#", "#work", "room#1", "room#2", "[none]", "(other)"]
    assert split_at_hashes([unpacked(cell, "") for cell in cells]) == cells


@pytest.mark.parametrize("cell", ['{"start": 3, "text": "zanzibarish"}', "[zanzibarish, work]"])
def test_a_record_that_is_not_labels_is_refused_by_its_line(cell, read):
    with pytest.raises(InputError, match="line 2 has a list or record") as refusal:
        read([("Hello.", cell), *ROWS])
    assert "zanzibarish" not in str(refusal.value)


def test_rare_labels_are_left_out_by_the_option_that_the_error_names(read):
    rows = [*ROWS[:24], ("She died.", "grief")]
    with pytest.raises(InputError, match="--drop-rare"):
        read(rows)
    kept = read(rows, drop_rare=True)
    assert (kept.task, kept.labels, len(kept.values)) == ("binary", ["sleep", "work"], 24)
    assert read([*ROWS, ("She died at work.", "grief|work")], drop_rare=True).values[-1].tolist() == [0, 1]


def test_a_correction_leaves_out_only_new_rare_labels(notes_model, tmp_path):
    file = write_table(tmp_path / "a.csv", [("the rota", "work"), ("She died.", "grief")])
    trained = train_text(file, "notes", from_="notes", drop_rare=True)
    assert (trained.version.manifest().labels, trained.scores.rows) == (["family", "sleep", "work"], 1)
