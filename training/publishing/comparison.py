"""Compares two versions' answers on the same rows: by a score that weighs each label equally, and by each recall."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.inference.flags import READ_FIRST
from hypersinh.store.manifest import Manifest

from ..data.targets import Targets
from ..scoring.intervals import TAIL, Measures, auc_measures, bootstrap, label_measures, number_measures
from ..scoring.scores import TITLES

CHECK_ALLOWANCE = 0.01
MAX_ALLOWANCE = 0.05  # on few rows, even a large fall in the overall score is within chance
RECALL_ALLOWANCE = 0.05  # on many rows, even a trifling fall is beyond chance
FALSE_ALARMS = 0.05  # how often chance alone may hold a version back, over all its labels
ROUNDING = 1e-6
MEASURES = {**TITLES, "auc": "Mean AUC", "given": "Number of labels given"}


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
        rule = f"at most {self.allowance:.2f} lower" if round(self.allowance, 2) else "no lower"
        return [rows, self.measure, self.old, self.new, rule, "holds" if self.holds else "fails"]

    def fault(self) -> str:
        is_title = self.measure in MEASURES.values() and self.measure != TITLES["r2"]
        measure = self.measure[0].lower() + self.measure[1:] if is_title else self.measure
        return f"lowers {measure} on the {self.title}"


class Trade(NamedTuple):
    """`--recall` buys a label's recall with false alarms, so the versions are judged by how their scores rank rows."""

    asked: Mapping[str, float]
    old_scores: Floats
    new_scores: Floats


def guarded_labels(manifest: Manifest, asked: Collection[str] = ()) -> list[str]:
    """The labels that are read first: those in the manifest's `flags`, and the usual ones, however they are spelt.

    So is one whose recall was asked for, unless it is `asked` for anew: leaving the option out must not lose it.
    """
    usual, recalled = set(map(_letters, READ_FIRST)), set(manifest.training.get("recall", ())) - set(asked)
    return [label for label in manifest.labels if label in {*manifest.flags, *recalled} or _letters(label) in usual]


def compare(
    title: str,
    targets: Targets,
    old: Array,
    new: Array,
    guarded: Collection[str],
    checked: int | None = None,
    trade: Trade | None = None,
) -> list[Comparison]:
    """`old` and `new` are two versions' answers, with a column for each label and the old version's labels first.

    A check set is scored on the first `checked` labels alone, so that gains on new labels cannot make up for losses.
    """
    task, labels, expected = targets.task, targets.labels[:checked], targets.values[:, :checked]
    rows = expected.any(axis=1) | (task in ("multilabel", "regression"))
    if not rows.any():
        return []
    expected, old, new = expected[rows], old[rows, :checked], new[rows, :checked]
    if task == "regression":
        name, versions = "r2", [number_measures(expected, answers) for answers in (old, new)]
    elif trade and (expected != expected[0]).any():
        name, versions = "auc", [auc_measures(expected, scores[rows, :checked]) for scores in trade[1:]]
    else:
        name, versions = "macro_f1", [label_measures(expected, answers) for answers in (old, new)]
    before, after = (float(measures(np.ones(len(expected)))[name]) for measures in versions)
    allowance = CHECK_ALLOWANCE if checked else 0
    if after < before and not checked:
        allowance = _chance(versions[0], versions[1], name, len(expected))
    overall = [Comparison(title, len(expected), MEASURES[name], before, after, allowance)]
    if task == "regression" or not expected.any():
        return overall
    # On few rows, giving the common label every time can score as well as a useful version with some false alarms.
    present, *given = (int(marks.any(axis=0).sum()) for marks in (expected, old, new))
    if task != "multilabel" and present > 1 and given[1] == 1 < given[0] and after < before + MAX_ALLOWANCE:
        overall.append(Comparison(title, len(expected), MEASURES["given"], given[0], given[1]))
    return [
        *overall,
        *_recalls(title, Targets(task, labels, expected), old, new, guarded, trade.asked if trade else {}),
    ]


def _chance(old: Measures, new: Measures, name: str, rows: int) -> float:
    """The fall that chance seldom passes between two equal versions, from resampling the rows."""

    def difference(weights: Array) -> dict[str, float]:
        return {name: new(weights).get(name, 0) - old(weights).get(name, 0)}

    low, high = bootstrap(difference, rows)[name]
    error = (high - low) / 2 / NormalDist().inv_cdf(1 - TAIL)
    return min(NormalDist().inv_cdf(1 - FALSE_ALARMS) * error, MAX_ALLOWANCE)


def _recalls(
    title: str, targets: Targets, old: Array, new: Array, guarded: Collection[str], asked: Mapping[str, float]
) -> Iterator[Comparison]:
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
    # A label that was found more than once, and is now given to no row at all, has been lost.
    allowances[(found_before.sum(axis=0) > 1) & ~new[:, columns].any(axis=0)] = 0
    for column, *recalls, allowance in zip(columns, before.tolist(), after.tolist(), allowances.tolist(), strict=True):
        label = targets.labels[column]
        comparison = Comparison(title, len(present), f"{label} recall", recalls[0], recalls[1])
        if label in guarded:
            yield comparison
        elif label in asked:
            yield replace(comparison, allowance=allowance + max(0, recalls[0] - asked[label]))
        elif not asked or targets.task == "multilabel":  # otherwise this is the price that was asked for
            yield replace(comparison, allowance=allowance, routine=True)


def _letters(label: str) -> str:
    return "".join(filter(str.isalpha, label.casefold()))
