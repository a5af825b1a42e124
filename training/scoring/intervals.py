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


def label_measures(
    expected: Floats, answers: Array, ranking: Floats | None = None, *, by_label: bool = False
) -> Measures:
    """The summary's scores from counts, since scikit-learn takes seconds over hundreds of resamples.

    `skill` is Youden's J: the mean of each label's recall less its false alarm rate, which is 0 for any guessing.
    `by_label` adds each column's recall, as `recall 0` and so on.
    """
    truth, given = expected >= 0.5, answers >= 0.5
    right = (truth == given).all(axis=1)
    auc = None if ranking is None else auc_measures(expected[:, 1:], ranking[:, None])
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
        }
        summary |= {f"recall {column}": recall[column] for column in np.flatnonzero(present) if by_label}
        return summary | ({"skill": skills.mean()} if len(skills) else {}) | (auc(weights) if auc else {})

    return measures


def auc_measures(expected: Floats, scores: Floats) -> Measures:
    """The mean AUC of the labels that some rows have and some lack."""
    truth = expected >= 0.5
    ranks = [np.unique(column, return_inverse=True)[1] for column in scores.T]

    def measures(weights: Array) -> dict[str, float]:
        areas = []
        for rank, marks in zip(ranks, truth.T, strict=True):
            positives, negatives = np.bincount(rank, weights * marks), np.bincount(rank, weights * ~marks)
            if pairs := positives.sum() * negatives.sum():
                areas.append(positives @ (negatives.cumsum() - negatives / 2) / pairs)
        return {"auc": float(np.mean(areas))} if areas else {}

    return measures


def number_measures(expected: Floats, answers: Array) -> Measures:
    errors = np.abs(expected - answers)

    def measures(weights: Array) -> dict[str, float]:
        shares = weights / weights.sum()
        squared, variance = shares @ errors**2, shares @ (expected - shares @ expected) ** 2
        r2 = float(np.mean(1 - np.divide(squared, variance, out=np.ones_like(variance), where=variance > 0)))
        return {"r2": r2, "mae": (shares @ errors).mean(), "rmse": np.sqrt(squared).mean(), "skill": r2}

    return measures
