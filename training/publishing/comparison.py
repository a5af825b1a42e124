"""Compares two versions' answers on the same rows: by a score that weighs each label equally, and by each recall."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from hypersinh.arrays import Array
from hypersinh.inference.flags import READ_FIRST
from hypersinh.store.manifest import Manifest

from ..data.targets import Targets
from ..scoring.scores import TITLES, score

CHECK_ALLOWANCE = 0.01
RECALL_ALLOWANCE = 0.05  # on many rows, even a trifling fall is beyond chance
FALSE_ALARMS = 0.05  # how often chance alone may hold a version back, over all its labels
ROUNDING = 1e-6


@dataclass(frozen=True)
class Comparison:
    """One score of an old and a new version, on the same rows."""

    title: str
    rows: int
    measure: str
    old: float
    new: float
    allowance: float = 0
    routine: bool = False
    """The recall of a label that is not read first. It is shown only if it fails."""

    @property
    def holds(self) -> bool:
        return self.within(1)

    def within(self, share: float) -> bool:
        """Whether it loses no more than this share of its allowance. An allowance for chance is never cut."""
        return self.new >= self.old - (1 if self.routine else share) * self.allowance - ROUNDING

    def cells(self) -> list[object]:
        rows = f"{self.title.capitalize()} ({self.rows:,})"
        rule = f"at most {self.allowance:.2f} lower" if self.allowance else "no lower"
        return [rows, self.measure, self.old, self.new, rule, "holds" if self.holds else "fails"]

    def fault(self) -> str:
        return f"lowers {'macro F1' if self.measure == TITLES['macro_f1'] else self.measure} on the {self.title}"


def guarded_labels(manifest: Manifest) -> list[str]:
    """The labels that are read first: those in the manifest's `flags`, and the usual ones, however they are spelt."""
    usual = set(map(_letters, READ_FIRST))
    return [label for label in manifest.labels if label in manifest.flags or _letters(label) in usual]


def compare(
    title: str, targets: Targets, old: Array, new: Array, guarded: Collection[str], checked: int | None = None
) -> list[Comparison]:
    """`old` and `new` are two versions' answers, with a column for each label and the old version's labels first.

    A check set is scored on the first `checked` labels alone, so that gains on new labels cannot make up for losses.
    """
    task, labels, expected = targets.task, targets.labels[:checked], targets.values[:, :checked]
    rows = expected.any(axis=1) | (task in ("multilabel", "regression"))
    if not rows.any():
        return []
    expected, old, new = expected[rows], old[rows, :checked], new[rows, :checked]
    measure = "r2" if task == "regression" else "macro_f1"
    before, after = (score(task, labels, expected, answers).summary[measure] for answers in (old, new))
    overall = Comparison(title, len(expected), TITLES[measure], before, after, CHECK_ALLOWANCE if checked else 0)
    if task == "regression" or not expected.any():
        return [overall]
    return [overall, *_recalls(title, Targets(task, labels, expected), old, new, guarded)]


def _recalls(title: str, targets: Targets, old: Array, new: Array, guarded: Collection[str]) -> Iterator[Comparison]:
    """Chance is judged as in McNemar's test, from the rows that only one of the versions finds."""
    columns = np.flatnonzero(targets.values.any(axis=0))
    present = targets.values[:, columns] > 0
    found_before, found_after = (present & (answers[:, columns] > 0) for answers in (old, new))
    counts = present.sum(axis=0)
    before, after = found_before.sum(axis=0) / counts, found_after.sum(axis=0) / counts
    errors = np.sqrt((found_before != found_after).sum(axis=0)) / counts
    allowances = np.maximum(NormalDist().inv_cdf(1 - FALSE_ALARMS / len(columns)) * errors, RECALL_ALLOWANCE)
    if targets.task != "multilabel" and after.mean() > before.mean():
        # A model that gave one label to nearly every row cannot be bettered without finding less of that label.
        allowances = np.maximum(allowances, before - before.mean())
    for column, *recalls, allowance in zip(columns, before.tolist(), after.tolist(), allowances.tolist(), strict=True):
        label = targets.labels[column]
        routine = label not in guarded
        yield Comparison(title, len(present), f"{label} recall", recalls[0], recalls[1], allowance * routine, routine)


def _letters(label: str) -> str:
    return "".join(filter(str.isalpha, label.casefold()))
