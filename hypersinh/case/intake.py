"""Takes in one client's files, and analyses each. A file that cannot be read is listed, and the rest go on."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pydantic import Field

from hypersinh.case.comparison import compare
from hypersinh.case.results import CaseResult, FailedFile, Session
from hypersinh.case.sessions import session_of
from hypersinh.cores import usable_cores
from hypersinh.errors import HypersinhError, InputError, TooLargeError, UnsupportedFormatError, check_limit
from hypersinh.inbox.intake import READ_AS_INBOX, looks_like_inbox
from hypersinh.readers.dates import DateOrder
from hypersinh.readers.documents import Document
from hypersinh.readers.names import UNNAMED, name_key
from hypersinh.readers.parsed import Kind, ReadOptions
from hypersinh.results import Failure
from hypersinh.settings import Settings
from hypersinh.timeline.editing import apply_edits
from hypersinh.timeline.edits import Edits, validated
from hypersinh.timeline.inputs import Input
from hypersinh.timeline.intake import ReadFile, take_file
from hypersinh.timeline.results import JournalResult, TranscriptResult

CaseFile: TypeAlias = str | PathLike[str] | Document | tuple[str, bytes]
"""A path, an opened file, or a name with the file's bytes."""
Progress: TypeAlias = Callable[[int, int], object]
"""Told how many files are done, and how many there are."""

FILES_AT_ONCE = 2  # the Python steps of one fill the cores' gaps between the other's encoder passes

_FILE_FAULTS = (InputError, TooLargeError, UnsupportedFormatError)


class FileOptions(Input):
    """One file's own date, client and edits, and how to read it, as for a single file."""

    date: datetime.date | None = None
    client: list[str] | str | None = None
    edits: Edits = Edits()
    kind: Kind | None = None
    layout: str | None = None
    date_order: DateOrder | None = None
    speaker_column: str | None = None
    text_columns: list[str] = Field(default=[], max_length=500)
    date_column: str | None = None
    time_column: str | None = None
    merge: dict[str, str] = Field(default={}, max_length=500)


class _Taken(NamedTuple):
    position: int
    name: str
    read: ReadFile
    options: FileOptions


class CaseReader:
    def __init__(
        self,
        settings: Settings,
        analyse: Callable[[ReadFile, list[str]], TranscriptResult | JournalResult],
        admit: Callable[[int], object],
    ) -> None:
        """`analyse` runs on other threads. `admit` runs on the caller's, with the characters of work to add."""
        self._settings, self._analyse, self._admit = settings, analyse, admit
        self._failed: list[tuple[FailedFile, HypersinhError]] = []

    def read(
        self,
        files: Sequence[CaseFile],
        client: str | Sequence[str] | None,
        options: Sequence[FileOptions | Mapping[str, Any]],
        date_order: DateOrder | None,
        progress: Progress,
    ) -> CaseResult:
        taken = self._take(files, options, date_order)
        characters = sum(len(item.text) for file in taken for item in file.read.parsed.items)
        check_limit("files", characters, self._settings.max_request_characters, "characters")
        names = [name for name in ([client] if isinstance(client, str) else client or []) if name.strip()]
        clients = [_speakers_among(names, file) for file in taken]
        if names and not any(clients) and any(file.read.parsed.kind == "transcript" for file in taken):
            raise InputError("client names no speaker in any of these files. Leave it out to see a guess.", "client")

        sessions = []
        self._admit(characters)
        pool = ThreadPoolExecutor(min(FILES_AT_ONCE, self._settings.threads or usable_cores()))
        try:
            started = [pool.submit(self._session, *pair) for pair in zip(taken, clients, strict=True)]
            for done, (file, session) in enumerate(zip(taken, started, strict=True)):
                self._admit(0)  # the service stops here if its client has gone
                progress(done, len(taken))
                try:
                    sessions.append(session.result())
                except _FILE_FAULTS as error:
                    self._fail(file.position, file.name, error)
        finally:
            pool.shutdown(cancel_futures=True)
        progress(len(taken), len(taken))
        if not sessions:
            failed, fault = self._failed[0]
            raise type(fault)(f"No file could be read. File {failed.file + 1}: {fault}", fault.field)
        return compare(sessions, sorted((failed for failed, _ in self._failed), key=lambda f: f.file))

    def _take(self, files: Sequence[CaseFile], options: Sequence[object], date_order: DateOrder | None) -> list[_Taken]:
        if isinstance(files, str | bytes | PathLike) or not files:
            raise InputError("files must be a list of one client's files.", "files")
        check_limit("files", len(files), self._settings.max_batch_items, "items")
        if options and len(options) != len(files):
            raise InputError(
                f"options has {len(options):,} items; give one for each of {len(files):,} files.", "options"
            )
        taken = []
        for at, file in enumerate(files):
            own = validated(FileOptions, options[at] if options else None, f"options.{at}")
            how = own.model_dump(exclude={"date", "client", "edits"})
            how["date_order"] = own.date_order or date_order
            name = Path(file[0] if isinstance(file, tuple) else file.name if isinstance(file, Document) else file).name
            try:
                opened = Document(*file, self._settings) if isinstance(file, tuple) else file
                read = take_file(opened, ReadOptions(**how), self._settings)
                if looks_like_inbox(read.parsed) and not own.kind:
                    raise InputError(READ_AS_INBOX, "file")
                taken.append(_Taken(at, name, read, own))
            except _FILE_FAULTS as error:
                self._fail(at, name, error)
        return taken

    def _session(self, file: _Taken, speakers: list[str]) -> Session:
        own = file.options
        chosen = [own.client] if isinstance(own.client, str) else own.client or speakers
        result = self._analyse(file.read, chosen)
        edits = own.edits.model_copy(update={"date": own.date or own.edits.date})
        return session_of(apply_edits(result, edits), file.name, file.position)

    def _fail(self, position: int, name: str, error: HypersinhError) -> None:
        """A fault in the request, and not in one file, stops it all."""
        if error.field == "date_order":
            raise InputError(f"File {position + 1}: {error}", error.field)
        if error.field == "models":
            raise error
        if (error.field or "").startswith("edits"):
            raise InputError(f"options.{position}.{error}", f"options.{position}.{error.field}")
        self._failed.append((FailedFile(name=name, file=position, error=Failure.of(error).error), error))


def _speakers_among(names: Sequence[str], file: _Taken) -> list[str]:
    """A client may be "Maya" in one tool's file, and "Maya Lindqvist" in another's."""
    speakers = {name_key(item.speaker or UNNAMED) for item in file.read.parsed.items}
    return [name for name in names if name_key(name) in speakers]
