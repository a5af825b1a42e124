"""The labels of the four text models, laid side by side in one row of targets."""

from collections.abc import Mapping, Sequence

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.store.manifest import Task

LABELS = {
    "sentiment": ["negative", "neutral", "positive"],
    "emotion": [
        "admiration", "amusement", "anger", "annoyance", "approval", "caring", "confusion", "curiosity", "desire",
        "disappointment", "disapproval", "disgust", "embarrassment", "excitement", "fear", "gratitude", "grief",
        "joy", "love", "nervousness", "optimism", "pride", "realization", "relief", "remorse", "sadness",
        "surprise", "neutral",
    ],
    "topic": [
        "abuse", "addiction", "anger", "anxiety", "depression", "eating", "family", "friendship", "grief",
        "harm-to-others", "health", "identity", "loneliness", "money", "parenting", "relationship", "school",
        "self-esteem", "self-harm", "sleep", "trauma", "work",
    ],
    "talk": ["open-question", "closed-question", "reflection", "advice", "plan", "courtesy", "other"],
}  # fmt: skip
TASKS: dict[str, Task] = {
    "sentiment": "multiclass",
    "emotion": "multilabel",
    "topic": "multilabel",
    "talk": "multiclass",
}
FLAGS = ["self-harm", "abuse", "harm-to-others"]

COLUMN = {key: index for index, key in enumerate((head, label) for head in LABELS for label in LABELS[head])}
COLUMNS = {head: slice(COLUMN[head, labels[0]], COLUMN[head, labels[-1]] + 1) for head, labels in LABELS.items()}
FLAG_COLUMNS = [COLUMN["topic", flag] for flag in FLAGS]
WIDTH = len(COLUMN)

POSSIBLE, IN_CONTEXT = "?", "^"
"""Marks after a flag: it is oblique, or it is plain only after what came before."""
POSSIBLE_TARGET = 0.45

Labels = Mapping[str, Sequence[str]]
"""The labels that each model should give. A model that is absent was not asked."""


def targets_of(labels: Labels, in_context: float = 1) -> Floats:
    """A row of targets, with NaN for what was not asked. `in_context` is the target of a flag with that mark."""
    row = np.full(WIDTH, np.nan, np.float32)
    for head, given in labels.items():
        known = [label for label in given if (head, label.rstrip(POSSIBLE + IN_CONTEXT)) in COLUMN]
        if known or TASKS[head] == "multilabel":  # `mixed` is no target
            row[COLUMNS[head]] = 0
        for label in known:
            value = {POSSIBLE: POSSIBLE_TARGET, IN_CONTEXT: in_context}.get(label[-1], 1)
            row[COLUMN[head, label.rstrip(POSSIBLE + IN_CONTEXT)]] = value
    return row
