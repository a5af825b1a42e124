"""A model's scores with what is needed to judge them: intervals, what a constant answer scores, and plain warnings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import Manifest

from ..data.targets import listed
from .intervals import Interval, bootstrap, label_measures, number_measures, wilson
from .scores import Scores, decide, score

FEW_ROWS = 30
FEW_GROUPS = 5
SOME_SKILL = 0.3  # Youden's J, or R²
NO_SKILL = "This model shows no skill: on these rows it cannot be told from guessing."
RANKS_ROWS = " Its scores do put the rows in some order, as the AUC shows, but its threshold makes no use of that."
TOO_FEW_TO_TELL = "These rows are too few to tell whether this model has skill or was lucky."


def assess(manifest: Manifest, expected: Floats, scores: Floats, groups: Sequence[str] = ()) -> Scores:
    task, labels, answers = manifest.task, manifest.labels, decide(scores, manifest)
    found = score(task, labels, expected, answers, scores)
    if task == "regression":
        constant, measures = expected.mean(axis=0), number_measures(expected, answers)
    else:
        commonest = Counter(row.tobytes() for row in expected >= 0.5).most_common(1)[0][0]
        constant, ranking = np.frombuffer(commonest, bool), scores[:, 1] if "auc" in found.summary else None
        measures = label_measures(expected, answers, ranking, by_label=any(groups))
    drawn = bootstrap(measures, len(expected), groups)
    counts = {label: row["rows"] for label, row in found.per_label.items() if row.get("rows")}

    def interval(name: str, value: float, rows: float) -> Interval:
        """With no mistakes to draw, a bootstrap alone would claim certainty."""
        ends = [*drawn.get(name, ()), *((value,) if task == "regression" else wilson(value, rows))]
        return min(ends), max(ends)

    intervals = {
        name: interval(name, value, _evidence(name, counts, found.rows)) for name, value in found.summary.items()
    }
    always, skill = np.broadcast_to(constant, expected.shape), measures(np.ones(len(expected))).get("skill", 0)
    warnings = list(_warnings(found, answers, groups))
    # With one label on every row there is nothing to tell apart, and recall says it all.
    if (expected != expected[0]).any() and drawn["skill"][0] <= 0:
        ranks = intervals.get("auc", (0,))[0] > 0.5
        warnings.insert(0, NO_SKILL + RANKS_ROWS * ranks if skill < SOME_SKILL else TOO_FEW_TO_TELL)
    return replace(
        found,
        intervals=intervals,
        recall_intervals={
            label: interval(f"recall {labels.index(label)}", found.per_label[label]["recall"], count)
            for label, count in counts.items()
        },
        majority=score(task, labels, expected, always, always).summary,
        warnings=warnings,
    )


def recall_outcomes(wanted: Mapping[str, float], labels: list[str], expected: Floats, answers: Array) -> Iterator[str]:
    """What each `--recall` gained and cost."""
    for label, share in wanted.items():
        present, given = expected[:, labels.index(label)] >= 0.5, answers[:, labels.index(label)]
        if present.any() and not present.all():
            found, false = given[present].mean(), given[~present].mean()
            short = f", under the {share:.0%} that was asked for" if found < share else ""
            yield f"It finds {found:.0%} of the rows of {label}{short}, and gives it to {false:.0%} of the other rows."


def _evidence(name: str, counts: Mapping[str, float], rows: int) -> float:
    """How many rows a score is worth. One that weighs each label equally rests on the rarest labels' rows."""
    if name not in ("macro_f1", "auc") or not counts:
        return rows
    return min(rows, len(counts) ** 2 / sum(1 / count for count in counts.values()))


def _warnings(found: Scores, answers: Array, groups: Sequence[str]) -> Iterator[str]:
    rows = {label: scores["rows"] for label, scores in found.per_label.items() if "rows" in scores}
    if silent := [label for label, given in zip(rows, answers.sum(axis=0), strict=False) if rows[label] and not given]:
        yield f"On these rows it never gives: {listed(silent)}."
    if unmeasured := [label for label, count in rows.items() if not count]:
        yield f"Not measured, since no row has them: {listed(unmeasured)}."
    if found.rows < FEW_ROWS:
        yield f"Scores on so few rows ({found.rows}) are rough."
    elif all(groups) and 0 < len(set(groups)) < FEW_GROUPS:
        yield f"These rows come from so few groups ({len(set(groups))}) that the intervals are too narrow."
