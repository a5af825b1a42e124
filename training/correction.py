"""Solves for the smallest linear change that teaches a frozen model some rows and leaves its other answers alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from threadpoolctl import threadpool_limits

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import Manifest, Task
from hypersinh.text.pooling import NEUTRAL

from .readout import Correction, Matrix, Readings
from .scoring import decide
from .targets import is_guarded

STIFFNESS = 0.01  # the cost of a change's squared length, beside a loss of 1 for each row
CAUTIONS = (0.3, 1, 3, 10)
MOST_LOSS = 0.004
LEAST_ANCHORS = 30
NEW_LABEL_ANCHOR_WEIGHT = 0.3  # nobody asked whether an anchor has a new label
NEW_LABEL_LOGIT = -5
MOST_GUARD_SHIFT = 0.5  # in logits; a larger fall is the corrections' own doing, and must show in the comparison
MAX_PASSES = 150


@dataclass(frozen=True)
class Lesson:
    """Labelled rows. A model that reads by sentence has several readings for a row, and other models one."""

    readings: Readings
    owners: Integers
    """The row of each reading."""
    expected: Floats
    """A row of targets for each reading."""

    def of_rows(self, chosen: Array) -> "Lesson":
        kept = np.flatnonzero(chosen[self.owners])
        return Lesson(self.readings[kept], self.owners[kept], self.expected[kept])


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


def choose_caution(lesson: Lesson, anchors: Readings | None, manifest: Manifest) -> float:
    """The least caution at which anchors that the correction has not seen keep their answers well enough."""
    if not anchors or len(anchors) < LEAST_ANCHORS or manifest.task == "regression":
        return 1
    kept, unseen = np.split(np.random.default_rng(0).permutation(len(anchors)), [len(anchors) * 2 // 3])
    for caution in CAUTIONS[:-1]:
        if expected_loss(solve(lesson, anchors[kept], manifest, caution), anchors[unseen], manifest) <= MOST_LOSS:
            return caution
    return CAUTIONS[-1]


def expected_loss(correction: Correction, anchors: Readings, manifest: Manifest) -> float:
    """The fall in accuracy, or in F1, if the old scores are the true chances of each label."""
    old, chances = anchors.logits.shape[1], activate(anchors.logits, manifest.task)

    def worth(scores: Floats) -> float:
        given = decide(scores, manifest)[:, :old]
        return float(2 * chances[given].sum() / (given.sum() + chances.sum()))

    unchanged = np.pad(chances, ((0, 0), (0, len(manifest.labels) - old)))
    return worth(unchanged) - worth(activate(correction(anchors).logits, manifest.task))


def solve(lesson: Lesson, anchors: Readings | None, manifest: Manifest, caution: float = 1) -> Correction:
    """`anchors` are inputs whose old scores should stay. `manifest` lists the old labels, then the new.

    `caution` divides the weight of whatever in the lesson can disturb the old labels.
    """
    task, (old, count) = manifest.task, (lesson.readings.logits.shape[1], len(manifest.labels))
    start = _unchanged(task, lesson.readings.features.shape[1], old, count)
    anchors = anchors or lesson.readings[np.arange(0)]
    both = start(Readings.join([lesson.readings, anchors]))
    expected = np.vstack([lesson.expected, np.pad(activate(anchors.logits, task), ((0, 0), (0, count - old)))])
    lesson_weights, anchor_weights = np.full(count, 1 / caution), np.ones((len(anchors), count))
    if task == "multilabel":
        lesson_weights[old:], anchor_weights[:, old:] = 1, NEW_LABEL_ANCHOR_WEIGHT

    columns, correction = _open_labels(lesson, both.logits[: len(lesson.readings)], manifest, old), start
    if not len(columns):
        return start
    # Which sentence carries a row's label is only known once the label has been roughly learnt.
    for _ in range(2 if len(set(lesson.owners)) < len(lesson.owners) else 1):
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


def _open_labels(lesson: Lesson, logits: Floats, manifest: Manifest, old: int) -> Integers:
    """The labels that may change. Where labels are independent, one that is right on every row stays as it is."""
    columns = np.arange(len(manifest.labels))
    if manifest.task != "multilabel":
        return columns
    given = expit(logits) >= np.array([manifest.thresholds[label] for label in manifest.labels])
    starts = np.unique(lesson.owners, return_index=True)[1]
    pooled = np.where(_needs_all(manifest), *(join.reduceat(given, starts) for join in (np.minimum, np.maximum)))
    return columns[(pooled != lesson.expected[starts]).any(axis=0) | (columns >= old)]


def _needs_all(manifest: Manifest) -> Array:
    """A text is neutral only if all its sentences are, while one sentence is enough for any other label."""
    return np.array(manifest.labels) == NEUTRAL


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
    totals = np.zeros((lesson.owners.max() + 1, scores.shape[1]))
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
