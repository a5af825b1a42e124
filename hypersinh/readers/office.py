"""Opens Word and Excel files, which are zipped XML, without letting a small file grow into a huge one."""

import io
import zlib
from collections import Counter
from collections.abc import Iterator
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from hypersinh.errors import InputError, check_limit

MAX_PARTS = 2_000
MAX_ELEMENTS = 2_000_000
MAX_PARAGRAPHS = 100_000


def unpack(data: bytes, max_bytes: int) -> io.BytesIO:
    """A checked, uncompressed copy, with its pictures emptied. Parsers get this, so they meet nothing unmeasured."""
    copy, gauge = io.BytesIO(), _Gauge()
    try:
        with ZipFile(io.BytesIO(data)) as packed, ZipFile(copy, "w") as unpacked:
            parts = {part.filename: part for part in packed.infolist()}
            check_limit("file", len(parts), MAX_PARTS, "parts")
            markup = {name: part for name, part in parts.items() if name.endswith((".xml", ".rels"))}
            check_limit("file", sum(part.file_size for part in markup.values()), max_bytes, "bytes once unpacked")
            for name, part in parts.items():
                content = b""
                if name in markup:
                    with packed.open(part) as stream:
                        content = stream.read(part.file_size)
                    gauge.measure(content)
                unpacked.writestr(name, content)
    except (BadZipFile, EOFError, NotImplementedError, RuntimeError, ValueError, expat.ExpatError, zlib.error):
        raise _damaged() from None
    check_limit("file", gauge.shared_characters(), max_bytes, "characters once unpacked")
    copy.seek(0)
    return copy


def word_text(unpacked: io.BytesIO) -> str:
    """A line for each paragraph. A table row reads as `first cells: last cell`, like a typed turn or entry."""
    import docx
    from docx.table import Table

    def lines() -> Iterator[str]:
        for block in docx.Document(unpacked).iter_inner_content():
            if not isinstance(block, Table):
                yield block.text
                continue
            for row in block._tbl.tr_lst:  # the public `cells` repeats merged cells
                cells = ["\n".join(paragraph.text for paragraph in cell.p_lst).strip() for cell in row.tc_lst]
                *labels, words = [cell for cell in cells if cell] or [""]
                yield f"{' '.join(labels).rstrip(':')}: {words}" if labels else words

    try:
        return "\n".join(lines())
    except (AttributeError, KeyError, SyntaxError, ValueError):
        raise _damaged() from None


def _damaged() -> InputError:
    return InputError("The file is damaged, locked with a password, or not what its name says.", "file")


class _Gauge:
    """Measures what the XML would become: each element is an object, and each cell copies its shared string."""

    def __init__(self) -> None:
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
        raise _damaged()  # Office never writes one, and its entities could expand without end

    def _element(self, name: str, attributes: dict[str, str]) -> None:
        self._tag = name.rpartition(":")[2]
        self._elements += 1
        check_limit("file", self._elements, MAX_ELEMENTS, "XML elements or more")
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
