"""The records of Label Studio, Argilla and Prodigy, as plain rows of a text and its labels."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from hypersinh.errors import InputError
from hypersinh.readers.content import Row
from hypersinh.readers.tables import Table

from ..console import note
from .label_cells import LABEL_KEYS

ANNOTATION = "annotation_id"
"""Label Studio's column, which is blank where nobody has labelled a row. Other tools' records are given it too."""
RESPONSES = ".responses"
PRODIGY_ANSWERS = {"accept", "reject", "ignore"}

Fields = dict[str, Any]


def flat_records(fields: Fields) -> Iterator[Fields]:
    """A record for each person's answers, with a column for each question."""
    own, answers = _label_studio(fields) or _argilla(fields) or (fields, None)
    if answers is None:
        yield {name: _cell(value) for name, value in own.items()}
        return
    for answer in answers or [{}]:
        yield {name: _cell(value) for name, value in (own | answer).items()} | {ANNOTATION: "1" if answers else ""}


def answered_rows(table: Table, label_positions: list[int]) -> tuple[list[Row], list[int]]:
    """The rows that someone has labelled, and the columns that hold their labels."""
    rows = kept = list(table.rows)
    annotation, answer = table.position(ANNOTATION), table.position("answer")
    if annotation is not None:
        kept = [row for row in rows if row.cells[annotation].strip()] or rows
    if answer is not None and rows and {row.cells[answer] for row in rows} <= PRODIGY_ANSWERS:
        kept = [row for row in kept if row.cells[answer] != "ignore"]
        if (chosen := table.position("accept")) is not None and label_positions != [answer]:
            kept = [row for row in kept if row.cells[answer] == "accept"]
            label_positions = [chosen] if label_positions == [table.position("label")] else label_positions
        elif label_positions == [table.position("label")]:
            _negate_rejected(kept, label_positions[0], answer)
    if len(kept) < len(rows):
        note(f"Leaving out {len(rows) - len(kept):,} of {len(rows):,} rows, which were skipped or never labelled.")
    return kept, label_positions


def _negate_rejected(rows: list[Row], label: int, answer: int) -> None:
    """Prodigy's `label` is the question that was asked, and `reject` says that it does not apply."""
    rejected = [row for row in rows if row.cells[answer] == "reject"]
    if rejected and len({row.cells[label] for row in rows}) > 1:
        raise InputError(
            f"Line {rejected[0].line} rejects a label, and so does not say which of the others apply. "
            "Train on one label's answers at a time, or keep only the accepted rows."
        )
    for row in rejected:
        row.cells[label] = f"not {row.cells[label]}"


def _label_studio(fields: Fields) -> tuple[Fields, list[Fields]] | None:
    match fields:
        case {"data": dict(data), "annotations": list(annotations)}:
            done = [entry for entry in annotations if isinstance(entry, dict) and not entry.get("was_cancelled")]
            return data, [_results(entry.get("result")) for entry in done]
    return None


def _results(results: object) -> Fields:
    answers: Fields = {}
    for result in _list(results):
        match result:
            case {"from_name": str(question), "value": dict(value)} if keys := value.keys() & LABEL_KEYS:
                answers.setdefault(question, []).append({key: value[key] for key in keys})
    return answers


def _argilla(fields: Fields) -> tuple[Fields, list[Fields]] | None:
    """Nested, or flattened to keys such as `topic.responses`, beside the suggestions that no person made."""
    match fields:
        case {"fields": dict(own), "responses": dict(nested)}:
            asked = {question: list(map(_response, _list(given))) for question, given in nested.items()}
        case _ if questions := [name.removesuffix(RESPONSES) for name in fields if name.endswith(RESPONSES)]:
            own = {name: value for name, value in fields.items() if "." not in name}
            asked = {question: _submitted(fields, question + RESPONSES) for question in questions}
        case _:
            return None
    answers = [dict(zip(asked, values, strict=True)) for values in zip_longest(*asked.values())]
    return own, [answer for answer in answers if any(value is not None for value in answer.values())]


def _submitted(fields: Fields, name: str) -> list[object]:
    values, statuses = _list(fields[name]), _list(fields.get(f"{name}.status"))
    return [_response({"value": value, "status": status}) for value, status in zip_longest(values, statuses)]


def _response(response: object) -> object:
    if not isinstance(response, dict):
        return response
    return None if response.get("status") in ("discarded", "draft") else response.get("value")


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _cell(value: object) -> object:
    """A list of records stays one value, for `unpacked` to read."""
    nested = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    return json.dumps(value) if nested else value
