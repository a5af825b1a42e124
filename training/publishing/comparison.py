"""How a new version's answers measure up to an old one's on the same rows."""

from dataclasses import dataclass

from hypersinh.arrays import Array

from ..data.targets import Targets, is_guarded
from ..scoring.scores import TITLES, score

CHECK_ALLOWANCE = 0.01
MEASURES = {"binary": "accuracy", "multiclass": "accuracy", "multilabel": "f1", "regression": "r2"}
ROUNDING = 1e-6


@dataclass(frozen=True)
class Comparison:
    title: str
    rows: int
    measure: str
    old: float
    new: float
    allowance: float = 0

    @property
    def holds(self) -> bool:
        return self.within(1)

    def within(self, share: float) -> bool:
        """Whether it loses no more than this share of its allowance."""
        return self.new >= self.old - share * self.allowance - ROUNDING

    def cells(self) -> list[object]:
        rows = f"{self.title.capitalize()} ({self.rows:,})"
        rule = f"at most {self.allowance:g} lower" if self.allowance else "no lower"
        return [rows, self.measure, self.old, self.new, rule, "holds" if self.holds else "fails"]

    def fault(self) -> str:
        measure = self.measure if self.measure == TITLES["r2"] else self.measure[0].lower() + self.measure[1:]
        return f"lowers {measure} on the {self.title}"


@dataclass(frozen=True)
class Contest:
    """Both versions' answers have a column for each label of the targets, the old version's own labels first."""

    targets: Targets
    old: Array
    new: Array

    def on_held_out(self) -> list[Comparison]:
        return self._compare("held-out rows", len(self.targets.labels), 0)

    def on_check(self, title: str, old_labels: int) -> list[Comparison]:
        """A check set asks what was kept, so gains on new labels cannot make up for losses."""
        return self._compare(title, old_labels, CHECK_ALLOWANCE)

    def _compare(self, title: str, asked: int, allowance: float) -> list[Comparison]:
        task, labels, expected = self.targets.task, self.targets.labels[:asked], self.targets.values[:, :asked]
        rows = expected.any(axis=1) | (task in ("multilabel", "regression"))
        if not rows.any():
            return []
        old, new = (score(task, labels, expected[rows], answers[rows, :asked]) for answers in (self.old, self.new))
        measure = MEASURES[task]
        return [
            Comparison(title, old.rows, TITLES[measure], old.summary[measure], new.summary[measure], allowance),
            *(
                Comparison(title, old.rows, f"{label} recall", scores["recall"], new.per_label[label]["recall"])
                for label, scores in old.per_label.items()
                if is_guarded(label) and scores.get("rows")
            ),
        ]
