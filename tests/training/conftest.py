"""Models that are trained once and copied, and the command line in this process, which has TensorFlow loaded."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from hypersinh import training
from hypersinh.cli import main
from hypersinh.settings import Settings
from tests.support.training_data import QUICK, QUICK_IMAGES, text_rows, write_folders, write_table


@pytest.fixture
def run(monkeypatch, capsys):
    """`run("train", "text", ...)` has `code`, `out` and `error`, with runs of white space made single."""

    def run_command(*arguments):
        capsys.readouterr()
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "argv", ["hypersinh", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed, code = capsys.readouterr(), stop.value.code
        message = code if isinstance(code, str) else ""
        out, error = (" ".join(text.split()) for text in (printed.out, printed.err + message))
        return SimpleNamespace(code=1 if message else code, out=out, error=error)

    return run_command


@pytest.fixture(scope="session")
def notes(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("data") / "zanzibarish-notes.csv", text_rows())


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return write_folders(tmp_path_factory.mktemp("zanzibarish-photos"))


@pytest.fixture(scope="session")
def first_notes(notes, tmp_path_factory):
    return training.train_text(notes, "notes", settings=Settings(models_dir=tmp_path_factory.mktemp("m")), **QUICK)


@pytest.fixture(scope="session")
def first_photos(photos, tmp_path_factory):
    settings = Settings(models_dir=tmp_path_factory.mktemp("m"))
    return training.train_image(photos, "photos", settings=settings, **QUICK_IMAGES)


@pytest.fixture
def notes_model(first_notes, models_dir):
    """`notes` (family, sleep, work) is live in this test's folder."""
    shutil.copytree(first_notes.version.folder.parent, models_dir / "notes")
    return first_notes


@pytest.fixture
def photos_model(first_photos, models_dir):
    """`photos` (blue, green, red) is live in this test's folder."""
    shutil.copytree(first_photos.version.folder.parent, models_dir / "photos")
    return first_photos
