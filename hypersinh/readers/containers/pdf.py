"""The text layer of a PDF."""

import re
import threading
from collections import Counter
from contextlib import closing

import pypdfium2

from hypersinh.errors import UnsupportedFormatError, check_limit
from hypersinh.readers.containers.archives import damaged
from hypersinh.readers.content import Aside, Content, Doubt, tidy

MAX_PAGES = 2_000
MARGIN = 2  # lines at the top and the bottom of a page that may be its header and footer

_PDFIUM = threading.Lock()  # it is not safe to use from two threads
_PAGE_NUMBER = re.compile(r"\bpage \d+(?: ?(?:of|/) ?\d+)?|^[-–] ?\d+ ?[-–]$|^\d+ of \d+$", re.IGNORECASE)
_CHARACTERS = str.maketrans({"\ufffe": "-", "\x02": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read_pdf(data: bytes, max_characters: int) -> Content:
    pages = _pages(data, max_characters)
    if not any(pages):
        raise UnsupportedFormatError(
            "This PDF is a scan or a photo, with no text in it. Use the document that it was made from, "
            "or have its text recognised (OCR) first.",
            "file",
        )
    content = Content("PDF")
    in_margins = Counter(_form(line) for page in pages for line in {*page[:MARGIN], *page[-MARGIN:]})
    elsewhere = {_form(line) for page in pages for line in page[MARGIN:-MARGIN]}
    for number, page in enumerate(pages, 1):
        place, numbers = f"Page {number}", (str(number), f"{number}/{len(pages)}", f"{number} / {len(pages)}")
        if not page:
            content.doubts.append(Doubt(place, "has no text. If it is a scan or a photo, its words were not read."))
        for position, line in enumerate(page):
            form = _form(line)
            repeats = in_margins[form] >= max(2, len(pages) - 1) and form not in elsewhere and line[-1] not in ".?!:"
            if not MARGIN <= position < len(page) - MARGIN and (repeats or not form or line in numbers):
                content.set_aside.append(Aside(line, "Page header or footer", place))
            else:
                content.add_line(line, place)
    return content


def _form(line: str) -> str:
    return _PAGE_NUMBER.sub("", line)


def _pages(data: bytes, max_characters: int) -> list[list[str]]:
    pages, characters = [], 0
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            check_limit("file", len(document), MAX_PAGES, "pages")
            for page in document:
                with closing(page), closing(page.get_textpage()) as layer:
                    characters += layer.count_chars()
                    check_limit("file", characters, max_characters, "characters or more")
                    text = layer.get_text_range().translate(_CHARACTERS)
                pages.append(list(filter(None, map(tidy, text.splitlines()))))
    except pypdfium2.PdfiumError:
        raise damaged() from None
    return pages
