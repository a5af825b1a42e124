"""`--recall`: thresholds that find a wanted share of a label's rows."""

import math
from collections.abc import Mapping

import numpy as np

from hypersinh.arrays import Floats
from hypersinh.errors import InputError
from hypersinh.store.manifest import Manifest, Task

from ..console import say
from ..data.targets import label_key, listed


def wanted_recalls(asked: list[str] | None, task: Task, labels: list[str]) -> dict[str, float]:
    """`["Urgent=0.9"]` as `{"urgent": 0.9}`, in the model's own spelling."""
    spellings, wanted = {label_key(label): label for label in labels}, {}
    for request in asked or []:
        label, _, number = request.rpartition("=")
        try:
            share = float(number)
        except ValueError:
            share = 0
        if not label or not 0 < share < 1:
            raise InputError(f"--recall needs a label and a share between 0 and 1, as in urgent=0.9, not {request!r}.")
        if task == "regression":
            raise InputError("--recall needs labels, but the task is regression.")
        if label_key(label) not in spellings:
            raise InputError(f"--recall names {label!r}, which is not among the labels: {listed(labels, 30)}.")
        wanted[spellings[label_key(label)]] = share
    if task != "multilabel" and len(wanted) == len(labels):
        raise InputError("One label's recall is gained at the cost of the others'. Leave one out of --recall.")
    return wanted


def recall_thresholds(
    wanted: Mapping[str, float], manifest: Manifest, scores: Floats, expected: Floats
) -> dict[str, float]:
    """The manifest's thresholds, lowered where the held-out rows call for it.

    A new row outscores the k-th lowest of n held-out rows with a chance of 1 - k / (n + 1).
    """
    thresholds = dict(manifest.thresholds)
    for label, share in wanted.items():
        column = manifest.labels.index(label)
        ranked = np.sort(scores[expected[:, column] >= 0.5, column])
        if not len(ranked):
            raise InputError(f"--recall needs held-out rows of {label!r}, and there are none. Add some.")
        rank = math.floor(round((1 - share) * (len(ranked) + 1), 6))
        if not rank:
            most = len(ranked) / (len(ranked) + 1)
            say(f"The {len(ranked)} held-out rows of {label} can promise a recall of only {most:.2f}. Add more.")
        needed = math.floor(float(ranked[max(rank, 1) - 1]) * 1e6) / 1e6
        thresholds[label] = min(needed, thresholds.get(label, 1))
    return thresholds
