"""Solves for the smallest linear change that teaches a frozen model some rows and leaves its other answers alone."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from threadpoolctl import threadpool_limits

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import Manifest, Task
from hypersinh.text.pooling import NEUTRAL, pool_scores

from ..data.targets import Targets, is_guarded
from ..scoring.scores import decide
from .readout import Correction, Matrix, Readings

STIFFNESS = 0.01  # the cost of a change's squared length, beside a loss of 1 for each row
NEW_LABEL_ANCHOR_WEIGHT = 0.15  # nobody asked whether an anchor has a new label
NEW_LABEL_LOGIT = -5
MOST_GUARD_SHIFT = 0.5  # in logits; a larger fall is the corrections' own doing, and must show in the comparison
MAX_PASSES = 150


@dataclass(frozen=True)
class Lesson:
    """Labelled rows. A model that reads by sentence has several readings for a row, and other models one."""

    readings: Readings
    owners: Integers
    """The row of each reading."""
    targets: Targets

    @property
    def expected(self) -> Floats:
        """A row of targets for each reading."""
        return self.targets.values[self.owners]

    def of_rows(self, chosen: Array) -> "Lesson":
        kept = np.flatnonzero(chosen[self.owners])
        owners = np.cumsum(chosen)[self.owners[kept]] - 1
        return Lesson(self.readings[kept], owners, replace(self.targets, values=self.targets.values[chosen]))

    def answers(self, manifest: Manifest, correction: Correction | None = None) -> Array:
        """For each row, as the service would give them, with a column for every label of the targets."""
        scores = activate((correction(self.readings) if correction else self.readings).logits, manifest.task)
        if manifest.unit == "sentence":
            rows, multilabel = np.split(scores, np.flatnonzero(np.diff(self.owners)) + 1), manifest.task == "multilabel"
            scores = np.array([pool_scores(row, manifest.labels, multilabel=multilabel) for row in rows])
        return np.pad(decide(scores, manifest), ((0, 0), (0, len(self.targets.labels) - scores.shape[1])))


class Problem(NamedTuple):
    features: Matrix
    logits: Floats
    expected: Floats
    weights: Floats


def activate(logits: Floats, task: Task) -> Floats:
    """A score for each label."""
    if task == "regression":
        return logits
    scores: Floats = expit(logits) if task == "multilabel" else np.exp(log_softmax(logits, axis=1))
    return scores


def solve(lesson: Lesson, anchors: Readings | None, manifest: Manifest, caution: float = 1) -> Correction:
    """`anchors` are inputs whose old scores should stay. `manifest` lists the old labels, then the new.

    `caution` divides the weight of whatever in the lesson can disturb the old labels.
    """
    task, (old, count) = manifest.task, (lesson.readings.logits.shape[1], len(manifest.labels))
    start = _unchanged(task, lesson.readings.features.shape[1], old, count)
    anchors = anchors or lesson.readings[np.arange(0)]
    both = start(Readings.join([lesson.readings, anchors]))
    expected = np.vstack([lesson.expected, np.pad(activate(anchors.logits, task), ((0, 0), (0, count - old)))])
    lesson_weights, anchor_weights = np.full(lesson.expected.shape, 1 / caution), np.ones((len(anchors), count))
    if task == "multilabel":  # a label that a row lacks may only have been overlooked, so it gives way first
        lesson_weights[lesson.expected == 1] **= 0.5
        lesson_weights[:, old:], anchor_weights[:, old:] = 1, NEW_LABEL_ANCHOR_WEIGHT

    columns, correction = _open_labels(lesson, start, manifest), start
    if not len(columns):
        return start
    # Which sentence carries a row's label is only known once the label has been roughly learnt.
    for _ in range(2 if len(lesson.targets.values) < len(lesson.readings) else 1):
        weights = np.vstack([lesson_weights * _shares(lesson, correction, manifest), anchor_weights])
        parts = (part[:, columns].astype(np.float32) for part in (both.logits, expected, weights))
        change, shift = _minimise(Problem(both.features, *parts), task, _usable_features(lesson.readings.features))
        correction = Correction(start.carry, start.weights.copy(), start.bias.copy())
        correction.weights[:, columns] += change
        correction.bias[columns] += shift
    if task == "multilabel":
        _guard(correction, anchors, manifest)
    return correction


def _guard(correction: Correction, anchors: Readings, manifest: Manifest) -> None:
    """Put back any slight fall in self-harm scores that learning other things has caused."""
    for column, label in enumerate(manifest.labels[: anchors.logits.shape[1]]):
        if is_guarded(label):
            near = anchors[np.flatnonzero(expit(anchors.logits[:, column]) >= manifest.thresholds[label] / 2)]
            fall = (near.logits[:, column] - correction(near).logits[:, column]).max(initial=0)
            correction.bias[column] += min(fall, MOST_GUARD_SHIFT)


def _unchanged(task: Task, features: int, old: int, count: int) -> Correction:
    """Old labels keep their logits, and new ones start out unlikely."""
    carry, bias = np.eye(old, count, dtype=np.float32), np.zeros(count, np.float32)
    carry[:, old:], bias[old:] = (0, NEW_LABEL_LOGIT) if task == "multilabel" else (1 / old, 0)
    return Correction(carry, np.zeros((features, count), np.float32), bias)


def _open_labels(lesson: Lesson, start: Correction, manifest: Manifest) -> Integers:
    """The labels that may change. Where labels are independent, one that is right on every row stays as it is."""
    if manifest.task != "multilabel":
        return np.arange(len(manifest.labels))
    return np.flatnonzero((lesson.answers(manifest, start) != lesson.targets.values).any(axis=0))


def _needs_all(manifest: Manifest) -> Array:
    """A text is neutral only if all its sentences are, while one sentence is enough for any other label."""
    return np.isin(manifest.labels, NEUTRAL)


def _shares(lesson: Lesson, correction: Correction, manifest: Manifest) -> Floats:
    """How much each reading answers for each of its row's targets: most, the sentence that already comes closest."""
    scores = activate(correction(lesson.readings).logits, manifest.task)
    if manifest.task == "regression":
        closeness, shared = np.ones_like(scores), True
    elif manifest.task == "multilabel":
        closeness, shared = 1 - np.abs(scores - lesson.expected), (lesson.expected == 1) != _needs_all(manifest)
    else:  # a text's scores are a mean, so most of its sentences have to agree
        closeness, shared = np.ones_like(scores) * (0.5 + (scores * lesson.expected).sum(axis=1, keepdims=True)), True
    closeness = closeness.astype(np.float64) + 1e-6
    totals = np.zeros(lesson.targets.values.shape)
    np.add.at(totals, lesson.owners, closeness)
    return np.where(shared, closeness / totals[lesson.owners], 1)


def _usable_features(features: Matrix) -> Integers:
    """Only the words that the rows use can be learnt from them."""
    return np.unique(features.indices) if sparse.issparse(features) else np.arange(features.shape[1])


def _minimise(problem: Problem, task: Task, usable: Integers) -> tuple[Floats, Floats]:
    """Weights and biases. The problem is convex, so there is no rate or stopping point to choose."""
    features, centre, scale = problem.features[:, usable], np.zeros(len(usable), np.float32), np.float32(1)
    if not sparse.issparse(features):  # bags already have unit length
        centre = features.mean(axis=0)
        scale = np.sqrt(features.var(axis=0).sum()) or scale
        features = (features - centre) / scale
    shape = len(usable) + 1, problem.logits.shape[1]

    def cost(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(shape).astype(np.float32)
        losses, slopes = _loss(problem.logits + features @ change[:-1] + change[-1], problem.expected, task)
        slopes *= problem.weights
        gradient = np.vstack([features.T @ slopes, slopes.sum(axis=0)]).ravel() + STIFFNESS * flat
        return float((losses * problem.weights).sum(dtype=np.float64) + STIFFNESS * (flat @ flat) / 2), gradient

    options = {"maxiter": MAX_PASSES, "ftol": 1e-6}
    with threadpool_limits(1):  # threads only wait for each other on products this small
        change = minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(shape)
    weights = np.zeros((problem.features.shape[1], shape[1]), np.float32)
    weights[usable] = change[:-1] / scale
    return weights, change[-1] - centre @ weights[usable]


def _loss(logits: Floats, expected: Floats, task: Task) -> tuple[Floats, Floats]:
    """The task's usual loss for each target, and its slope."""
    if task == "regression":
        return (logits - expected) ** 2 / 2, logits - expected
    if task == "multilabel":
        return np.logaddexp(0, logits) - expected * logits, expit(logits) - expected
    logs = log_softmax(logits, axis=1)
    return -expected * logs, np.exp(logs) - expected
