"""Labels as annotation tools write them in cells, rewritten with | between several."""

import ast
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hypersinh.errors import InputError

TICKED = {"1", "true", "yes", "y", "x", "checked", "selected", "✓", "✔", "☑"}
UNTICKED = {"0", "false", "no", "n", "unchecked", "not selected", "-", "☐", ""}
MARKS = TICKED | UNTICKED
STRAY_SHARE = 0.02  # of the cells; with more numbers than that, the columns hold amounts
LABEL_KEYS = {"choices", "labels", "label", "taxonomy", "rating", "number"}
MAX_LIST_CHARACTERS = 10_000


def ticked_columns(names: Sequence[str], rows: Sequence[Sequence[str]], places: Sequence[str]) -> list[str] | None:
    """Each row's labels, if the table has a column for each label that says only yes or no."""
    if len(names) < 2:
        return None
    marks = [list(map(_mark, row)) for row in rows]
    # Survey tools tick an option by repeating its name or number, and otherwise leave it blank.
    repeats = all("" in column and len(column) <= 2 for column in map(set, zip(*marks, strict=True)))
    strays = [(row, at) for row, cells in enumerate(marks) for at, mark in enumerate(cells) if mark not in MARKS]
    if repeats or not strays:
        return ["|".join(name for name, mark in zip(names, row, strict=True) if mark not in UNTICKED) for row in marks]
    filled, (row, at) = sum(bool(mark) for row in marks for mark in row), strays[0]
    has_words = any(mark in TICKED and mark != "1" for row in marks for mark in row)
    if len(strays) <= (filled / 2 if has_words else max(1, STRAY_SHARE * filled)):
        raise InputError(
            f"{places[row]} has neither yes nor no under {names[at]!r}. Correct it or, if the columns hold amounts, "
            "use --task regression."
        )
    return None


def unpacked(cell: str, place: str) -> str:
    """`["a", "b"]`, `['a', 'b']`, Label Studio's `{"choices": ["a", "b"]}` and spaCy's `{"a": 1, "b": 1}` are `a|b`."""
    try:
        return _unpacked(cell.strip())
    except ValueError:
        raise InputError(f"{place} has a list or record that cannot be read as labels. Put | between them.") from None


@lru_cache(maxsize=1_024)
def _mark(cell: str) -> str:
    """`1`, `1.0` and `1,0` are one mark."""
    try:
        return f"{float(cell.replace(',', '.')):.12g}"
    except ValueError:
        return cell.strip().casefold()


@lru_cache(maxsize=1_024)
def _unpacked(cell: str) -> str:
    if cell[:1] + cell[-1:] not in ("[]", "{}", "()"):
        return cell
    try:
        value = _parsed(cell[:MAX_LIST_CHARACTERS])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if '"' in cell or (cell[0] != "(" and "," in cell):
            raise ValueError from None
        return cell  # such as [none]
    return "|".join(_names(value)) if isinstance(value, list | tuple | set | dict) else cell


def _parsed(cell: str) -> object:
    try:
        return json.loads(cell)
    except ValueError:  # NumPy prints no commas, and Python would join the strings
        return ast.literal_eval(cell.replace("' '", "', '").replace("'\n '", "', '"))


def _names(value: object) -> Iterator[str]:
    match value:
        case {"taxonomy": [*paths]}:
            yield from ("/".join(_names(path)) for path in paths)
        case dict() if len(keys := value.keys() & LABEL_KEYS) == 1:
            yield from _names(value[keys.pop()])
        case dict() if all(mark in (0, 1) for mark in value.values()):
            yield from (str(name) for name, mark in value.items() if mark)
        case dict():
            raise ValueError
        case [int(), int(), str(label)]:  # a span's start, end and label
            yield label
        case list() | tuple() | set():
            for item in value:
                yield from _names(item)
        case _ if value is not None:
            yield str(value)
