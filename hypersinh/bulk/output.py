"""A results file that appears only when it is complete, and that an interrupted job can take up again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from hypersinh.errors import InputError
from hypersinh.outputs import move_into_place


class Progress(BaseModel):
    job: str = ""
    """Changes with the inputs, the options and the models."""
    done: int = 0
    failed: int = 0
    size: int = 0
    """The bytes that hold those items. Any after them are from a write that was cut short."""


class Output:
    def __init__(self, rows: BinaryIO, progress_file: Path, job: str) -> None:
        self._rows, self._progress_file = rows, progress_file
        self.progress = Progress(job=job)
        with suppress(FileNotFoundError, ValidationError):
            earlier = Progress.model_validate_json(progress_file.read_bytes())
            if earlier.job == job and earlier.size <= rows.tell():
                self.progress = earlier
        self._record()
        rows.truncate(self.progress.size)

    def write(self, text: str, done: int = 0, failed: int = 0) -> None:
        self.progress.size += self._rows.write(text.encode(errors="replace"))
        self._rows.flush()
        os.fsync(self._rows.fileno())
        self.progress.done += done
        self.progress.failed += failed
        self._record()

    def _record(self) -> None:
        fresh = self._progress_file.with_suffix(".new")
        fresh.write_text(self.progress.model_dump_json(), encoding="utf-8")
        fresh.replace(self._progress_file)


@contextmanager
def open_output(path: Path, job: str, header: str) -> Iterator[Output]:
    """Work goes into the owner-only folder `PATH.partial`, which is removed at the end.

    If every input failed, an earlier file at `path` is kept.
    """
    path = path.resolve()
    folder = path.with_name(f"{path.name}.partial")
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0):
            with (folder / "rows").open("ab") as rows:
                output = Output(rows, folder / "progress.json", job)
                if not output.progress.size:
                    output.write(header)
                yield output
            if output.progress.failed < output.progress.done or not path.exists():
                move_into_place(folder / "rows", path)
    except Timeout:
        raise InputError(f"Another run is writing {path.name}. Wait for it, or choose another --out.") from None
    for file in ("rows", "progress.json", "lock"):
        (folder / file).unlink(missing_ok=True)
    with suppress(OSError):  # whatever else is there is not ours to delete
        folder.rmdir()
