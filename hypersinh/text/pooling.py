"""How a whole text's scores follow from its sentences'. Repeating a text never changes them."""

from collections.abc import Sequence

import numpy as np

from hypersinh.arrays import Floats

NEUTRAL = "neutral"
SIDES = ("negative", "positive")
MIXED = "mixed"
MIXED_SHARE = 0.3
DISCOUNTS = {NEUTRAL: 0.85, "other": 0.97, "courtesy": 0.97}
"""How much less a sentence weighs in its text for having the label."""


def pool_scores(scores: Floats, labels: Sequence[str], *, multilabel: bool) -> Floats:
    """One row of scores from a row per sentence."""
    if not multilabel:
        return sentence_weights(scores, labels) @ scores
    # Something raised once is kept, while a text is neutral only if all of it is.
    pooled: Floats = scores.max(axis=0)
    if NEUTRAL in labels:
        pooled[labels.index(NEUTRAL)] = scores[:, labels.index(NEUTRAL)].min()
    return pooled


def sentence_weights(scores: Floats, labels: Sequence[str]) -> Floats:
    """Each sentence's share of the text. Neutral ones count little, so that fillers do not drown the rest."""
    weights = 1 - scores @ np.array([DISCOUNTS.get(label, 0) for label in labels])
    shares: Floats = weights / weights.sum()
    return shares


def is_mixed(scores: Floats, labels: Sequence[str]) -> bool:
    """Whether negative and positive sentences each hold a substantial share."""
    if len(scores) < len(SIDES) or not all(side in labels for side in SIDES):
        return False
    weights, best = sentence_weights(scores, labels), scores.argmax(axis=1)
    return all(weights[best == labels.index(side)].sum() >= MIXED_SHARE for side in SIDES)
