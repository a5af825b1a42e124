"""The records of a JSON or JSON Lines file."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, NamedTuple

from pydantic_core import from_json

from hypersinh.errors import InputError
from hypersinh.readers.content import Aside, Content, Doubt

FENCE = "```"  # comes along with a table that is copied from a chat or a Markdown page


class Record(NamedTuple):
    line: int
    """Its line or, in one JSON document, its place in the list."""
    fields: dict[str, Any]
    problem: str | None = None


def read_json(text: str) -> Content:
    """One JSON document, or one on each line. There, a broken line is set aside."""
    lines = [line for line in io.StringIO(text, newline=None) if not line.startswith(FENCE)]
    with suppress(ValueError):
        return Content("JSON file", data=from_json("".join(lines)))
    first = next((line.strip() for line in lines if line.strip()), "")
    one_a_line = first.startswith("{") and first.endswith("}")
    content = Content("JSON file", data=[])
    for record in json_records(io.StringIO("".join(lines)), one_document=not one_a_line):
        if record.problem and not one_a_line:
            raise InputError(f"{record.problem} Export it again.", "file")
        if record.problem:
            content.set_aside.append(Aside(lines[record.line - 1].strip(), "Not valid JSON", f"Line {record.line}"))
            content.doubts.append(Doubt(f"Line {record.line}", "is not valid JSON, so it was set aside."))
        else:
            content.data.append(record.fields)
    return content


def json_records(lines: IO[str], *, one_document: bool) -> Iterator[Record]:
    """Every record that is not empty. One that cannot be read has a problem and no fields."""
    first = lines.readline()
    if one_document or first.startswith("["):
        return _parse(first + lines.read(), 1, one_document=True)
    texts = enumerate(map(str.strip, chain([first], lines)), 1)
    return chain.from_iterable(_parse(text, line) for line, text in texts if text and not text.startswith(FENCE))


def _parse(text: str, first_line: int, *, one_document: bool = False) -> Iterator[Record]:
    try:
        parsed = from_json(text)
    except ValueError as error:
        cause = re.sub(r"line (\d+)", lambda found: f"line {first_line + int(found[1]) - 1}", str(error))
        hint = " If it has one record a line, name it .jsonl." if one_document and "trailing char" in cause else ""
        yield Record(first_line, {}, f"The file is not valid JSON: {cause}.{hint}")
        return
    for line, fields in enumerate(_record_list(parsed) if one_document else [parsed], first_line):
        if not isinstance(fields, dict):
            yield Record(line, {}, f"Record {line} is not a JSON object.")
        elif fields:
            yield Record(line, fields)


def _record_list(document: Any) -> list[Any]:
    """A list of records, bare or inside an object as in `{"entries": [...]}`, or a single record."""
    if isinstance(document, list):
        return document
    values = document.values() if isinstance(document, dict) else ()
    inner = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    return inner[0] if len(inner) == 1 else [document]
