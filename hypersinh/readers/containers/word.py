"""Word documents, as they read with every tracked change accepted."""

import io
import re
from collections.abc import Iterator
from zipfile import ZipFile

import mammoth
from lxml import etree

from hypersinh.readers.containers.archives import damaged
from hypersinh.readers.containers.markup import read_html
from hypersinh.readers.content import Aside, Content, tidy

_BODY = re.compile(r"word/document\d*\.xml")
_SIDE_PARTS = {
    "header": "Page header",
    "footer": "Page footer",
    "footnotes": "Footnote",
    "endnotes": "Endnote",
    "comments": "Comment in the margin",
    "diagrams/data": "Text in a drawing",
}
_SIDE_PART = re.compile(rf"word/({'|'.join(_SIDE_PARTS)})\d*\.xml")
_WORD = re.compile(r"\w+")


def is_word(parts: list[str]) -> bool:
    return any(map(_BODY.fullmatch, parts))


def read_word(unpacked: io.BytesIO) -> Content:
    """Mammoth reads the body. What it leaves out, such as headers and comments, is set aside."""
    prepared, body, beside = io.BytesIO(), list[str](), list[Aside]()
    try:
        with ZipFile(unpacked) as source, ZipFile(prepared, "w") as target:
            for name in source.namelist():
                data = source.read(name)
                if _BODY.fullmatch(name):
                    root = _simplified(data)
                    data, body = etree.tostring(root), list(_paragraphs(root))
                elif part := _SIDE_PART.fullmatch(name):
                    texts = _paragraphs(_simplified(data))
                    beside += [Aside(text, _SIDE_PARTS[part[1]], "Beside the text") for text in texts]
                target.writestr(name, data)
        markup = mammoth.convert_to_html(prepared, include_embedded_style_map=False, convert_image=lambda _: []).value
    except (AttributeError, KeyError, OSError, RecursionError, SyntaxError, TypeError, ValueError):
        raise damaged() from None
    content = read_html(markup, "Word document")
    read = {word for line in content.lines for word in _WORD.findall(line.text)}
    missed = [text for text in body if not read.issuperset(_WORD.findall(text))]
    content.set_aside = [Aside(text, "Text in a drawing", "Beside the text") for text in missed]
    content.set_aside += dict.fromkeys(beside)
    return content


def _simplified(xml: bytes) -> etree._Element:
    """Without deleted text, and with the wrappers and breaks that Mammoth would drop made plain."""
    root = etree.fromstring(xml)
    unseen = ("{*}moveFrom", "{*}footnoteReference", "{*}endnoteReference", "{*}commentReference")
    etree.strip_elements(root, *unseen, with_tail=False)
    etree.strip_tags(root, "{*}fldSimple", "{*}dir", "{*}bdo")
    for element in root.iter("{*}br", "{*}cr", "{*}ptab"):
        name = etree.QName(element)
        element.tag = etree.QName(name.namespace, "tab" if name.localname == "ptab" else "br").text
        element.attrib.clear()
    return root


def _paragraphs(root: etree._Element) -> Iterator[str]:
    for paragraph in root.iter("{*}p"):
        pieces = (
            (piece.text or "") if piece.tag.endswith("}t") else " "
            for piece in paragraph.iter("{*}t", "{*}tab", "{*}br", "{*}noBreakHyphen")
            if isinstance(piece.tag, str) and next(piece.iterancestors("{*}p")) is paragraph
        )
        if text := tidy("".join(pieces)):
            yield text
