"""Decides whether a new version replaces the live one. One that does not is kept, and `models use` promotes it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from filelock import FileLock

from hypersinh.arrays import Array
from hypersinh.store.catalogue import Catalogue
from hypersinh.store.folders import Store, Version
from hypersinh.store.manifest import Manifest
from hypersinh.store.model import Model

from .console import markdown_table, say, show_markdown
from .evaluation import score_inputs
from .examples import Examples, read_texts
from .scoring import TITLES, Scores, decide, score
from .targets import encode_targets, is_guarded, label_key, listed, merge_labels

CHECK_FILE = "check.csv"
CHECK_ALLOWANCE = 0.01
MEASURES = {"binary": "accuracy", "multiclass": "accuracy", "multilabel": "f1", "regression": "r2"}
ROUNDING = 1e-6


@dataclass(frozen=True)
class Evidence:
    """The rows on which a new version meets the live one."""

    held_out: Examples[Any] = field(default_factory=Examples)
    check: Examples[Any] | None = None
    """The user's check set. One that the live version carries is used as well."""
    parent: Version | None = None
    """The version that it corrects."""
    answers: Array | None = None
    """Its cross-validated answers, if it went on to learn the held-out rows."""


@dataclass(frozen=True)
class Comparison:
    rows: str
    measure: str
    old: float
    new: float
    allowance: float = 0

    @property
    def holds(self) -> bool:
        return self.new >= self.old - self.allowance - ROUNDING

    def cells(self) -> list[object]:
        rule = f"at most {self.allowance:g} lower" if self.allowance else "no lower"
        return [self.rows, self.measure, self.old, self.new, rule, "holds" if self.holds else "fails"]


def turn(store: Store, name: str) -> AbstractContextManager[object]:
    """Runs that share a name take turns, so that none replaces a version that it was not compared with."""
    store.user.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(store.user / f".{name}.lock", is_singleton=True)


def promote(catalogue: Catalogue, version: Version, evidence: Evidence) -> bool:
    store = catalogue.store
    with turn(store, version.name):
        live = store.live(version.name)
        rival = live or evidence.parent
        comparisons = list(_compare(catalogue, rival, version, evidence)) if rival else []
        if comparisons:
            header = ["Rows", "Measure", str(rival), str(version), "Rule", "Result"]
            show_markdown(markdown_table(header, [comparison.cells() for comparison in comparisons]))
        faults = [
            f"lowers {c.measure[0].lower()}{c.measure[1:]} on the {c.rows.split(' (')[0].lower()}"
            for c in comparisons
            if not c.holds
        ]
        corrects = evidence.parent is not None and evidence.parent.name == version.name
        return settle(store, version, faults, may_add_labels=corrects)


def settle(store: Store, version: Version, faults: list[str], *, may_add_labels: bool = False) -> bool:
    """Serve a new version, unless it has faults or would change what its name means to those who call it."""
    live = store.live(version.name)
    if live and (faults := [*_changes(live.manifest(), version.manifest(), may_add_labels), *faults]):
        say(f"{live} stays live, since {version} {', and '.join(faults)}.")
        say(f"To use it all the same, run: hypersinh models use {version.name} {version.number}")
        return False
    store.use(version)
    say(f"{version} is live.")
    return True


def _changes(old: Manifest, new: Manifest, may_add_labels: bool) -> Iterator[str]:
    if _kind(old) != _kind(new):
        yield f"is a {new.task} {new.input} model, not a {old.task} {old.input} one"
        return
    if dropped := [label for label in old.labels if label not in new.labels]:
        yield f"drops labels ({listed(dropped)})"
    if not may_add_labels and (added := [label for label in new.labels if label not in old.labels]):
        yield f"adds labels ({listed(added)})"


def _kind(manifest: Manifest) -> tuple[str, str]:
    return manifest.input, "multiclass" if manifest.task == "binary" else manifest.task


def _compare(catalogue: Catalogue, rival: Version, version: Version, evidence: Evidence) -> Iterator[Comparison]:
    before, after = rival.manifest(), version.manifest()
    if _kind(before) != _kind(after) or (after.task == "regression" and before.labels != after.labels):
        return
    old, new = catalogue.load(rival), catalogue.load(version)
    labels = merge_labels(before.labels, after.labels)
    if held_out := evidence.held_out:
        pair = _scores(old, held_out, labels), _scores(new, held_out, labels, answers=evidence.answers)
        yield from _measures("Held-out rows", *pair, after, 0)

    checks = {"Given check set": evidence.check}
    if (rival.folder / CHECK_FILE).exists():
        checks["Check set"] = read_texts(rival.folder / CHECK_FILE)
    for title, check in checks.items():
        if check:  # it asks what was kept, so gains on new labels must not make up for losses
            pair = _scores(old, check, labels, len(before.labels)), _scores(new, check, labels, len(before.labels))
            yield from _measures(title, *pair, after, CHECK_ALLOWANCE)
    if evidence.parent and not any(checks.values()):
        say(f"{rival} has no check set, so nothing measures what it knew before. Give one with --check.")


def _measures(
    title: str, old: Scores | None, new: Scores | None, manifest: Manifest, allowance: float
) -> Iterator[Comparison]:
    if not old or not new:
        return
    rows, measure = f"{title} ({new.rows:,})", MEASURES[manifest.task]
    yield Comparison(rows, TITLES[measure], old.summary[measure], new.summary[measure], allowance)
    for label, scores in old.per_label.items():
        if is_guarded(label) and scores.get("rows"):
            yield Comparison(rows, f"{label} recall", scores["recall"], new.per_label[label]["recall"])


def _scores(
    model: Model, examples: Examples[Any], labels: list[str], asked: int | None = None, answers: Array | None = None
) -> Scores | None:
    """Over the first `asked` of `labels`, which may be more than the model has. None if no row is about them."""
    manifest = model.manifest
    if answers is None:
        answers = decide(score_inputs(model, examples.inputs), manifest)
    keys, aligned = list(map(label_key, labels)), np.zeros((len(answers), len(labels)))
    aligned[:, [keys.index(label_key(label)) for label in manifest.labels]] = answers
    expected = encode_targets(examples, manifest.task, labels).values[:, :asked]
    rows = expected.any(axis=1) | (manifest.task in ("multilabel", "regression"))
    return score(manifest.task, labels[:asked], expected[rows], aligned[rows, :asked]) if rows.any() else None
