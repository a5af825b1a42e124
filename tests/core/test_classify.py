import csv
import json
import signal
import subprocess

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from hypersinh import Analyser
from hypersinh.bulk.inputs import BATCH_ITEMS, Inputs, Item, batches, distinct
from hypersinh.bulk.run import Run
from hypersinh.cli import create_cli
from hypersinh.errors import InputError
from tests.support.processes import COMMAND, wait_for
from tests.support.tiny_models import picture

MOODS = {"Work was good.": "positive", "Home was awful.": "negative", "It is Tuesday today.": "neutral"}


@pytest.fixture(autouse=True)
def _tiny_models(publish, monkeypatch, tmp_path):
    for kind in ("mood", "worry", "colour", "face"):
        publish(kind)
    monkeypatch.setenv("HYPERSINH_TEXT_MODELS", "mood,worry")
    monkeypatch.setenv("HYPERSINH_IMAGE_MODEL", "colour")
    monkeypatch.chdir(tmp_path)


def classify(*arguments):
    return CliRunner().invoke(create_cli(), ["classify", *map(str, arguments)], catch_exceptions=False)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def archive(folder, count):
    texts = list(MOODS)
    (folder / "archive.csv").write_text("id,text\n" + "".join(f"{row},{texts[row % 3]}\n" for row in range(count)))
    return folder / "archive.csv"


def interrupt(table, out, after):
    run = Run(Inputs([table]), [], detect=True, workers=1, ray=None)
    with pytest.raises(KeyboardInterrupt), run.saving_to(out, all_scores=False):
        for count, _ in enumerate(run.outcomes()):
            if count == after:
                raise KeyboardInterrupt


def test_a_text_is_shown_in_words_or_as_the_apis_reply():
    assert classify("--text", "Work was good.", "--model", "mood").stdout.startswith("mood: positive ")
    reply = classify("--text", "Work was good.", "--json").stdout
    assert reply == Analyser().text("Work was good.").model_dump_json() + "\n"


def test_a_table_keeps_its_columns_and_marks_its_bad_rows(tmp_path):
    (tmp_path / "in.csv").write_text('Notes\n\nid;Text;mood\n007;"Work was\ngood.";=1+1\n8; ;x\n9;a;b;c\n10;rent;\n')
    result = classify("in.csv", "--out", "out.csv", "--scores")
    first, blank, ragged, last = rows(tmp_path / "out.csv")
    assert (first["id"], first["Text"], first["mood"], first["error"]) == ("007", "Work was\ngood.", "'=1+1", "")
    assert first["mood_"] == "positive" and first["mood_score"] == first["mood:positive"]
    assert (blank["id"], blank["mood_"], blank["error"]) == ("8", "", "text is blank.")
    assert ragged["error"].startswith("Line 7 has 4 cells")
    assert last["worry"] == "money"
    assert (result.exit_code, result.stdout) == (0, "")
    assert "2 of 4 inputs could not be read" in result.stderr


def test_a_json_key_that_first_appears_late_is_in_the_results(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "good"}\n' * 1_200 + '{"text": "awful", "follow_up": "yes"}\n')
    classify("in.jsonl", "--model", "mood", "--out", "out.csv")
    assert [row["follow_up"] for row in rows(tmp_path / "out.csv")] == [""] * 1_200 + ["yes"]


def test_a_text_with_too_many_sentences_fails_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HYPERSINH_MAX_REQUEST_SENTENCES", "2")
    (tmp_path / "in.csv").write_text("text\nWork was good.\nOne here. Two here. Three here.\nHome was awful.\n")
    classify("in.csv", "--out", "out.csv")
    assert [row["mood"] for row in rows(tmp_path / "out.csv")] == ["positive", "", "negative"]


def test_a_folder_gives_a_row_for_each_image_whatever_is_wrong_with_others(tmp_path):
    (tmp_path / "photos" / "more").mkdir(parents=True)
    for name, data in {"a.PNG": picture("blue"), "b.jpg": b"words", "more/c.png": picture("red"), "d.doc": b""}.items():
        (tmp_path / "photos" / name).write_bytes(data)
    (tmp_path / "photos" / "gone.png").symlink_to("nowhere")
    classify("photos", "--model", "colour", "--model", "face", "--no-detect", "--out", "out.csv")
    found = [(row["file"], row["colour"], row["box"], bool(row["error"])) for row in rows(tmp_path / "out.csv")]
    assert found == [
        ("photos/a.PNG", "blue", "0 0 20 20", False),
        ("photos/b.jpg", "", "", True),
        ("photos/gone.png", "", "", True),
        ("photos/more/c.png", "red", "0 0 20 20", False),
    ]


def test_files_of_every_kind_go_into_one_table(tmp_path):
    (tmp_path / "note.txt").write_text("Home was awful.")
    (tmp_path / "a.png").write_bytes(picture("green"))
    (tmp_path / "in.jsonl").write_text('{"text": "Work was good.", "file": "mine"}\n{broken\n')
    classify("note.txt", "a.png", "in.jsonl", "--out", "out.csv")
    assert [(row["file"], row["file_"], row["mood"], row["colour"]) for row in rows(tmp_path / "out.csv")] == [
        ("note.txt", "", "negative", ""),
        ("a.png", "", "", "green"),
        ("in.jsonl", "mine", "positive", ""),
        ("in.jsonl", "", "", ""),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either --text or some files"),
        (["--text", " "], "text is blank"),
        (["archive.csv", "--out", "archive.csv"], "names an input file"),
        (["archive.csv", "--out", "out.xlsx"], r"\.csv or \.jsonl"),
        (["archive.csv", "--out", "none/out.csv"], "folder that does not exist"),
        (["archive.csv", "--text-column", "entry", "--out", "out.csv"], "no 'entry' column"),
        (["archive.csv", "--model", "colour", "--out", "out.csv"], "No --model reads texts"),
        (["."], "nothing to read"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, arguments, cause):
    archive(tmp_path, 3)
    with pytest.raises(InputError, match=cause):
        classify(*arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["archive.csv"]


def test_annotated_copies_never_replace_the_images(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "same.png").write_bytes(picture(size=(300, 200)))
    classify("a/same.png", "--annotate", "out.png")
    classify("a", "b/same.png", "--annotate", "drawn")
    for copy in ("out.png", "drawn/a/same.png.jpg", "drawn/b/same.png.jpg"):
        with Image.open(copy) as drawn:
            assert len(drawn.getcolors(10**6)) > 1
    for arguments in (["a/same.png", "--annotate", "a/same.png"], ["a", "--annotate", "a/drawn"]):
        with pytest.raises(InputError, match="among the inputs"):
            classify(*arguments)
    with pytest.raises(InputError, match="Name a folder"):
        classify("a", "b", "--annotate", "out.png")


def test_several_processes_give_what_one_does(tmp_path):
    table = archive(tmp_path, 5 * BATCH_ITEMS)
    (tmp_path / "a.png").write_bytes(picture())
    (tmp_path / "bad.png").write_bytes(b"")
    for workers in (1, 2):
        classify(table, "a.png", "bad.png", "--workers", workers, "--out", f"{workers}.jsonl")
    assert (tmp_path / "1.jsonl").read_text() == (tmp_path / "2.jsonl").read_text()
    *texts, _, bad = map(json.loads, (tmp_path / "2.jsonl").read_text().splitlines())
    assert [text["predictions"]["mood"]["label"] for text in texts[-5:-2]] == list(MOODS.values())
    assert bad["error"]["detail"] == "image is empty."


def test_an_interrupted_job_goes_on_from_its_last_whole_batch(tmp_path):
    table, out = archive(tmp_path, 600), tmp_path / "out.csv"
    classify("--text", "Work was good.", "--out", out)
    earlier = out.read_bytes()
    interrupt(table, out, after=300)
    assert out.read_bytes() == earlier
    assert (tmp_path / "out.csv.partial").stat().st_mode & 0o077 == 0
    with (tmp_path / "out.csv.partial" / "rows").open("a") as partial:
        partial.write("256,half a r")

    assert "Resuming after 256 of 600" in classify(table, "--out", out).stderr
    classify(table, "--out", "whole.csv")
    assert out.read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["archive.csv", "out.csv", "whole.csv"]


@pytest.mark.parametrize("change", ["input", "model"])
def test_a_job_starts_afresh_when_anything_has_changed(tmp_path, publish, change):
    table, out = archive(tmp_path, 600), tmp_path / "out.csv"
    interrupt(table, out, after=300)
    if change == "model":
        publish("mood")
    else:
        archive(tmp_path, 599)
    assert "Resuming" not in classify(table, "--out", out).stderr
    assert [row["id"] for row in rows(out)] == [row["id"] for row in rows(table)]


def test_two_runs_cannot_write_one_file(tmp_path):
    table = archive(tmp_path, 3)
    first = Run(Inputs([table]), [], detect=True, workers=1, ray=None)
    with first.saving_to(tmp_path / "out.csv", all_scores=False), pytest.raises(InputError, match="Another run"):
        classify(table, "--out", "out.csv")


def test_a_killed_run_leaves_no_process_behind_and_resumes(tmp_path):
    table, written = archive(tmp_path, 12_000), tmp_path / "out.csv.partial" / "rows"
    with subprocess.Popen([*COMMAND, "classify", table, "--out", "out.csv", "--workers", "2"]) as run:
        wait_for(lambda: written.exists() and written.stat().st_size > 40_000)
        children = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGKILL)
    wait_for(lambda: all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children))
    assert "Resuming" in classify(table, "--out", "out.csv", "--workers", 1).stderr
    results = rows(tmp_path / "out.csv")
    assert [row["id"] for row in results] == [str(row) for row in range(12_000)]
    assert all(row["mood"] == MOODS[row["text"]] for row in results)


@given(st.lists(st.integers(0, 40_000), max_size=30))
def test_batches_hold_every_item_once_and_in_order(sizes):
    items = [Item(str(row), {}, "x" * size) for row, size in enumerate(sizes)]
    grouped = list(batches(items))
    assert [item for batch in grouped for item in batch] == items
    assert all(sum(len(item.content) for item in batch[:-1]) <= 30_000 for batch in grouped)


@given(st.lists(st.text("a_", max_size=3)), st.sets(st.text("a_", max_size=3)))
def test_no_column_name_is_given_twice(names, taken):
    assert len({*distinct(names, taken), *taken}) == len(names) + len(taken)
