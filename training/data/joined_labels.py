"""Several labels in one cell, with something other than | between them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from hypersinh.errors import InputError
from hypersinh.store.manifest import Task

from ..console import note
from .targets import MIN_ROWS, label_key, quoted

SEPARATORS = {";": "a semicolon", "#": "#", "\n": "a line break", ",": "a comma"}
"""Those of Google and Microsoft Forms, doccano, a spreadsheet's cell, and Google Sheets and Qualtrics."""

_DECIMAL = re.compile(r"[+-]?\d*,\d+")
_OTHER_JOINS = re.compile(r"\s+and\s+|[\s/+&]+")


def split_joined(cells: list[str], task: Task | None, known: Sequence[str] = ()) -> list[str]:
    """The cells with | between labels, if they show which mark joins them. `known` are a model's own labels."""
    if task not in (None, "multilabel"):
        return cells
    cells = [cell.rstrip(";") for cell in cells]  # Microsoft Forms ends each option with one
    counts = Counter(part for cell in cells for part in _parts(cell))
    labels, whole = sorted({*counts, *known}), set(map(label_key, known))
    for mark, name in SEPARATORS.items():
        pieces = {label: _pieces(label, mark) for label in labels}
        if _joins(pieces.values(), mark) and not (mark == "," and not task and _are_decimals(labels)):
            apart = _kept_together(pieces) if mark == "," else pieces
            split = {label: "|".join(apart[label]) for label in counts if label_key(label) not in whole}
            if any("|" in label for label in split.values()):
                note(f"Reading {name} in a label as standing between two labels.")
            return ["|".join(split.get(part, part) for part in _parts(cell)) for cell in cells]
    keys = set(map(label_key, labels))
    for label, count in counts.items():
        if count >= MIN_ROWS and label_key(label) not in whole and _may_be_several(label, keys):
            note(f"Reading {quoted(label, 'each label')} as one label. If it is several, put | between them.")
            break
    return cells


def _parts(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split("|"))))


def _pieces(label: str, mark: str) -> list[str]:
    pieces = [piece.strip() for piece in label.split(mark)]
    return [label] if mark == "#" and not all(pieces) else list(filter(None, pieces))


def _joins(labels: Collection[list[str]], mark: str) -> bool:
    """Whether the pieces between these marks behave as labels: they also come alone, or in other places."""
    distinct = {tuple(map(label_key, pieces)) for pieces in labels}
    joined = [pieces for pieces in distinct if len(pieces) > 1]
    if mark in ";\n":  # hardly ever part of a name
        uses = Counter(piece for pieces in distinct for piece in pieces)
        return any(uses[piece] > 1 for pieces in joined for piece in pieces)
    moves = {pieces[0] for pieces in joined} & {piece for pieces in joined for piece in pieces[1:]}
    return bool(moves) or any(all((piece,) in distinct for piece in pieces) for pieces in joined)


def _are_decimals(labels: Sequence[str]) -> bool:
    """`1,2` is a number in much of Europe, and two ticked options in Qualtrics, which lists them in order."""
    with_commas = [label for label in labels if "," in label]
    if not all(map(_DECIMAL.fullmatch, with_commas)):
        return any(map(_DECIMAL.fullmatch, with_commas)) and not any(label.count(",") > 1 for label in labels)
    pairs = [label.split(",") for label in with_commas]
    options = all(first in labels and second in labels and int(first) < int(second) for first, second in pairs)
    if options and any(second != "5" for _, second in pairs):
        raise InputError(
            f"{with_commas[0]} may be a decimal number or two labels. Use --task regression or --task multilabel."
        )
    return True


def _kept_together(labels: dict[str, list[str]]) -> dict[str, list[str]]:
    """Pieces that never come apart are one label, as `Health, fatigue or pain` is."""
    uses = Counter(label_key(piece) for pieces in labels.values() for piece in pieces)
    pairs = Counter(pair for pieces in labels.values() for pair in pairwise(map(label_key, pieces)))

    def rejoined(pieces: list[str]) -> list[str]:
        kept = pieces[:1]
        for piece, (before, key) in zip(pieces[1:], pairwise(map(label_key, pieces)), strict=True):
            if uses[before] == uses[key] == pairs[before, key]:
                kept[-1] += f", {piece}"
            else:
                kept.append(piece)
        return kept

    return {label: rejoined(pieces) for label, pieces in labels.items()}


def _may_be_several(label: str, keys: Collection[str]) -> bool:
    marked, spaced = re.split("[,#]", label), _OTHER_JOINS.split(label)
    if _DECIMAL.fullmatch(label) or len(marked) == len(spaced) == 1:
        return False
    partly_known = len(marked) > 1 and any(label_key(piece) in keys for piece in marked)
    return partly_known or (len(spaced) > 1 and all(label_key(piece) in keys for piece in spaced))
