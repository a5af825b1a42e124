"""A run's private folder, and the checkpoint in it from which an interrupted run resumes."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from hypersinh.arrays import Array
from hypersinh.errors import HypersinhError


@contextmanager
def workspace(cache_dir: Path, name: str, *identity: object) -> Iterator[Path]:
    """An owner-only folder that the same command finds again. Only an interruption leaves it behind."""
    runs = cache_dir.expanduser() / "runs"
    runs.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = runs / f"{name}-{fingerprint(*identity)}"
    with FileLock(runs / f"{folder.name}.lock"):
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            yield folder
        except HypersinhError:
            shutil.rmtree(folder)
            raise
        shutil.rmtree(folder)


def fingerprint(*values: object) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()[:16]


def file_stamps(*paths: Path | None) -> list[tuple[str, int, int]]:
    """Changes when any of these files, or a file in these folders, does."""
    files = [file for path in paths if path for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


def save_checkpoint(file: Path, state: dict[str, Any], arrays: Sequence[Array]) -> None:
    partial = file.with_suffix(".partial")
    with partial.open("wb") as stream:
        np.savez(stream, *arrays, state=json.dumps(state))
    partial.replace(file)


def load_checkpoint(file: Path) -> tuple[dict[str, Any], list[Array]]:
    with np.load(file) as saved:
        return json.loads(str(saved["state"])), [saved[f"arr_{index}"] for index in range(len(saved) - 1)]
