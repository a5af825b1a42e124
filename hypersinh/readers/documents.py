"""A file as it was given: what kind of container it is, whether it is within the limits, and what it holds."""

import io
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile

from hypersinh.errors import InputError, UnsupportedFormatError, check_limit
from hypersinh.readers.columns import HEADER_WITHIN, count_known
from hypersinh.readers.containers.archives import MAX_DOCUMENT_ELEMENTS, ZIP_FAULTS, damaged, unpack
from hypersinh.readers.containers.captions import has_captions, read_captions
from hypersinh.readers.containers.delimited import DELIMITERS, read_delimited
from hypersinh.readers.containers.json_records import read_json
from hypersinh.readers.containers.text import decode, read_text
from hypersinh.readers.containers.workbooks import read_workbook
from hypersinh.readers.content import Content
from hypersinh.readers.refusals import UNKNOWN, refuse_by_name, refuse_by_signature
from hypersinh.settings import Settings

SHEET_ROWS = 2**20  # Excel may save every row of a sheet, empty or not
MARKUP_ALLOWANCE = 5  # times, names and cue numbers can outweigh the words several times over

_PACKED = (".docx", ".xlsx", ".xlsm", ".odt", ".ods", ".pdf")
_IN_A_ZIP = (".txt", ".md", ".json", ".jsonl", ".csv", ".tsv", ".vtt", ".srt", ".html", ".rtf", *_PACKED)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(?:```\w*\s*)?(?:\[\s*)?\{\s*"')
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)
_BINARY = re.compile("[\0-\x08]")


class Document:
    """The contents decide how it is opened, and the name only helps. No error repeats either."""

    def __init__(self, name: str, data: bytes, settings: Settings) -> None:
        self.name, self.settings = name.replace("\\", "/").rpartition("/")[2], settings
        self._suffix, self._data = Path(name).suffix.lower(), data
        self._max_characters = MARKUP_ALLOWANCE * settings.max_request_characters
        refuse_by_name(name)
        check_limit("file", len(data), settings.max_body_bytes, "bytes")
        if not data.strip():
            raise InputError("The file is empty.", "file")

    @classmethod
    def open(cls, path: Path, settings: Settings) -> Self:
        if not os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` would repeat words that were passed as a path)
            raise InputError("There is no such file. Give a file's path, or a list of turns or entries.", "file")
        refuse_by_name(path.name)
        check_limit("file", path.stat().st_size, settings.max_body_bytes, "bytes")
        return cls(path.name, path.read_bytes(), settings)

    @cached_property
    def content(self) -> Content:
        content = self._open()
        content.name = content.name or self.name
        check_limit("file", sum(len(line.raw) for line in content.lines), self._max_characters, "characters")
        check_limit("file", sum(len(grid.rows) for grid in content.grids), 20 * self.settings.max_turns, "rows")
        return content

    @property
    def envelope(self) -> dict[str, Any]:
        """The object around the records of a JSON file that has one, as a request's body does."""
        data = self.content.data
        return {key.casefold(): value for key, value in data.items()} if isinstance(data, dict) else {}

    def _open(self) -> Content:
        # The libraries for PDF, Word and the like are loaded by the files that need them.
        data = self._data
        if data.startswith(b"PK\x03\x04"):
            return self._open_zip()
        if data.lstrip().startswith(b"%PDF-"):
            from hypersinh.readers.containers.pdf import read_pdf

            return read_pdf(data, self._max_characters)
        if data.startswith(_OLD_OFFICE) and self._suffix == ".xls":
            return read_workbook(data)
        refuse_by_signature(data, self._suffix)
        if self._suffix in _PACKED and not data.startswith(b"{\\rtf"):
            raise damaged()
        return self._open_text(decode(data)[0])

    def _open_zip(self) -> Content:
        from hypersinh.readers.containers.word import is_word, read_word

        limit = self.settings.max_unpacked_bytes
        try:
            with ZipFile(io.BytesIO(self._data)) as archive:
                parts = archive.namelist()
                if not {"[Content_Types].xml", "mimetype"} & set(parts):
                    return self._open_member(archive)
        except ZIP_FAULTS:
            raise damaged() from None
        if is_word(parts):
            return read_word(unpack(self._data, limit, MAX_DOCUMENT_ELEMENTS))
        if "xl/workbook.xml" in parts or b"opendocument.spreadsheet" in self._data[:200] or self._suffix == ".ods":
            return read_workbook(unpack(self._data, limit).getvalue())
        if "content.xml" in parts:
            from hypersinh.readers.containers.opendocument import read_opendocument

            return read_opendocument(unpack(self._data, limit, MAX_DOCUMENT_ELEMENTS))
        raise UnsupportedFormatError(UNKNOWN, "file")

    def _open_member(self, archive: ZipFile) -> Content:
        """WhatsApp and Day One export one file of words, zipped with its photos."""
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(_IN_A_ZIP) and not re.search(r"(^|/)(\.|__MACOSX)", member.filename)
        ]
        if len(members) != 1 or self._suffix in _PACKED:
            raise UnsupportedFormatError(
                f"This is a zipped folder with {len(members):,} files of words in it. "
                "Unzip it, and add the one that you want read.",
                "file",
            )
        check_limit("file", members[0].file_size, self.settings.max_body_bytes, "bytes once unpacked")
        with archive.open(members[0]) as stream:
            data = stream.read(members[0].file_size)
        if data.startswith(b"PK") and not members[0].filename.lower().endswith(_PACKED):
            raise damaged()
        return Document(members[0].filename, data, self.settings).content

    def _open_text(self, text: str) -> Content:
        if text.startswith("{\\rtf"):
            from hypersinh.readers.containers.rtf import read_rtf

            check_limit("file", text.count("\\par") - text.count("\\pard"), 20 * self.settings.max_turns, "lines")
            return read_rtf(text)
        if len(_BINARY.findall(text, 0, 4000)) > 2:
            raise UnsupportedFormatError(UNKNOWN, "file")
        lines = max(text.count("\n"), text.count("\r"))
        if self._suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
            check_limit("file", text.count("[") + text.count("{"), 50 * self.settings.max_turns, "lists and objects")
            check_limit("file", text.count(","), 5 * SHEET_ROWS, "separators")
            check_limit("file", lines, 2 * SHEET_ROWS, "lines")
            return read_json(text)
        if self._suffix in (".html", ".htm") or _HTML.match(text):
            from hypersinh.readers.containers.markup import read_html

            check_limit("file", text.count("<"), MAX_DOCUMENT_ELEMENTS, "tags")
            return read_html(text)
        if self._suffix in (".csv", ".tsv", ".tab") or _has_header(text):
            check_limit("file", lines, SHEET_ROWS, "lines")
            check_limit("file", sum(map(text.count, DELIMITERS)), 5 * SHEET_ROWS, "separators")
            return read_delimited(text)
        check_limit("file", len(text), self._max_characters, "characters")
        check_limit("file", lines, 20 * self.settings.max_turns, "lines")
        content = read_text(text)
        return read_captions(content.lines) if has_captions(content.lines, self._suffix) else content


def _has_header(text: str) -> bool:
    """Whether a text file is a table after all, as Excel's "Unicode Text" is."""
    head = [line for line in text[:20_000].splitlines() if line.strip()][:HEADER_WITHIN]
    return any(
        count_known(line.split(mark)) > 1 and 2 * sum(mark in other for other in head) > len(head)
        for line in head[:3]
        for mark in ",;\t"
    )
