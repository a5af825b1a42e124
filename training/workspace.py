"""A run's private folder, which holds its prepared images and the checkpoint from which an interrupted run resumes."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from hypersinh.errors import HypersinhError

from .console import say

KEPT_SECONDS = 7 * 24 * 3600


@contextmanager
def workspace(cache_dir: Path, name: str, *identity: object) -> Iterator[Path]:
    """An owner-only folder that the same command finds again. Only an interruption leaves it behind, for a week."""
    runs = private_folder(cache_dir, "runs")
    _delete_abandoned(runs)
    with _claim(runs / f"{name}-{fingerprint(*identity)}") as folder:
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            yield folder
        except HypersinhError:
            shutil.rmtree(folder)
            raise
        except KeyboardInterrupt:
            say("Interrupted. Run the same command to resume.")
            raise
        shutil.rmtree(folder)


def private_folder(cache_dir: Path, name: str) -> Path:
    folder = cache_dir.expanduser() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def fingerprint(*values: object) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()[:16]


def file_stamps(*paths: Path | None) -> list[tuple[str, int, int]]:
    """Changes when any of these files, or a file in these folders, does."""
    files = [file for path in paths if path for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


@contextmanager
def _claim(wanted: Path) -> Iterator[Path]:
    """The folder, or a numbered one beside it while the same command is running in another process."""
    for number in count():
        folder = wanted.with_name(f"{wanted.name}-{number}") if number else wanted
        try:
            lock = _lock(folder)
        except Timeout:
            continue
        with _releasing(lock):
            yield folder
        return


def _delete_abandoned(runs: Path) -> None:
    """Runs that nobody resumed still hold the user's prepared images."""
    for folder in runs.iterdir():
        with suppress(Timeout, FileNotFoundError):
            if folder.is_dir() and time.time() - folder.stat().st_mtime > KEPT_SECONDS:
                with _releasing(_lock(folder)):
                    shutil.rmtree(folder)


def _lock(folder: Path) -> BaseFileLock:
    lock = FileLock(folder.with_name(f"{folder.name}.lock"), mode=0o600)
    lock.acquire(blocking=False)
    return lock


@contextmanager
def _releasing(lock: BaseFileLock) -> Iterator[None]:
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()
