"""What a new model's manifest, card and description say of its data, code and backend."""

import hashlib
import subprocess
from importlib.metadata import version

import keras
from PIL import Image

from hypersinh.training import provenance, train_text
from hypersinh.training.data.gathering import gather
from hypersinh.training.options import ImageOptions
from tests.support.training_data import text_rows, write_folders, write_table


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def test_a_trained_model_records_its_data_code_and_backend(notes_model, notes, run, make_client):
    built = notes_model.version.manifest().provenance
    assert built.data["data file"].sha256 == sha256(notes)
    assert sum(built.data[f"{split} rows"].rows for split in ("train", "validation", "test")) == len(text_rows())
    assert built.code.version == version("hypersinh")
    backend = built.backend
    assert (backend.name, backend.precision, backend.versions["keras"]) == ("tensorflow", "float32", keras.__version__)
    assert f"data file: SHA-256 {sha256(notes)}" in run("models", "show", "notes").out
    assert make_client(only="notes").get("/v1/models/notes").json["provenance"]["code"]["sha256"] == built.code.sha256


def test_a_correction_records_its_own_rows_and_its_parent(notes_model, tmp_path):
    corrections = write_table(tmp_path / "a.csv", text_rows(each=5, seed=1))
    data = train_text(corrections, "notes", from_="notes").version.manifest().provenance.data
    assert {title: (record.rows or record.sha256) for title, record in data.items()} == {
        "data file": sha256(corrections),
        "train rows": 15,
        "parent, notes user:1": sha256(notes_model.version.folder / "model.keras"),
    }


def test_pictures_are_known_by_their_content_and_labels_and_not_by_their_place(tmp_path):
    def recorded(folder):
        return provenance.user_data(folder, ImageOptions(), train=gather(folder, ImageOptions())[0])

    first = recorded(write_folders(tmp_path / "a", each=2))
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert recorded(moved) == first
    (moved / "red").rename(moved / "rose")
    relabelled = recorded(moved)
    Image.new("RGB", (8, 8)).save(next((moved / "rose").iterdir()))
    assert first != relabelled != recorded(moved)


def test_only_a_repository_at_the_packages_own_root_is_asked_for_the_commit(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "site-packages").mkdir()
    assert provenance.git("rev-parse", "--git-dir", folder=tmp_path) == b".git\n"
    assert provenance.git("rev-parse", "--git-dir", folder=tmp_path / "site-packages") is None
    assert provenance.git("rev-parse", "HEAD", folder=tmp_path) is None
