"""A model's scores with what is needed to judge them: intervals, what a constant answer scores, and plain warnings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import Manifest

from ..data.targets import listed
from .intervals import bootstrap, label_measures, number_measures, wilson
from .scores import Scores, decide, score

FEW_ROWS = 30
FEW_GROUPS = 5


def assess(manifest: Manifest, expected: Floats, scores: Floats, groups: Sequence[str] = ()) -> Scores:
    task, labels, answers = manifest.task, manifest.labels, decide(scores, manifest)
    found = score(task, labels, expected, answers, scores)
    if task == "regression":
        constant, measures = expected.mean(axis=0), number_measures(expected, answers)
    else:
        commonest = Counter(row.tobytes() for row in expected >= 0.5).most_common(1)[0][0]
        constant = np.frombuffer(commonest, bool)
        measures = label_measures(expected, answers, scores[:, 1] if "auc" in found.summary else None)
    drawn, intervals = bootstrap(measures, len(expected), groups), {}
    for name, value in found.summary.items():
        # With no mistakes to draw, a bootstrap would claim certainty.
        least = (value, value) if task == "regression" else wilson(value, len(expected))
        ends = [*drawn.get(name, ()), *least]
        intervals[name] = min(ends), max(ends)
    always = np.broadcast_to(constant, expected.shape)
    warnings = list(_warnings(found, answers, groups))
    # With one label on every row there is nothing to tell apart, and recall says it all.
    if drawn["skill"][0] <= 0 and (expected != expected[0]).any():
        warnings.insert(0, "This model shows no skill: on these rows it cannot be told from guessing.")
    majority = score(task, labels, expected, always, always).summary
    return replace(found, intervals=intervals, majority=majority, warnings=warnings)


def shortfalls(wanted: Mapping[str, float], scores: Scores) -> Iterator[str]:
    for label, share in wanted.items():
        if scores.per_label[label]["rows"] and (found := scores.per_label[label]["recall"]) < share:
            yield f"Its recall of {label} is {found:.2f} on these rows, under the {share:g} that was asked for."


def _warnings(found: Scores, answers: Array, groups: Sequence[str]) -> Iterator[str]:
    rows = {label: scores["rows"] for label, scores in found.per_label.items() if "rows" in scores}
    if silent := [label for label, given in zip(rows, answers.sum(axis=0), strict=False) if rows[label] and not given]:
        yield f"On these rows it never gives: {listed(silent)}."
    if unmeasured := [label for label, count in rows.items() if not count]:
        yield f"No row measures: {listed(unmeasured)}."
    if found.rows < FEW_ROWS:
        yield f"Scores on so few rows ({found.rows}) are rough."
    elif all(groups) and 0 < len(set(groups)) < FEW_GROUPS:
        yield f"These rows come from so few groups ({len(set(groups))}) that the intervals are too narrow."
