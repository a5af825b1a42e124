"""From labels as people write them to a task, its labels and a matrix of targets."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.errors import InputError
from hypersinh.store.manifest import Task

from ..console import say
from .examples import Examples

MIN_ROWS = 5
MAX_LABELS = 2_000

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_WHOLE = re.compile(r"([+-]?\d+)(?:[.,]0{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_SENTENCE = re.compile(
    r"""(?i:\b(?:i|i['’]?m|me|my|we|he|she)\b)
    | [?!] | \s.*\.$
    | (?:\S+\s+){3}  # four words
    | ^(?=.*\b[a-z])(?:\S+\s+){2}  # three, unless each has a capital""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Targets:
    task: Task
    labels: list[str]
    values: Floats
    """A row per example and a column per label: 0 or 1, or the number to predict."""

    def describe(self) -> str:
        noun = "target" if self.task == "regression" else "label"
        return f"{self.task}, with {len(self.labels)} {noun}{'s' * (len(self.labels) > 1)} ({listed(self.labels)})"


def listed(labels: Sequence[str], most: int = 12) -> str:
    mark = "; " if any("," in label for label in labels[:most]) else ", "
    return mark.join(label[:40] for label in labels[:most]) + (
        f" and {len(labels) - most} more" if len(labels) > most else ""
    )


def quoted(label: str, otherwise: str) -> str:
    """In a ragged row or a swapped column, a client's words stand where a label should, and must not be shown."""
    return otherwise if _SENTENCE.search(label[:200]) else repr(label[:40])


def label_key(label: str) -> str:
    """What the spellings of one label have in common: `Work` and `work. `, or `1` and `1.0`."""
    key = _tidy(label).casefold()
    return key.removesuffix(".") or key


def merge_labels(first: list[str], second: list[str]) -> list[str]:
    """The first labels, then those of the second that are not spellings of them."""
    known = set(map(label_key, first))
    return first + [label for label in second if label_key(label) not in known]


def found_labels(examples: Examples[Any], known: Sequence[str] = ()) -> list[str]:
    """Each label in its commonest spelling, numbers first."""
    spellings: dict[str, str] = {}
    counts = Counter(label for written in examples.labels for label in _parts(written))
    for label in sorted(counts, key=lambda label: (counts[label], label), reverse=True):
        spellings.setdefault(label_key(label), label)
    if len(spellings) > MAX_LABELS:
        raise InputError(
            f"There are {len(spellings):,} labels; the limit is {MAX_LABELS:,}. For numbers, use --task regression."
        )
    _refuse_other_separators([*spellings.values(), *known])
    return sorted(
        spellings.values(), key=lambda label: (int(label) if _WHOLE.fullmatch(label) else math.inf, label.casefold())
    )


def infer_targets(examples: Examples[Any], task: Task | None = None, label_column: str = "label") -> Targets:
    rows = [_parts(label) for label in examples.labels]
    task = task or _infer_task(rows, label_column.split(","))
    if task == "regression":
        names = [name.strip() for name in label_column.split(",")]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        labels = names if len(names) >= width else [f"{names[0]}_{index + 1}" for index in range(width)]
        labels = labels if any(len(row) > 1 for row in rows) else [label_column.strip()]
        return _refuse_total(encode_targets(examples, task, labels), examples.places)

    labels = found_labels(examples)
    if task == "binary" and len(labels) != 2:
        raise InputError(f"A binary task needs 2 labels; there are {len(labels)}.")
    if len(labels) < (1 if task == "multilabel" else 2):
        raise InputError(f"Training needs at least 2 different labels; there {'is 1' if labels else 'are none'}.")
    return encode_targets(examples, task, labels)


def encode_targets(examples: Examples[Any], task: Task, labels: list[str]) -> Targets:
    """Targets for labels that are already settled."""
    columns = {label_key(label): column for column, label in enumerate(labels)}
    values = np.zeros((len(examples), len(labels)), np.float64 if task == "regression" else np.float32)
    for row, label, place in zip(values, examples.labels, examples.places, strict=True):
        parts = _parts(label)
        if task == "regression":
            row[:] = _numbers(parts, len(labels), place)
            continue
        if not parts and task != "multilabel":
            raise InputError(f"{place} has no label. Label or remove it, or use --task multilabel if none applies.")
        for part in parts:
            if label_key(part) not in columns:
                has = f"the label {shown}, which" if (shown := quoted(part, "")) else "a label that"
                raise InputError(f"{place} has {has} is not among the model's: {listed(labels, 30)}.")
            row[columns[label_key(part)]] = 1
        if task != "multilabel" and row.sum() > 1:
            raise InputError(f"{place} has several labels, but the task is {task}.")
    return Targets(task, labels, values)


def check_counts(labels: Sequence[str], values: Floats, places: Sequence[str] = ()) -> None:
    """`places` are the rows', for labels that may be a client's words."""
    rare = [
        f"Label {_named(label, column, places)} has {column.sum():.0f} row{'s' * bool(column.sum() != 1)}"
        for label, column in zip(labels, values.T, strict=True)
        if column.sum() < MIN_ROWS
    ]
    if rare:
        more = f" (and {len(rare) - 5} more labels are short)" if len(rare) > 5 else ""
        hint = " If these are amounts, use --task regression." if all(map(_NUMBER.fullmatch, labels)) else ""
        if not hint and len(rare) > max(MIN_ROWS, len(values) / 2):
            hint = " Are the columns swapped?"
        remedy = "Add rows or merge it. --drop-rare leaves such labels out."
        raise InputError(f"{'. '.join(rare[:5])}{more}; {MIN_ROWS} are needed. {remedy}{hint}")


def rare_labels(labels: Sequence[str], values: Floats, places: Sequence[str]) -> list[str]:
    """The labels that `--drop-rare` leaves out, which are announced."""
    rare = {label: column for label, column in zip(labels, values.T, strict=True) if column.sum() < MIN_ROWS}
    if rare:
        names = [_named(label, column, places) for label, column in rare.items()]
        more = f", and {len(rare) - 12} more" if len(rare) > 12 else ""
        say(f"Leaving out the labels with fewer than {MIN_ROWS} rows: {', '.join(names[:12])}{more}.")
    return list(rare)


def doubts(examples: Examples[Any], targets: Targets) -> Iterator[str]:
    """What may be right, but is often a sign that the table means something else."""
    if targets.task == "multilabel" and (blank := int((~targets.values.any(axis=1)).sum())):
        yield (
            f"Rows with no label: {blank:,} of {len(examples):,}. They teach that none applies, so remove any that "
            "nobody has labelled yet."
        )
    if targets.task != "regression" and isinstance(examples.inputs[0], str | Path):
        readings = defaultdict(set)
        for value, row in zip(examples.inputs, targets.values, strict=True):
            readings[value].add(row.nonzero()[0].tobytes())
        if disputed := sum(len(found) > 1 for found in readings.values()):
            yield (
                f"Inputs that come again with other labels: {disputed:,} of {len(readings):,}. Each row is learnt as "
                "it stands. If all the labels apply, put them on one row with | between."
            )


def without_labels(examples: Examples[Any], dropped: Sequence[str], task: Task) -> tuple[Examples[Any], list[int]]:
    """The examples that remain, and their row numbers. In a multilabel task a row may have no label, so all remain."""
    keys = set(map(label_key, dropped))
    labels = ["|".join(part for part in _parts(label) if label_key(part) not in keys) for label in examples.labels]
    rows = [row for row, label in enumerate(labels) if label or task == "multilabel"]
    return replace(examples, labels=labels).take(rows), rows


def _named(label: str, column: Floats, places: Sequence[str]) -> str:
    if not len(places):
        return repr(label[:40])
    return quoted(label, f"(in {places[int(column.argmax())]})" if column.any() else "(in the held-out rows)")


def _refuse_other_separators(labels: list[str]) -> None:
    """Beside `work` and `sleep`, the label `work, sleep` is most likely both, and would silently become a third."""
    keys = set(map(label_key, labels))
    for label in labels:
        if len(parts := re.split("[,;#]", label)) > 1 and all(label_key(part) in keys for part in parts):
            raise InputError(
                f"The label {label[:40]!r} looks like several labels. Put | between them or, for one label, rename it."
            )


def _refuse_total(targets: Targets, places: list[str]) -> Targets:
    """A spreadsheet's sum would be a wild outlier."""
    *rows, last = targets.values
    if len(rows) > 3 and np.allclose(np.sum(rows, axis=0), last) and (np.abs(last) > np.max(rows, axis=0)).all():
        raise InputError(f"{places[-1]} holds the total of the rows above it. Remove it.")
    return targets


def _infer_task(rows: list[list[str]], columns: list[str]) -> Task:
    distinct = {label for row in rows for label in row}
    several_columns = len(columns) > 1
    ticked = several_columns and {label_key(label.replace("_", " ")) for label in distinct} <= {
        label_key(name.replace("_", " ")) for name in columns
    }
    fractional = any(_NUMBER.fullmatch(label) and not _WHOLE.fullmatch(label) for label in distinct)
    # Mostly numbers is enough, so that a stray "n/a" is reported and does not turn amounts into classes.
    numbers = sum(bool(_NUMBER.fullmatch(label)) for label in distinct) > len(distinct) / 2
    if numbers and (fractional or (several_columns and not ticked and any(len(row) > 1 for row in rows))):
        return "regression"
    if any(len(set(map(label_key, row))) > 1 for row in rows) or (ticked and not all(rows)):
        return "multilabel"
    return "binary" if len(set(map(label_key, distinct))) == 2 else "multiclass"


@lru_cache(maxsize=2 * MAX_LABELS)
def _tidy(label: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFKC", label).replace("\u200b", "").replace("−", "-").split())
    return whole[1].lstrip("+") if (whole := _WHOLE.fullmatch(tidy)) else tidy


def _parts(label: str) -> list[str]:
    return [part for part in map(_tidy, label.split("|")) if part]


def _numbers(parts: list[str], width: int, place: str) -> list[float]:
    if len(parts) != width:
        raise InputError(f"{place} has {len(parts)} target values; each row needs {width}.")
    for part in parts:
        if _THOUSANDS.fullmatch(part):
            raise InputError(f"{place}: the comma in {part} may mark thousands or decimals. Remove it, or use a point.")
        if not _NUMBER.fullmatch(part) or not math.isfinite(float(part.replace(",", "."))):
            raise InputError(f"{place}: regression needs a plain number, not {quoted(part, 'words')}.")
    return [float(part.replace(",", ".")) for part in parts]
