"""Labels as annotation tools export them, rewritten with | between several."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hypersinh.errors import InputError

TICKED = {"1", "1.0", "1,0", "true", "yes", "y", "x"}
UNTICKED = {"0", "0.0", "0,0", "false", "no", "n", ""}
MAX_LIST_CHARACTERS = 10_000


def ticked_columns(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str] | None:
    """Each row's labels, if the table has a column for each label that says only yes or no."""
    marks = [[cell.strip().casefold() for cell in row] for row in rows]
    if len(names) < 2 or not {mark for row in marks for mark in row} <= TICKED | UNTICKED:
        return None
    return ["|".join(name for name, mark in zip(names, row, strict=True) if mark in TICKED) for row in marks]


def unpacked(cell: str, place: str) -> str:
    """`["a", "b"]`, `['a', 'b']` and Label Studio's `{"choices": ["a", "b"]}` are all `a|b`."""
    try:
        return _unpacked(cell.strip())
    except ValueError:
        raise InputError(f"{place} has a list or record that cannot be read as labels. Put | between them.") from None


def split_at_hashes(cells: list[str]) -> list[str]:
    """doccano joins labels with #. It is taken as that if some cell's parts also come alone, or in another order."""
    distinct = {tuple(part.strip().casefold() for part in cell.split("#")) for cell in set(cells)}
    joined = [parts for parts in distinct if len(parts) > 1 and all(parts)]
    reordered = len(set(map(frozenset, joined))) < len(joined)
    if not reordered and not any(all((part,) in distinct for part in parts) for parts in joined):
        return cells
    return [cell.replace("#", "|") if all(map(str.strip, cell.split("#"))) else cell for cell in cells]


@lru_cache(maxsize=1_024)
def _unpacked(cell: str) -> str:
    if cell[:1] + cell[-1:] not in ("[]", "{}", "()"):
        return cell
    try:
        value = ast.literal_eval(cell[:MAX_LIST_CHARACTERS])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if '"' in cell or (cell[0] != "(" and "," in cell):
            raise ValueError from None
        return cell  # such as [none]
    if isinstance(value, list) and "' '" in cell:  # NumPy prints no commas, and Python would join the strings
        value = ast.literal_eval(cell.replace("' '", "', '"))
    return "|".join(_names(value)) if isinstance(value, list | tuple | set | dict) else cell


def _names(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        keys = value.keys() & {"choices", "labels", "label"}
        if len(keys) != 1:
            raise ValueError
        yield from _names(value[keys.pop()])
    elif isinstance(value, list | tuple | set):
        for item in value:
            yield from _names(item)
    else:
        yield str(value)
