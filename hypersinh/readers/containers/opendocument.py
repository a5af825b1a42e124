"""OpenDocument text, as LibreOffice saves it."""

import io
from collections.abc import Iterator

from odfdo import Document, Element

from hypersinh.readers.containers.archives import damaged
from hypersinh.readers.content import DITTO, Aside, Content

_PARAGRAPHS = ("text:p", "text:h")
_BESIDE = {"office:annotation": "Comment in the margin", "text:note": "Footnote"}


def read_opendocument(unpacked: io.BytesIO) -> Content:
    content = Content("OpenDocument text")
    try:
        document = Document(unpacked)
        body = document.body
        for deleted in body.get_elements(".//text:tracked-changes | .//svg:title | .//svg:desc"):
            deleted.delete()
        beside = [(page, "Page header or footer") for page in document.styles.get_elements("//style:master-page")]
        for tag, reason in _BESIDE.items():
            for element in body.get_elements(f".//{tag}"):
                beside.append((element, reason))
                element.delete()
        for element, reason in beside:
            if text := _text(element).strip():
                content.set_aside.append(Aside(text, reason, "Beside the text"))
        for block in _blocks(body, tables=True):
            if block.tag == "table:table":
                rows = block.get_elements("table:table-row | */table:table-row")
                content.add_table([_cell(cell) for cell in row.children] for row in rows)
            else:
                content.add_paragraph(block.inner_text)
    except (AttributeError, KeyError, OSError, RecursionError, SyntaxError, TypeError, ValueError):
        raise damaged() from None
    return content


def _blocks(element: Element, *, tables: bool) -> Iterator[Element]:
    """Paragraphs, and perhaps tables, in order. Those of a text box follow the paragraph that holds it."""
    for child in element.children:
        if child.tag in _PARAGRAPHS:
            boxes = child.get_elements("*[.//text:p]")
            for box in boxes:
                box.delete()
            yield child
            for box in boxes:
                yield from _blocks(box, tables=tables)
        elif tables and child.tag == "table:table":
            yield child
        else:
            yield from _blocks(child, tables=tables)


def _text(element: Element) -> str:
    return "\n".join(paragraph.inner_text for paragraph in _blocks(element, tables=False))


def _cell(cell: Element) -> str:
    return DITTO if cell.tag == "table:covered-table-cell" else _text(cell)
