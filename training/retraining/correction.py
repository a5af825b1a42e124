"""Solves for the smallest linear change that teaches a frozen model some rows and leaves its other answers alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from threadpoolctl import threadpool_limits

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import Manifest, Task
from hypersinh.text.pooling import NEUTRAL, pool_scores

from ..console import track
from ..data.targets import Targets
from ..publishing.comparison import compare, guarded_labels
from ..scoring.scores import decide
from .readout import Correction, Matrix, Outputs

L2_PENALTY = 0.01  # on the change's weights; each row's loss has a weight of 1
NEW_LABEL_ANCHOR_WEIGHT = 0.15  # low, since an anchor may have a new label without our knowing
NEW_LABEL_LOGIT = -5
MAX_GUARDED_SHIFT = 0.5  # in logits; a larger fall is caused by the rows, and must show in the comparison
MAX_PASSES = 150
DAMPINGS: tuple[float, ...] = (1, 2, 4, 8, 16)
NEW_CLASS_DAMPING = 0.25  # a new class must outscore old ones, whose scores the anchors preserve
UNCHECKED_DAMPING = 2
SPARE_SHARE = 0.5  # of the allowance, since a choice made on a check set flatters its score there
MIN_LEARNT = 0.75


@dataclass(frozen=True)
class LabelledOutputs:
    """The parent's outputs for labelled rows. A model that reads by sentence has several outputs for a row."""

    outputs: Outputs
    owners: Integers
    """The row of each output."""
    targets: Targets
    serve: Callable[[Manifest, Correction | None], Floats] | None = None
    """Scores a sentence model's rows as the service would, with its terms and stages."""

    @property
    def expected(self) -> Floats:
        """A row of targets for each output."""
        return self.targets.values[self.owners]

    def of_rows(self, chosen: Array) -> "LabelledOutputs":
        """To learn from: they are scored by the network alone."""
        kept = np.flatnonzero(chosen[self.owners])
        owners = np.cumsum(chosen)[self.owners[kept]] - 1
        return LabelledOutputs(self.outputs[kept], owners, replace(self.targets, values=self.targets.values[chosen]))

    def answers(self, manifest: Manifest, correction: Correction | None = None) -> Array:
        """For each row, with a column for every label of the targets."""
        known = self.scores(manifest, correction)[:, : len(manifest.labels)]
        return np.pad(decide(known, manifest), ((0, 0), (0, len(self.targets.labels) - known.shape[1])))

    def scores(self, manifest: Manifest, correction: Correction | None = None) -> Floats:
        """A label that the manifest lacks scores 0."""
        scores = self.serve(manifest, correction) if self.serve else self._pooled(manifest, correction)
        return np.pad(scores, ((0, 0), (0, len(self.targets.labels) - scores.shape[1])))

    def _pooled(self, manifest: Manifest, correction: Correction | None) -> Floats:
        scores = to_scores((correction(self.outputs) if correction else self.outputs).logits, manifest.task)
        if manifest.unit == "whole":
            return scores
        rows, multilabel = np.split(scores, np.flatnonzero(np.diff(self.owners)) + 1), manifest.task == "multilabel"
        return np.array([pool_scores(row, manifest.labels, multilabel=multilabel) for row in rows])


def to_scores(logits: Floats, task: Task) -> Floats:
    """A score for each label."""
    if task == "regression":
        return logits
    scores: Floats = expit(logits) if task == "multilabel" else np.exp(log_softmax(logits, axis=1))
    return scores


def choose_correction(
    labelled: LabelledOutputs, anchors: Outputs | None, checks: list[LabelledOutputs], old: Manifest, new: Manifest
) -> tuple[float, Correction]:
    """The least damped correction that passes the check sets with room to spare, or else passes at all.

    One that no longer learns the rows is never chosen, so that harmful rows fail the check and are reported.
    """
    if not checks:
        return UNCHECKED_DAMPING, solve(labelled, anchors, new, UNCHECKED_DAMPING)
    old_answers = [check.answers(old) for check in checks]
    tried: list[tuple[bool, float, Correction]] = []
    new_class = new.task == "multiclass" and new.labels != old.labels
    for damping in track((NEW_CLASS_DAMPING, *DAMPINGS) if new_class else DAMPINGS, "Correcting"):
        correction = solve(labelled, anchors, new, damping)
        if tried and _learnt_share(labelled, correction, old, new) < MIN_LEARNT:
            break
        comparisons = [
            comparison
            for check, before in zip(checks, old_answers, strict=True)
            for comparison in compare(
                "", check.targets, before, check.answers(new, correction), guarded_labels(old), len(old.labels)
            )
        ]
        if all(comparison.within(SPARE_SHARE) for comparison in comparisons):
            return damping, correction
        tried.append((all(comparison.holds for comparison in comparisons), damping, correction))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def cross_validate(
    labelled: LabelledOutputs, folds: Integers, anchors: Outputs | None, manifest: Manifest, damping: float
) -> Array:
    """Each row's scores from a correction that never saw it."""
    scores = np.zeros_like(labelled.targets.values)
    for fold in track(np.unique(folds), "Cross-validating"):
        correction = solve(labelled.of_rows(folds != fold), anchors, manifest, damping)
        scores[folds == fold] = labelled.scores(manifest, correction)[folds == fold]
    return scores


def solve(labelled: LabelledOutputs, anchors: Outputs | None, manifest: Manifest, damping: float = 1) -> Correction:
    """`anchors` are inputs whose old scores should stay. `manifest` lists the old labels, then the new.

    `damping` divides the weight of each target in `labelled` that could move an old label.
    """
    task, (old, count) = manifest.task, (labelled.outputs.logits.shape[1], len(manifest.labels))
    start = _unchanged(task, labelled.outputs.features.shape[1], old, count)
    anchors = anchors or labelled.outputs[np.arange(0)]
    both = start(Outputs.join([labelled.outputs, anchors]))
    expected = np.vstack([labelled.expected, np.pad(to_scores(anchors.logits, task), ((0, 0), (0, count - old)))])
    row_weights, anchor_weights = np.full(labelled.expected.shape, 1 / damping), np.ones((len(anchors), count))
    if task == "multilabel":  # a label that a row lacks may only have been overlooked, so its absence weighs less
        row_weights[labelled.expected == 1] **= 0.5
        row_weights[:, old:], anchor_weights[:, old:] = 1, NEW_LABEL_ANCHOR_WEIGHT

    columns, correction = _changeable_labels(labelled, start, manifest), start
    if not len(columns):
        return start
    # Only the words that the rows use can be learnt from them.
    features = labelled.outputs.features
    usable = np.unique(features.indices) if sparse.issparse(features) else np.arange(features.shape[1])
    # Which sentence carries a row's label is only known once the label has been roughly learnt.
    for _ in range(2 if len(labelled.targets.values) < len(labelled.outputs) else 1):
        weights = np.vstack([row_weights * _shares(labelled, correction, manifest), anchor_weights])
        logits, targets, weights = (part[:, columns].astype(np.float32) for part in (both.logits, expected, weights))
        change, shift = _minimise(both.features, logits, targets, weights, task, usable)
        correction = Correction(start.carry, start.weights.copy(), start.bias.copy())
        correction.weights[:, columns] += change
        correction.bias[columns] += shift
    if task == "multilabel":
        _restore_guarded(correction, anchors, manifest)
    return correction


def _restore_guarded(correction: Correction, anchors: Outputs, manifest: Manifest) -> None:
    """Raise the bias of each label that is read first, to undo any slight fall in its scores."""
    guarded = guarded_labels(manifest)
    for column, label in enumerate(manifest.labels[: anchors.logits.shape[1]]):
        if label in guarded:
            near = anchors[np.flatnonzero(expit(anchors.logits[:, column]) >= manifest.thresholds[label] / 2)]
            fall = (near.logits[:, column] - correction(near).logits[:, column]).max(initial=0)
            correction.bias[column] += min(fall, MAX_GUARDED_SHIFT)


def _unchanged(task: Task, features: int, old: int, count: int) -> Correction:
    """Old labels keep their logits, and new ones start out unlikely."""
    carry, bias = np.eye(old, count, dtype=np.float32), np.zeros(count, np.float32)
    carry[:, old:], bias[old:] = (0, NEW_LABEL_LOGIT) if task == "multilabel" else (1 / old, 0)
    return Correction(carry, np.zeros((features, count), np.float32), bias)


def _changeable_labels(labelled: LabelledOutputs, start: Correction, manifest: Manifest) -> Integers:
    """The labels that may change. Where labels are independent, one that is right on every row stays as it is."""
    if manifest.task != "multilabel":
        return np.arange(len(manifest.labels))
    alone = replace(labelled, serve=None)  # as in each fold of the cross-validation
    return np.flatnonzero((alone.answers(manifest, start) != labelled.targets.values).any(axis=0))


def _shares(labelled: LabelledOutputs, correction: Correction, manifest: Manifest) -> Floats:
    """The share of each of a row's targets that each sentence carries. The sentence closest to it carries most."""
    scores = to_scores(correction(labelled.outputs).logits, manifest.task)
    if manifest.task == "regression":
        closeness, shared = np.ones_like(scores), True
    elif manifest.task == "multilabel":  # a text is neutral only if all its sentences are; other labels need just one
        closeness, shared = (
            1 - np.abs(scores - labelled.expected),
            (labelled.expected == 1) != np.isin(manifest.labels, NEUTRAL),
        )
    else:  # a text's scores are a mean, so most of its sentences have to agree
        closeness, shared = np.ones_like(scores) * (0.5 + (scores * labelled.expected).sum(axis=1, keepdims=True)), True
    closeness = closeness.astype(np.float64) + 1e-6
    totals = np.zeros(labelled.targets.values.shape)
    np.add.at(totals, labelled.owners, closeness)
    return np.where(shared, closeness / totals[labelled.owners], 1)


def _minimise(
    inputs: Matrix, logits: Floats, expected: Floats, row_weights: Floats, task: Task, usable: Integers
) -> tuple[Floats, Floats]:
    """Weights and biases. The problem is convex, so there is no rate or stopping point to choose."""
    features, centre, scale = inputs[:, usable], np.zeros(len(usable), np.float32), np.float32(1)
    if not sparse.issparse(features):  # bags already have unit length
        centre = features.mean(axis=0)
        scale = np.sqrt(features.var(axis=0).sum()) or scale
        features = (features - centre) / scale
    shape = len(usable) + 1, logits.shape[1]

    def cost(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(shape).astype(np.float32)
        losses, slopes = _loss(logits + features @ change[:-1] + change[-1], expected, task)
        slopes *= row_weights
        gradient = np.vstack([features.T @ slopes, slopes.sum(axis=0)]).ravel() + L2_PENALTY * flat
        return float((losses * row_weights).sum(dtype=np.float64) + L2_PENALTY * (flat @ flat) / 2), gradient

    options = {"maxiter": MAX_PASSES, "ftol": 1e-6}
    with threadpool_limits(1):  # threads only wait for each other on products this small
        change = minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(shape)
    weights = np.zeros((inputs.shape[1], shape[1]), np.float32)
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


def _learnt_share(labelled: LabelledOutputs, correction: Correction, old: Manifest, new: Manifest) -> float:
    """Of the labels that the parent missed, the share now given. For regression, of its error, the share now gone."""
    expected, versions = labelled.targets.values, (labelled.answers(old), labelled.answers(new, correction))
    before, after = (np.abs(expected - answers)[(expected != 0) | (new.task == "regression")] for answers in versions)
    return float(1 - after.sum() / before.sum()) if before.any() else 1
