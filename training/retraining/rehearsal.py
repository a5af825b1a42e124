"""Tries corrections out: on check sets, to choose how bold to be, and on held-out rows, to score the result."""

import numpy as np

from hypersinh.arrays import Array, Integers
from hypersinh.store.manifest import Manifest

from ..console import track
from ..publishing.comparison import Contest
from .correction import Lesson, solve
from .readout import Correction, Readings

CAUTIONS: tuple[float, ...] = (1, 2, 4, 8, 16)
NEW_CLASS_CAUTION = 0.25  # a new class has to win against old ones, which every anchor holds up
UNCHECKED_CAUTION = 2
SPARE_SHARE = 0.5  # of the allowance, since a choice made on a check set flatters its score there
LEAST_LEARNT = 0.75


def choose_correction(
    lesson: Lesson, anchors: Readings | None, checks: list[Lesson], old: Manifest, new: Manifest
) -> tuple[float, Correction]:
    """The boldest correction that the check sets bear with room to spare, or else bear at all.

    One that no longer learns the rows is never chosen, so corrections that do harm fail the check in the open.
    """
    if not checks:
        return UNCHECKED_CAUTION, solve(lesson, anchors, new, UNCHECKED_CAUTION)
    tried: list[tuple[bool, float, Correction]] = []
    new_class = new.task == "multiclass" and new.labels != old.labels
    for caution in track((NEW_CLASS_CAUTION, *CAUTIONS) if new_class else CAUTIONS, "Correcting"):
        correction = solve(lesson, anchors, new, caution)
        if tried and _learnt_share(lesson, correction, old, new) < LEAST_LEARNT:
            break
        contests = (Contest(check.targets, check.answers(old), check.answers(new, correction)) for check in checks)
        comparisons = [found for contest in contests for found in contest.on_check("", len(old.labels))]
        if all(comparison.within(SPARE_SHARE) for comparison in comparisons):
            return caution, correction
        tried.append((all(comparison.holds for comparison in comparisons), caution, correction))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _learnt_share(lesson: Lesson, correction: Correction, old: Manifest, new: Manifest) -> float:
    """Of the labels that the parent missed, the share now given. For regression, of its error, the share now gone."""
    expected, versions = lesson.targets.values, (lesson.answers(old), lesson.answers(new, correction))
    before, after = (np.abs(expected - answers)[(expected != 0) | (new.task == "regression")] for answers in versions)
    return float(1 - after.sum() / before.sum()) if before.any() else 1


def cross_validate(
    lesson: Lesson, folds: Integers, anchors: Readings | None, manifest: Manifest, caution: float
) -> Array:
    """Each row's answers from a correction that never saw it."""
    answers = np.zeros_like(lesson.targets.values)
    for fold in track(np.unique(folds), "Cross-validating"):
        correction = solve(lesson.of_rows(folds != fold), anchors, manifest, caution)
        answers[folds == fold] = lesson.of_rows(folds == fold).answers(manifest, correction)
    return answers
