"""How far scores could move on another sample of rows."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.stats import norm

from hypersinh.arrays import Array, Floats

RESAMPLES = 400
TAIL = 0.025  # at each end of a 95% interval

Interval = tuple[float, float]
Measures = Callable[[Array], dict[str, float]]
"""Takes the number of times that each row counts."""


def wilson(share: float, rows: float) -> Interval:
    """The 95% interval of a share.

    wilson(1.0, 10)  # (0.72, 1.0)
    """
    pull = norm.isf(TAIL) ** 2 / rows
    centre, reach = share + pull / 2, np.sqrt(max(0, pull * share * (1 - share)) + pull**2 / 4)
    return max(0.0, float((centre - reach) / (1 + pull))), min(1.0, float((centre + reach) / (1 + pull)))


def bootstrap(measures: Measures, rows: int, groups: Sequence[str] = ()) -> dict[str, Interval]:
    """Percentile intervals. Rows of one group are drawn together, since they are not independent."""
    keys = [f"group {group}" if group else f"row {row}" for row, group in enumerate(groups or [""] * rows)]
    distinct, owners = np.unique(keys, return_inverse=True)
    random, count = np.random.default_rng(0), len(distinct)
    draws = [
        measures(np.bincount(random.integers(count, size=count), minlength=count)[owners]) for _ in range(RESAMPLES)
    ]
    values = {name: [draw[name] for draw in draws if name in draw] for name in set().union(*draws)}
    return {name: tuple(np.quantile(drawn, [TAIL, 1 - TAIL]).tolist()) for name, drawn in values.items()}


def label_measures(expected: Floats, answers: Array, ranking: Floats | None = None) -> Measures:
    """The summary's scores from counts, since scikit-learn takes seconds over hundreds of resamples.

    `skill` is Youden's J: the mean of each label's recall less its false alarm rate, which is 0 for any guessing.
    """
    truth, given = expected >= 0.5, answers >= 0.5
    right = (truth == given).all(axis=1)
    ranks = None if ranking is None else np.unique(ranking, return_inverse=True)[1]
    matrices = [sparse.csr_array(marks.T) for marks in (truth, given, truth & given)]

    def measures(weights: Array) -> dict[str, float]:
        present, answered, found = (matrix @ weights for matrix in matrices)
        absent, shares = weights.sum() - present, present / max(present.sum(), 1)
        recall, f1 = found / np.maximum(present, 1), 2 * found / np.maximum(present + answered, 1)
        skills = (recall - (answered - found) / np.maximum(absent, 1))[(present > 0) & (absent > 0)]
        summary = {
            "accuracy": right @ weights / weights.sum(),
            "precision": shares @ (found / np.maximum(answered, 1)),
            "recall": shares @ recall,
            "f1": shares @ f1,
            "macro_f1": f1.sum() / max(np.count_nonzero(present), 1),
            "skill": skills.sum() / max(len(skills), 1),
        }
        if ranks is not None and present.all():
            negatives, positives = (np.bincount(ranks, weights * marks) for marks in truth.T)
            summary["auc"] = positives @ (negatives.cumsum() - negatives / 2) / present.prod()
        return summary

    return measures


def number_measures(expected: Floats, answers: Array) -> Measures:
    errors = np.abs(expected - answers)

    def measures(weights: Array) -> dict[str, float]:
        shares = weights / weights.sum()
        squared, variance = shares @ errors**2, shares @ (expected - shares @ expected) ** 2
        r2 = float(np.mean(1 - np.divide(squared, variance, out=np.ones_like(variance), where=variance > 0)))
        return {"r2": r2, "mae": (shares @ errors).mean(), "rmse": np.sqrt(squared).mean(), "skill": r2}

    return measures
