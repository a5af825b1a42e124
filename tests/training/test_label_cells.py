"""Labels as annotation tools export them, and rare labels."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.training import train_text
from hypersinh.training.data.joined_labels import split_joined
from hypersinh.training.data.label_cells import unpacked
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


@pytest.mark.parametrize("marks", [(0, 1), ("FALSE", "TRUE"), ("", "x"), ("0.00E+00", "１")])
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
    assert split_joined([unpacked(cell, "") for cell in cells], None) == cells


@pytest.mark.parametrize(
    ("cells", "task", "expected"),
    [
        (
            ["Pain, or illness", "Work", "Pain, or illness, Work", "Sleep, Work", "Sleep"],
            None,
            {2: "Pain, or illness|Work", 3: "Sleep|Work"},
        ),
        (["Yes, often", "Yes, rarely", "No", "Other", "Low, other"], None, {}),
        (["Work;", "Sleep;"], None, {0: "Work", 1: "Sleep"}),
        (["1", "2", "3", "1,2", "1,2,3"], None, {3: "1|2", 4: "1|2|3"}),
        (["1", "2", "1,2"], "multilabel", {2: "1|2"}),
        (["1", "2", "5", "1,5", "2,5"], None, {}),
        (["1", "2", "1,2", "2,1"], None, {}),
    ],
)
def test_the_mark_between_labels_is_told_from_one_inside_a_label(cells, task, expected):
    assert split_joined(cells, task) == [expected.get(at, cell) for at, cell in enumerate(cells)]


def test_what_may_be_a_decimal_or_two_options_is_asked_about():
    with pytest.raises(InputError, match="1,2 may be a decimal number or two labels"):
        split_joined(["1", "2", "1,2"], None)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([(text, label.replace("|", "/")) for text, label in ROWS], "Reading 'work/sleep' as one label"),
        ([(text, part) for text, label in ROWS for part in label.split("|")], "again with other labels: 12 of 36"),
        ([*ROWS, ("Not looked at yet.", "[]")], "Rows with no label: 1 of 37"),
    ],
)
def test_a_table_that_may_mean_something_else_is_not_learnt_without_a_word(rows, said, read, capsys):
    read(rows)
    assert said in "".join(capsys.readouterr())


@pytest.mark.parametrize("words", ["I feel zanzibarish", "zanzibarish again today", "So zanzibarish.", "zanzibarish!"])
def test_a_clients_words_in_place_of_a_label_are_never_shown(words, read, notes_model, run, tmp_path):
    with pytest.raises(InputError, match="line 2") as refusal:
        read([("work", words), *ROWS])
    file, drop = tmp_path / "a.csv", ("--drop-rare", "--recall", "stop")
    results = [run("evaluate", "notes", file)] + [
        run("train", "text", file, "--name", "notes", *options)
        for options in [("--from", "notes"), ("--features", "words", *drop), ("--task", "regression")]
    ]
    assert all("line 2" in result.out + result.error for result in results)
    assert "zanzibarish" not in f"{refusal.value}{results}"


@pytest.mark.parametrize("cell", ['{"start": 3, "text": "zanzibarish"}', "[zanzibarish, work]"])
def test_a_record_that_is_not_labels_is_refused_by_its_line(cell, read):
    with pytest.raises(InputError, match="Line 2 has a list or record") as refusal:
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
