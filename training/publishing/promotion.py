"""Decides whether a new version replaces the live one. One that does not is kept, and `models use` promotes it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from filelock import FileLock

from hypersinh.arrays import Array, Floats
from hypersinh.inference.catalogue import Catalogue
from hypersinh.store.folders import Store, Version
from hypersinh.store.manifest import Manifest

from ..console import markdown_table, say, show_markdown
from ..data.examples import Examples, read_texts
from ..data.targets import encode_targets, label_key, listed, merge_labels
from ..scoring.evaluation import score_inputs
from ..scoring.scores import decide
from .comparison import Comparison, Trade, compare, guarded_labels

CHECK_FILE = "check.csv"


@dataclass(frozen=True)
class PromotionRows:
    """The rows on which a new version is compared with the live one."""

    held_out: Examples[Any] = field(default_factory=Examples)
    check: Examples[Any] | None = None
    """The user's check set. One that the live version carries is used as well."""
    parent: Version | None = None
    """The version that it corrects."""
    scores: Floats | None = None
    """Its cross-validated scores, if it went on to learn the held-out rows."""
    faults: Sequence[str] = ()
    """What its correction is known to harm, beyond these rows."""


def check_sets(version: Version, given: Examples[Any] | None) -> dict[str, Examples[Any]]:
    """The version's own check set and the given one, by title."""
    carried = {"check set": read_texts(file)} if (file := version.folder / CHECK_FILE).exists() else {}
    return carried | ({"given check set": given} if given else {})


def name_lock(store: Store, name: str) -> AbstractContextManager[object]:
    """Runs that share a name wait for each other, so that none replaces a version that it was not compared with."""
    store.user.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(store.user / f".{name}.lock", is_singleton=True)


def promote(catalogue: Catalogue, version: Version, promotion_rows: PromotionRows) -> bool:
    store = catalogue.store
    with name_lock(store, version.name):
        live = store.live(version.name)
        current = live or promotion_rows.parent
        comparisons = list(_compare_versions(catalogue, current, version, promotion_rows)) if current else []
        if comparisons:
            header = ["Rows", "Measure", str(current), str(version), "Rule", "Result"]
            show_markdown(markdown_table(header, [c.cells() for c in comparisons if not (c.routine and c.holds)]))
        faults = [comparison.fault() for comparison in comparisons if not comparison.holds] + [*promotion_rows.faults]
        corrects = promotion_rows.parent is not None and promotion_rows.parent.name == version.name
        return use_unless_faulty(store, version, faults, may_add_labels=corrects)


def use_unless_faulty(store: Store, version: Version, faults: list[str], *, may_add_labels: bool = False) -> bool:
    """Serve a new version, unless it has faults or would change the model's input, task or labels."""
    live = store.live(version.name)
    if live and (faults := [*_changes(live.manifest(), version.manifest(), may_add_labels), *faults]):
        say(f"{live} stays live, since {version} {', and '.join(faults)}.")
        say(f"To use it all the same, run: hypersinh models use {version.name} {version.number}")
        return False
    store.use(version)
    if faults:
        say(f"Beside the model that it was made from, {version} {', and '.join(faults)}. It replaces no version.")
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


def _compare_versions(
    catalogue: Catalogue, current: Version, version: Version, promotion_rows: PromotionRows
) -> Iterator[Comparison]:
    """Both versions answer as the service would."""
    before, after = current.manifest(), version.manifest()
    if _kind(before) != _kind(after) or (after.task == "regression" and before.labels != after.labels):
        return
    models, labels = [catalogue.load(current), catalogue.load(version)], merge_labels(before.labels, after.labels)

    wanted = after.training.get("recall", {})
    asked = {label: share for label, share in wanted.items() if after.thresholds[label] != before.thresholds.get(label)}
    guarded = guarded_labels(before, asked)

    def compared(title: str, rows: Examples[Any], scores: Floats | None, checked: int | None) -> list[Comparison]:
        old, new = score_inputs(models, rows.inputs)
        versions = (old, before), (new if scores is None else scores, after)
        old, new = (_align(decide(own, manifest), manifest.labels, labels) for own, manifest in versions)
        trade = Trade(asked, *(_align(own, manifest.labels, labels) for own, manifest in versions)) if asked else None
        return compare(title, encode_targets(rows, after.task, labels), old, new, guarded, checked, trade)

    if promotion_rows.held_out:
        yield from compared("held-out rows", promotion_rows.held_out, promotion_rows.scores, None)
    checks = check_sets(current, promotion_rows.check)
    for title, check in checks.items():
        yield from compared(title, check, None, len(before.labels))
    if promotion_rows.parent and not checks:
        say(f"{current} has no check set, so little measures what it knew before. Give one with --check.")


def _align(answers: Array, own: list[str], labels: list[str]) -> Array:
    keys, aligned = list(map(label_key, labels)), np.zeros((len(answers), len(labels)))
    aligned[:, [keys.index(label_key(label)) for label in own]] = answers
    return aligned
