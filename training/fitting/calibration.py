"""Calibrates scores and chooses thresholds, on validation data alone."""

from typing import Any

import keras
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax
from sklearn.isotonic import IsotonicRegression

from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import Task

from .objectives import OUTPUT_ACTIVATIONS

RELIABLE = 0.6
"""A score is uncertain if answers with that score are right less often than this."""
THRESHOLDS = np.arange(5, 96) / 100
PRIOR_ROWS = 10  # a label needs this many validation rows to move its threshold half way from the common one


def fit_scale(logits: Floats, expected: Floats, task: Task) -> tuple[float, float]:
    """The scale and shift that make the logits' scores match how often they are right."""
    # Platt's smoothing: a few rows that happen to be all right must not make every score 1.
    smoothing = 1 / (len(logits) + 2) / (logits.shape[1] if task == "multilabel" else 1)

    def loss(parameters: Array) -> float:
        scaled = logits.astype(np.float64) * np.exp(parameters[0])
        if task == "multiclass":
            return float(
                -((expected * (1 - smoothing) + smoothing / logits.shape[1]) * log_softmax(scaled, axis=1))
                .sum(axis=1)
                .mean()
            )
        soft, shifted = expected * (1 - 2 * smoothing) + smoothing, scaled + parameters[1]
        return float(-(soft * log_expit(shifted) + (1 - soft) * log_expit(-shifted)).sum(axis=1).mean())

    # A shift would move a binary model's decisions, and undo the weighting of its rare class.
    shifts = (-5, 5) if task == "multilabel" else (0, 0)
    log_scale, shift = minimize(loss, np.zeros(2), bounds=[(-3, 2), shifts]).x
    return float(np.exp(log_scale)), float(shift)


def with_output(network: Any, task: Task, scale: Array | float = 1, shift: Array | float = 0) -> Any:
    """The network that is published: `logits * scale + shift` folded into its last layer, then the task's output."""
    last = network.layers[-1]
    kernel, bias = last.get_weights()
    last.set_weights([kernel * scale, bias * scale + shift])
    return keras.Model(
        network.inputs[0],
        keras.layers.Activation(OUTPUT_ACTIVATIONS[task], name="scores")(network.outputs[0]),
    )


def label_thresholds(scores: Floats, expected: Floats) -> Floats:
    """The threshold with the best F1 for each label, drawn towards the common best where rows are few.

    A NaN in `expected` marks a label that was not asked of that row.
    """
    present, absent = expected >= 0.5, expected < 0.5
    found = np.array([((scores >= threshold) & present).sum(axis=0) for threshold in THRESHOLDS])
    false = np.array([((scores >= threshold) & absent).sum(axis=0) for threshold in THRESHOLDS])
    f1 = 2 * found / np.maximum(found + false + present.sum(axis=0), 1)
    own_share = present.sum(axis=0) / (present.sum(axis=0) + PRIOR_ROWS)
    own = np.array([_peak(curve) for curve in f1.T])
    thresholds: Floats = (own_share * own + (1 - own_share) * _peak(f1.mean(axis=1))).round(3)
    return thresholds


def uncertain_below(scores: Floats, expected: Floats) -> float:
    """The lowest best score from which the best label is reliable."""
    right = expected[np.arange(len(scores)), scores.argmax(axis=1)]
    asked = ~np.isnan(right)
    # A calibrated score equals its chance of being right. Adding that line as a prior steadies a small sample.
    prior = np.linspace(0, 1, 21)
    curve = IsotonicRegression().fit([*scores.max(axis=1)[asked], *prior], [*right[asked], *prior])
    grid = np.linspace(0, 1, 1001)
    return round(float(grid[curve.predict(grid) >= RELIABLE].min(initial=1)), 3)


def least_uncertain_level(labels: int) -> float:
    """The best of several scores that add up to 1 is never under an equal share, so the level must lie above that.

    least_uncertain_level(2)  # 0.6
    """
    return round(2 * RELIABLE / labels, 3)


def _peak(curve: Floats) -> float:
    """The middle of the curve's highest stretch, once smoothed."""
    smooth = np.convolve(np.pad(curve, 5, mode="edge"), np.ones(11) / 11, mode="valid")
    return float(np.median(THRESHOLDS[smooth >= smooth.max() - 1e-9]))
