"""Opens Word, Excel and OpenDocument files, which are zipped XML, without letting a small file grow huge."""

import io
import zlib
from collections import Counter
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from hypersinh.errors import InputError, check_limit

MAX_PARTS = 2_000
MAX_ELEMENTS = 2_000_000
MAX_DOCUMENT_ELEMENTS = 600_000  # Word's reader takes about 1 kB for each
MAX_PARAGRAPHS = 100_000

ZIP_FAULTS = (BadZipFile, EOFError, NotImplementedError, RuntimeError, ValueError, zlib.error)
_MARKUP = (".xml", ".rels", "mimetype")


def unpack(data: bytes, max_bytes: int, max_elements: int = MAX_ELEMENTS) -> io.BytesIO:
    """A checked, uncompressed copy, with its pictures emptied. Parsers get this, so they meet nothing unmeasured."""
    copy, gauge = io.BytesIO(), _Gauge(max_elements)
    try:
        with ZipFile(io.BytesIO(data)) as packed, ZipFile(copy, "w") as unpacked:
            parts = {part.filename: part for part in packed.infolist()}
            check_limit("file", len(parts), MAX_PARTS, "parts")
            markup = {name: part for name, part in parts.items() if name.endswith(_MARKUP)}
            check_limit("file", sum(part.file_size for part in markup.values()), max_bytes, "bytes once unpacked")
            for name, part in parts.items():
                content = b""
                if name in markup:
                    with packed.open(part) as stream:
                        content = stream.read(part.file_size)
                    if content and name != "mimetype":
                        gauge.measure(content)
                unpacked.writestr(name, content)
    except (*ZIP_FAULTS, expat.ExpatError):
        raise damaged() from None
    check_limit("file", gauge.shared_characters(), max_bytes, "characters once unpacked")
    copy.seek(0)
    return copy


def damaged() -> InputError:
    return InputError(
        "The file is damaged, locked with a password, or not what its name says. "
        "Open it in the program that made it, and save a copy with no password.",
        "file",
    )


class _Gauge:
    """Measures what the XML would become: each element is an object, and each cell copies its shared string."""

    def __init__(self, max_elements: int) -> None:
        self._max_elements = max_elements
        self._elements = self._paragraphs = 0
        self._string_sizes: list[int] = []
        self._string_uses: Counter[str] = Counter()
        self._tag = self._cell_type = ""

    def measure(self, markup: bytes) -> None:
        self._cell_type = ""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._element, self._text
        parser.StartDoctypeDeclHandler = self._doctype
        parser.Parse(markup, True)

    def shared_characters(self) -> int:
        return sum(size * self._string_uses[str(number)] for number, size in enumerate(self._string_sizes))

    def _doctype(self, *_: object) -> None:
        raise damaged()  # Office never writes one, and its entities could expand without end

    def _element(self, name: str, attributes: dict[str, str]) -> None:
        self._tag = name.rpartition(":")[2]
        self._elements += 1
        check_limit("file", self._elements, self._max_elements, "XML elements or more")
        if self._tag == "p":
            self._paragraphs += 1
            check_limit("file", self._paragraphs, MAX_PARAGRAPHS, "paragraphs or more")
        elif self._tag == "si":
            self._string_sizes.append(0)
        elif self._tag == "c":
            self._cell_type = attributes.get("t", "")

    def _text(self, text: str) -> None:
        if self._tag == "v" and self._cell_type == "s" and text.strip():
            self._string_uses[str(int(text))] += 1
        elif self._tag == "t" and self._string_sizes and not self._cell_type:
            self._string_sizes[-1] += len(text)
