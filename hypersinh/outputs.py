"""Writes output files so that nothing is lost: not a user's own file, nor an earlier output when the disk fills."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from hypersinh.errors import InputError


def check_output(option: str, path: Path, is_ours: Callable[[Path], bool], *, force: bool) -> None:
    """Refuse a path that cannot be written, or that holds something other than an earlier output."""
    if not path.parent.is_dir():
        raise InputError(f"{option} is in a folder that does not exist: {path.parent}")
    if path.is_file() and path.stat().st_size and not (force or is_ours(path)):
        raise InputError(
            f"{option} would replace {path}, which is not an earlier output of this command. "
            "Choose another name, or add --force."
        )


def write_whole(path: Path, data: bytes) -> None:
    """Leaves either all of the data at `path`, or what was there before."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(data)
        return
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder:
            with (fresh := Path(folder) / path.name).open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            move_into_place(fresh, path)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from None


def move_into_place(fresh: Path, path: Path) -> None:
    """A new output is for its owner alone, since it holds clients' words or faces. A replaced one keeps its mode."""
    fresh.chmod(path.stat().st_mode if path.exists() else 0o600)
    fresh.replace(path)
