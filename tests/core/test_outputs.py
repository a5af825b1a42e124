"""No command destroys a user's file, or spoils its own earlier output."""

import resource
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hypersinh.cli import create_cli
from hypersinh.errors import InputError
from tests.support.processes import COMMAND
from tests.support.tiny_models import picture

WRITERS = [
    "classify feb.csv --out jan.csv",
    "classify feb.csv --scores --out jan.csv",
    "classify feb.csv --out jan.jsonl",
    "report feb.csv --out notes.html",
    *(f"classify photos/a.jpg --annotate drawn.{suffix}" for suffix in ("png", "jpg", "webp")),
]


@pytest.fixture(autouse=True)
def _files(publish, monkeypatch, tmp_path):
    publish("mood")
    publish("colour")
    monkeypatch.setenv("HYPERSINH_TEXT_MODELS", "mood")
    monkeypatch.setenv("HYPERSINH_IMAGE_MODEL", "colour")
    monkeypatch.chdir(tmp_path)
    Path("feb.csv").write_text("date,text\n2026-02-14,Work was good.\n2026-02-15,Home was awful.\n")
    Path("photos").mkdir()
    Path("photos/a.jpg").write_bytes(picture(size=(300, 200), format="JPEG"))


def run(command):
    assert CliRunner().invoke(create_cli(), command.split(), catch_exceptions=False).exit_code == 0


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("own", [b"\xef\xbb\xbfdate,text,error\r\n2026-01-05,My notes,\r\n", picture()], ids=range(2))
@pytest.mark.parametrize("command", WRITERS)
def test_only_an_earlier_output_is_replaced_without_force(command, own):
    (target := Path(command.split()[-1])).write_bytes(own)
    before = files()
    with pytest.raises(InputError, match="--force"):
        run(command)
    assert files() == before
    run(f"{command} --force")
    run(command)
    assert target.read_bytes() != own and files().keys() == before.keys()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("classify photos --out photos/a.jpg", r"\.csv or \.jsonl"),
        ("classify photos --out photos/a.jpg --force", r"\.csv or \.jsonl"),
        ("classify feb.csv --out feb.csv --force", "names an input"),
        ("report feb.csv --out feb.csv --force", "names the input"),
        ("report feb.csv --out notes.docx", "--force"),
        ("classify photos --annotate drawn", "--force"),
    ],
)
def test_inputs_and_documents_are_left_alone(command, cause):
    Path("notes.docx").write_bytes(b"PK\x03\x04 my own notes")
    Path("drawn").mkdir()
    Path("drawn/a.jpg.jpg").write_bytes(picture(format="JPEG"))
    before = files()
    with pytest.raises(InputError, match=cause):
        run(command)
    assert files() == before


def test_results_to_which_someone_has_added_a_column_are_theirs():
    run("classify feb.csv --out out.csv")
    Path("out.csv").write_bytes(Path("out.csv").read_bytes().replace(b",error\r\n", b",error,my notes\r\n"))
    with pytest.raises(InputError, match="--force"):
        run("classify feb.csv --out out.csv")


def test_a_rerun_in_which_every_row_fails_keeps_the_earlier_results(monkeypatch):
    run("classify feb.csv --out out.csv")
    before = files()
    monkeypatch.setenv("HYPERSINH_MAX_TEXT_CHARACTERS", "9")
    with pytest.raises(InputError, match=r"2 of 2 .* the limit is 9\. out\.csv is as it was"):
        run("classify feb.csv --out out.csv")
    assert files() == before


@pytest.mark.parametrize("command", [WRITERS[2], WRITERS[3], WRITERS[4]])
def test_a_write_that_runs_out_of_room_leaves_the_earlier_output_whole(command):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    run(command)
    earlier = (target := Path(command.split()[-1])).read_bytes()
    failed = subprocess.run([*COMMAND, *command.split()], preexec_fn=little_room, capture_output=True, text=True)
    assert (failed.returncode, "File too large" in failed.stderr, "Traceback" in failed.stderr) == (1, True, False)
    assert target.read_bytes() == earlier


def test_an_output_keeps_its_link_and_its_permissions():
    run("report feb.csv --out real.html")
    Path("real.html").chmod(0o640)
    Path("link.html").symlink_to("real.html")
    run("report feb.csv --out link.html")
    assert Path("link.html").is_symlink() and Path("real.html").stat().st_mode & 0o777 == 0o640
