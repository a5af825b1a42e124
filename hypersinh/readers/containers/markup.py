"""HTML: a saved web page, a Word file once converted, or an app's rich text."""

import re
from collections.abc import Iterator

from lxml import etree, html

from hypersinh.readers.content import DITTO, Content

_BLOCKS = frozenset(
    {"p", "div", "li", "dt", "dd", "tr", "td", "th", "pre", "blockquote", "section", "article", "header", "footer"}
    | {f"h{level}" for level in range(1, 7)}
)
_SPACE = re.compile(r"[ \r\n]*[\r\n][ \r\n]*")
WIDEST_SPAN = 64  # columns

Block = str | list[list[str]]
"""A paragraph, or a table's rows."""


def read_html(markup: str, format_name: str = "web page") -> Content:
    content = Content(format_name, page=_parse(markup))
    for block in _blocks(content.page, tables=True):
        if isinstance(block, str):
            content.add_paragraph(block)
        else:
            content.add_table(block)
    return content


def html_text(markup: str) -> str:
    return element_text(_parse(markup))


def _parse(markup: str) -> etree._Element:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = html.document_fromstring(b"<html>" + markup.encode(errors="replace"), parser)
    etree.strip_elements(root, "head", "script", "style", "template", with_tail=False)
    return root


def element_text(element: etree._Element) -> str:
    return "\n".join(block for block in _blocks(element, tables=False) if isinstance(block, str))


def _blocks(root: etree._Element, *, tables: bool) -> Iterator[Block]:
    """Without `tables`, a table gives the paragraphs of its cells."""
    pieces: list[str] = []
    walk, preformatted = etree.iterwalk(root, events=("start", "end")), 0
    for event, element in walk:
        is_table, starts = tables and element.tag == "table", event == "start"
        if element.tag in _BLOCKS or is_table or element is root:
            if (paragraph := "".join(pieces)).strip():
                yield paragraph.strip("\n ")
            pieces = []
        if element.tag == "pre":
            preformatted += 1 if starts else -1
        if starts and is_table:
            yield from map(element_text, element.iterchildren("caption"))
            yield list(_rows(element))
            walk.skip_subtree()
        elif starts and element.tag == "br":
            pieces.append("\n")
        elif text := element.text if starts else element is not root and element.tail:
            pieces.append(text if preformatted or "\n" not in text else _SPACE.sub(" ", re.sub(" +", " ", text)))


def _rows(table: etree._Element) -> Iterator[list[str]]:
    merged_until: dict[int, int] = {}
    for number, row in enumerate(table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")):
        cells: list[str] = []
        for cell in row.iterchildren("td", "th"):
            while merged_until.get(len(cells), 0) > number:
                cells.append(DITTO)
            merged_until[len(cells)] = number + _span(cell, "rowspan")
            cells += [element_text(cell), *[""] * (min(_span(cell, "colspan"), WIDEST_SPAN) - 1)]
        while merged_until.get(len(cells), 0) > number:
            cells.append(DITTO)
        yield cells


def _span(cell: etree._Element, name: str) -> int:
    span = cell.get(name, "1")
    return int(span[:6]) if span.isdecimal() else 1
