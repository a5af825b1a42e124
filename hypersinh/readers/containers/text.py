"""Plain text and Markdown."""

import logging
import re
from itertools import groupby

from hypersinh.readers.content import Content, Grid, Line, Row

_LINE_END = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # in what was saved from a terminal
_FENCE = re.compile(r"```(?:te?xt|csv|tsv|vtt|srt|markdown|md)? *")
_TABLE_RULE = re.compile(r"[|: ]*-[-|: ]*")

# Bytes that are no text are the file's fault, and show as U+FFFD. They are nothing for the service's log.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding: what a byte-order mark says, or UTF-8, or else Windows' own."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def read_text(text: str) -> Content:
    content = Content("text file")
    for number, raw in enumerate(_LINE_END.split(_COLOUR.sub("", text)), 1):
        content.add_line("" if _FENCE.fullmatch(raw) else raw, f"Line {number}")
    for is_table, lines in groupby(content.lines, lambda line: line.text.startswith("|") and line.text.endswith("|")):
        if is_table:
            content.grids.append(_markdown_table(list(lines)))
    return content


def _markdown_table(lines: list[Line]) -> Grid:
    rows = [
        Row(line.number + 1, [cell.strip() for cell in line.text[1:-1].replace("<br>", "\n").split("|")])
        for line in lines
        if not _TABLE_RULE.fullmatch(line.text)
    ]
    return Grid(rows, "Line", range(lines[0].number, lines[-1].number + 1), " | ")
