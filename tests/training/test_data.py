"""Reading, checking and splitting: everything that happens before a network exists."""

import gzip
import json
from collections import Counter

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.training.data.examples import Examples, picture_pixels
from hypersinh.training.data.gathering import gather
from hypersinh.training.data.splits import assign_folds, split_rows
from hypersinh.training.data.targets import infer_targets
from hypersinh.training.features.datasets import text_dataset
from hypersinh.training.options import ImageOptions, TextOptions
from tests.support.training_data import coloured, text_rows, write_folders, write_table

ROWS = [*text_rows(each=10), ('one line\nand "another", too; yes', "work")]


@pytest.fixture
def dataset(settings):
    return lambda file, **options: text_dataset(file, TextOptions(features="words", **options), Catalogue(settings))


def targets_of(labels, task=None):
    return infer_targets(Examples(labels, labels, [f"line {n}" for n in range(len(labels))], labels), task)


def save(form, folder):
    file = folder / form
    if form.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in [("Session notes",), (), ("Text", "Label"), *ROWS]:
            book.active.append(row)
        book.save(file)
    elif ".jsonl" in form:
        lines = "".join(json.dumps({"label": label, "text": text}) + "\n" for text, label in ROWS).encode()
        file.write_bytes(gzip.compress(lines) if form.endswith(".gz") else lines)
    else:
        header = ("Text", "Label") if "capitals" in form else ("text", "label")
        rows = [cells for row in ROWS for cells in (row, (), ("", ""))] if "blank" in form else ROWS
        mark = {"semicolons.csv": ";", "tabs.tsv": "\t"}.get(form, ",")
        lead = {"bom.csv": b"\xef\xbb\xbf", "title.csv": b"Session notes\r\n\r\n"}.get(form, b"")
        content = lead + write_table(file, rows, header, delimiter=mark).read_bytes()
        file.write_bytes(gzip.compress(content) if form.endswith(".gz") else content)
    return file


@pytest.mark.parametrize(
    "form",
    "bom.csv semicolons.csv capitals.csv title.csv blank.csv tabs.tsv a.csv.gz a.xlsx a.jsonl a.jsonl.gz".split(),  # noqa: SIM905
)
def test_a_table_gives_the_network_the_same_rows_however_it_was_saved(form, dataset, tmp_path):
    clean, other = dataset(save("clean.csv", tmp_path)), dataset(save(form, tmp_path))
    assert other.examples.inputs == [text for text, _ in ROWS]
    assert other.targets.labels == clean.targets.labels
    np.testing.assert_equal(tuple(other.split), tuple(clean.split))
    np.testing.assert_equal(other.targets.values, clean.targets.values)


def test_spellings_are_one_class_and_none_and_na_are_data(dataset, tmp_path):
    labels = ["Work", "work ", "work", "work", "ＷＯＲＫ", "work."] + ["None"] * 6
    found = dataset(write_table(tmp_path / "a.csv", zip(["N/A", *"abcdefghijk"], labels, strict=True)))
    assert found.targets.labels == ["None", "work"]
    assert found.targets.values.sum(axis=0).tolist() == [6, 6]
    assert found.examples.inputs[0] == "N/A"


def test_a_rare_label_is_named_before_training(run, tmp_path, models_dir):
    file = write_table(tmp_path / "a.csv", [*text_rows(("work", "family"), 40), ("she died", "grief")])
    result = run("train", "text", file, "--name", "a")
    assert (result.code, result.out) == (1, "")
    assert "Label 'grief' has 1 row; 5 are needed" in result.error
    assert not models_dir.exists()


@pytest.mark.parametrize(
    ("labels", "asked", "task", "names"),
    [
        (["yes", "no"], None, "binary", ["no", "yes"]),
        (["10", "2", "2.0", "1"], None, "multiclass", ["1", "2", "10"]),
        (["10", "2", "1"], "regression", "regression", ["label"]),
        (["0,5", "2", "1.25"], None, "regression", ["label"]),
        (["0.5|1", "2|3.5"], None, "regression", ["label_1", "label_2"]),
        (["a | b", "b", ""], None, "multilabel", ["a", "b"]),
        (["a", "b"], "multilabel", "multilabel", ["a", "b"]),
    ],
)
def test_the_task_follows_from_the_labels(labels, asked, task, names):
    targets = targets_of(labels, asked)
    assert (targets.task, targets.labels) == (task, names)


@pytest.mark.parametrize(
    ("labels", "asked", "message"),
    [
        (["a", "b", ""], None, "line 2 has no label"),
        (["a", "A"], None, "at least 2 different labels"),
        (["a", "b", "c"], "binary", "needs 2 labels; there are 3"),
        (["a|b", "b"], "multiclass", "line 0 has several labels"),
        (["a", "b", "a, b"], "multiclass", "looks like several labels"),
        (["0.5", "1.5", "n/a"], None, "line 2: regression needs a plain number"),
        (["0.5", "1", "2", "3", "6.5"], None, "line 4 holds the total"),
        (["0.5", "1,500"], None, "thousands or decimals"),
    ],
)
def test_labels_that_cannot_be_read_are_explained(labels, asked, message):
    with pytest.raises(InputError, match=message):
        targets_of(labels, asked)


def split_of(labels, contents=None, groups=None):
    contents, groups = contents or list(range(len(labels))), groups or [""] * len(labels)
    return split_rows(targets_of(labels), contents, groups, np.zeros(len(labels), int))


@given(st.lists(st.integers(5, 80), min_size=2, max_size=6))
def test_sorted_rows_are_split_in_proportion(counts):
    labels = [f"l{index}" for index, count in enumerate(counts) for _ in range(count)]
    split = split_of(labels)
    assert sorted(np.concatenate(split)) == list(range(len(labels)))
    for side in (split.validation, split.test):
        held = Counter(labels[row] for row in side)
        assert all(held[f"l{index}"] > 0 and abs(held[f"l{index}"] - 0.15 * n) <= 1 for index, n in enumerate(counts))


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 300)), min_size=30, max_size=60), st.randoms())
def test_no_content_or_group_is_on_two_sides(rows, random):
    rows += [(label, 1_000 + index) for index, label in enumerate("ab" * 6)]
    labels, contents = map(list, zip(*rows, strict=True))
    groups = [f"client {random.randrange(12)}" if content % 2 and content < 1_000 else "" for content in contents]
    split = split_of(labels, contents, groups)
    for values in (contents, groups):
        sides = [{values[row] for row in side} - {""} for side in split]
        assert len(set.union(*sides)) == sum(map(len, sides))


def test_clients_and_retyped_texts_stay_together(dataset, tmp_path):
    rows = [(text, label, f"Client {index % 30}") for index, (text, label) in enumerate(text_rows())]
    rows += [(f"{text.upper()}!", label, "") for text, label, _ in rows]
    file = write_table(tmp_path / "a.csv", rows, ("text", "label", "client"))
    clients = [{row % 30 for row in side} for side in dataset(file, group_column="client").split]
    assert sum(map(len, clients)) == 30


def test_rows_stay_held_out_when_the_data_grows_or_is_sorted():
    contents = list(range(1_100))
    before = set(split_of(["a", "b"] * 500, contents[:1_000]).train)
    after = [contents[::-1][row] for row in split_of(["b", "a"] * 550, contents[::-1]).test]
    assert len(before.intersection(after)) < 0.05 * len(after)


def test_given_splits_are_used_whole_and_their_copies_do_not_train(dataset, tmp_path):
    rows = text_rows(each=12)
    files = [write_table(tmp_path / f"{n}.csv", part) for n, part in enumerate([rows, text_rows(seed=1), rows[::12]])]
    found = dataset(files[0], validation=files[1], test=files[2])
    assert list(map(len, found.split)) == [33, 90, 3]


def test_folds_share_out_each_label_and_keep_families_whole():
    families = np.arange(40) // 2
    folds = assign_folds(targets_of(["a"] * 30 + ["b"] * 10), families, 5)
    assert sorted(folds[30:]) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert (folds[::2] == folds[1::2]).all()


def test_folders_tables_and_arrays_give_the_same_pixels(tmp_path):
    root = write_folders(tmp_path / "photos", ("green", "red"), each=3)
    (root / "red" / "Thumbs.db").write_bytes(b"x")
    listed = [(f"photos\\{file.parent.name}\\{file.name}", file.parent.name) for file in sorted(root.glob("*/*.png"))]
    pixels, labels = np.concatenate([coloured("green", 3), coloured("red", 3)]), ["green"] * 3 + ["red"] * 3
    np.savez(tmp_path / "plain.npz", x=pixels, y=labels)
    np.savez(tmp_path / "torch.npz", train_images=pixels.transpose(0, 3, 1, 2) / 255, train_labels=labels)
    table = write_table(tmp_path / "list.csv", listed, ("Path", "Label"))
    for data in (root, table, tmp_path / "plain.npz", tmp_path / "torch.npz"):
        examples, _ = gather(data, ImageOptions())
        assert examples.labels == labels
        np.testing.assert_equal([picture_pixels(picture, (8, 8, 3)) for picture in examples.inputs], pixels)


def test_splits_packed_with_images_are_used(tmp_path):
    for part, each in [("Train", 3), ("val", 2), ("test", 1)]:
        write_folders(tmp_path / "photos" / part, ("red",), each)
    arrays = {"X_train": coloured("red", 3), "y_train": [0] * 3, "x_test": coloured("red", 1), "y_test": [0]}
    np.savez(tmp_path / "a.npz", **arrays)
    assert gather(tmp_path / "photos", ImageOptions())[1].tolist() == [0, 0, 0, 1, 1, 2]
    assert gather(tmp_path / "a.npz", ImageOptions())[1].tolist() == [0, 0, 0, 2]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"pictures": np.zeros((2, 8, 8))}, "needs the arrays x and y"),
        ({"x": np.zeros((2, 64)), "y": [0, 1]}, "need the shape"),
        ({"x": np.zeros((2, 8, 8)), "y": [0]}, "1 labels for 2 images"),
        ({"x": np.full((2, 8, 8), -1.0), "y": [0, 1]}, "pixels must lie in"),
        ({"x": np.full((2, 8, 8), np.nan), "y": [0, 1]}, "pixels must lie in"),
        ({"x": np.zeros((2, 8, 8)), "y": np.array([{}, {}])}, "plain arrays"),
    ],
)
def test_bad_arrays_are_explained(arrays, message, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        gather(tmp_path / "a.npz", ImageOptions())


def test_a_damaged_image_is_named_and_no_pixels_are_left_behind(run, tmp_path, settings):
    root = write_folders(tmp_path / "photos", each=6)
    (root / "red" / "notes.jpg").write_text("not a picture")
    result = run("train", "image", root, "--name", "a")
    assert result.code == 1
    assert "notes.jpg: image is not in a supported format" in result.error
    assert not list((settings.cache_dir / "runs").iterdir())
