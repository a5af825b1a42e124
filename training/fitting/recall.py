"""`--recall`: thresholds that find a wanted share of a label's rows."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from hypersinh.arrays import Array, Floats
from hypersinh.errors import InputError
from hypersinh.store.manifest import Manifest, Task

from ..console import say
from ..data.targets import label_key, listed

CONFIDENCE = 0.8  # the share of runs that reach the recall on new rows; more would cost many false alarms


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
    """The manifest's thresholds, lowered until the held-out rows show that each share will likely be found."""
    thresholds = dict(manifest.thresholds)
    for label, share in wanted.items():
        column = manifest.labels.index(label)
        ranked = np.sort(scores[expected[:, column] >= 0.5, column]).astype(np.float64)
        if not len(ranked):
            raise InputError(f"--recall needs held-out rows of {label!r}, and there are none. Add some.")
        # The k-th lowest of n scores is low enough if k or more of them lie in the share that may be missed.
        if rank := int(stats.binom.ppf(1 - CONFIDENCE, len(ranked), 1 - share)):
            needed = ranked[rank - 1]
        else:
            needed, enough = _estimated(ranked, share), math.ceil(math.log(1 - CONFIDENCE, share))
            say(
                f"A recall of {share:g} takes {enough} held-out rows of {label} to measure, and it has {len(ranked)}. "
                "Its threshold is a cautious estimate. More rows would bring fewer false alarms."
            )
        thresholds[label] = min(math.floor(needed * 1e6) / 1e6, thresholds.get(label, 1))
    return thresholds


def _estimated(ranked: Array, share: float) -> float:
    """The one-sided tolerance bound of a normal distribution of logits."""
    if len(ranked) < 2:
        return float(ranked[0])
    logits, root = logit(ranked.clip(1e-6, 1 - 1e-6)), math.sqrt(len(ranked))
    factor = stats.nct.ppf(CONFIDENCE, len(ranked) - 1, stats.norm.ppf(share) * root) / root
    return float(min(ranked[0], expit(logits.mean() - factor * logits.std(ddof=1))))
