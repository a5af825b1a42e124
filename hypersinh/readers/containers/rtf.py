"""Rich Text Format, as WordPad, TextEdit and transcription programs save it."""

import re
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from hypersinh.readers.containers.archives import damaged
from hypersinh.readers.content import Aside, Content

_CELL_END = "\ue000"
# The groups that striprtf passes over although they are seen, and the one that it reads although it is deleted.
_GROUPS = {
    "header": "Page header",
    "footer": "Page footer",
    "footnote": "Footnote",
    "annotation": "Comment in the margin",
    "shptxt": "Text in a drawing",
    "deleted": "",
}
_TOKEN = re.compile(
    rf"\\[\\{{}}]|(?P<open>\{{)"
    rf"(?:(?:\\\*|\\[a-z]+-?\d* ?){{0,24}}?\\(?P<name>{'|'.join(_GROUPS)})[lrf]?(?![a-z0]) ?)?|\}}"
)


def read_rtf(rtf: str) -> Content:
    content = Content("RTF document")
    body, groups = _split(re.sub(r"\\cell(?![a-z]) ?", r"{\\uc0\\u57344 }", rtf))
    for name, group in groups:
        if _GROUPS[name] and (text := _text(f"{{{group}}}").replace(_CELL_END, " ").strip()):
            content.set_aside.append(Aside(text, _GROUPS[name], "Beside the text"))
    # A row ends with a cell's end and a line break. Its first cell is taken to be one line long.
    blocks: list[str] = []
    for piece in re.split(f"(?<={_CELL_END})\n", _text(body)):
        first_cell, mark, rest = piece.partition(_CELL_END)
        *paragraphs, first_cell = first_cell.split("\n")
        blocks += [*paragraphs, first_cell + mark + rest]
    for is_table, group_of_blocks in groupby(blocks, lambda block: _CELL_END in block):
        if is_table:
            content.add_table(row.removesuffix(_CELL_END).split(_CELL_END) for row in group_of_blocks)
        else:
            content.add_paragraph("\n".join(group_of_blocks))
    return content


def _text(rtf: str) -> str:
    try:
        text: str = rtf_to_text(rtf, errors="replace")  # type: ignore[no-untyped-call]
    except (LookupError, TypeError, ValueError):
        raise damaged() from None
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # an emoji comes as two halves


def _split(rtf: str) -> tuple[str, list[tuple[str, str]]]:
    """The document without its `_GROUPS`, and the name and inside of each."""
    kept, groups = [], []
    position = depth = 0
    opening: re.Match[str] | None = None
    for token in _TOKEN.finditer(rtf):
        if opening is None and token["name"]:
            opening, depth = token, 1
        elif opening is not None:
            depth += bool(token["open"]) - (token[0] == "}")
            if not depth:
                kept.append(rtf[position : opening.start()])
                groups.append((opening["name"], rtf[opening.end() : token.start()]))
                position, opening = token.end(), None
    return "{}".join([*kept, rtf[position:]]), groups
