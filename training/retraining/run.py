"""`train --from`: teaches a model corrections and new labels, and keeps what it knew.

Every row is learnt. Its scores come from cross-validation, in which each row is held out once.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.cli.options import flag
from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.inference.model import Model
from hypersinh.store.manifest import KERAS_FILE, Manifest
from hypersinh.text.pooling import MIXED, SIDES

from ..console import say
from ..data.examples import Examples
from ..data.gathering import held_out_part, read_for_model
from ..data.picture_sets import Part
from ..data.splits import assign_folds, link_rows, text_contents
from ..data.targets import (
    MIN_ROWS,
    check_counts,
    encode_targets,
    found_labels,
    label_key,
    listed,
    merge_labels,
    rare_labels,
    without_labels,
)
from ..fitting.recall import recall_thresholds, wanted_recalls
from ..options import COMMANDS, Columns, Hyperparameters, ImageOptions, Options, TextOptions
from ..provenance import file_record, provenance, user_data
from ..publishing.comparison import guarded_labels
from ..publishing.drafts import TEST_SECTION, Draft, HeldOut, assemble
from ..publishing.promotion import PromotionRows, check_sets
from ..scoring.scores import score
from ..workspace import fingerprint
from .correction import DAMPINGS, LabelledOutputs, choose_correction, cross_validate, solve
from .memory import MEMORY_FILE, Memory
from .parent import Parent
from .readout import Correction

FOLDS = 5
NEW_THRESHOLD = 0.3  # under a half, since anchors count as lacking a new label even when they have it
UNUSED = (*Hyperparameters._fields, "validation", "features", "backbone", "image_size", "mirror")


def retrain(
    data: Path, name: str, options: TextOptions | ImageOptions, catalogue: Catalogue
) -> tuple[Draft, PromotionRows]:
    model = _find_parent(options, catalogue)
    renamed = name != model.version.name

    def read(path: Path, columns: Columns, part: Part) -> Examples[Any]:
        return _without_mixed(read_for_model(path, model.manifest, columns, part, numbered=not renamed), model.manifest)

    examples, ungrouped = read(data, options.columns, "train"), options.columns._replace(group=None)
    test, check = (read(path, ungrouped, "test") if path else None for path in (options.test, options.check))
    if not test and (own_part := held_out_part(data, options)):
        test = read(data, ungrouped, own_part)
    if options.drop_rare and model.manifest.task != "regression":
        examples, test = _without_rare(examples, test, model.manifest)
    relabel = renamed and _has_own_labels(examples, model, catalogue)
    manifest = _next_manifest(model, examples, relabel=relabel)
    for scored in filter(None, (test, check)):  # a label that cannot be scored is found before the work, not after
        encode_targets(scored, manifest.task, manifest.labels)

    recall = wanted_recalls(options.recall, manifest.task, manifest.labels)

    parent = Parent(model, len(manifest.labels) if relabel else 0)
    labelled = parent.read_labelled(examples, manifest)
    contents = _contents(examples, labelled, options)
    anchors = parent.anchors(set(contents), adds_labels=manifest.labels != model.manifest.labels)
    checks = (
        [] if relabel else [parent.read_labelled(rows, manifest) for rows in check_sets(model.version, check).values()]
    )
    if relabel:
        damping, correction = DAMPINGS[-1], solve(labelled, None, manifest, DAMPINGS[-1])
    elif not anchors and labelled.targets.values[:, len(model.manifest.labels) :].any(axis=1).all():
        raise InputError(f"{model.version} keeps nothing of its training data. Add rows of its own labels as well.")
    else:
        damping, correction = choose_correction(labelled, anchors, checks, model.manifest, manifest)
    if manifest.task != "regression":
        right = (labelled.answers(manifest, correction) == labelled.targets.values).all(axis=1).sum()
        say(f"It now gives {right:,} of the {len(examples):,} rows exactly their labels.")

    held_out = parent.read_labelled(test, manifest) if test else labelled
    if test and not (unseen := ~np.isin(_contents(test, held_out, options), contents)).all():
        say(f"Not scoring {(~unseen).sum():,} test rows that are also among the corrections.")
        test = test.take(np.flatnonzero(unseen).tolist())
        held_out = parent.read_labelled(test, manifest) if test else labelled
    if recall or not test:
        folds = assign_folds(labelled.targets, link_rows(contents, examples.groups), FOLDS)
        if folds.any():
            scores = cross_validate(labelled, folds, anchors, manifest, damping)
        elif relabel and not test:
            raise InputError("The rows are all of one group, so none can be held out. Add more, or give --test.")
        else:  # with its only row or group held out, a correction changes nothing
            scores = labelled.scores(manifest if relabel else model.manifest)
        thresholds = recall_thresholds(recall, manifest, scores, labelled.targets.values)
        manifest = manifest.model_copy(update={"thresholds": thresholds})
    if recall:
        manifest.training["recall"] = manifest.training.get("recall", {}) | recall
    if test:
        scores = held_out.scores(manifest, correction)
    expected, baselines = held_out.targets.values, {}
    if not relabel:
        baselines[str(model.version)] = score(
            manifest.task, manifest.labels, expected, held_out.answers(model.manifest), held_out.scores(model.manifest)
        )

    files = {name: file.read_bytes() for name, file in parent.carried.items()}
    kept = parent.memory.corrected(correction) if parent.memory else None
    if memory := Memory.join([kept, Memory.of(correction(labelled.outputs), manifest)]):
        files[MEMORY_FILE] = memory.to_bytes()
    method = "separate test data" if test else f"{FOLDS}-fold cross-validation on the rows that it learnt"
    origin = (
        f"This is {model.version}, retrained on {len(examples):,} rows. That version's card names the data behind it, "
        f"whose terms and limits still apply."
    )
    draft = assemble(
        parent.readout.corrected(correction, manifest.task),
        parent.sample(examples.inputs),
        test=HeldOut(scores, expected),
        groups=(test or examples).groups,
        recall=manifest.training.get("recall"),
        baselines=baselines,
        sections={"Data": origin, TEST_SECTION: f"These scores are from {method}."},
        files=files,
        **manifest.model_dump(exclude_unset=True),
    )
    inherited = {f"parent, {model.version}": file_record(model.version.folder / KERAS_FILE)}
    draft.provenance = provenance(user_data(data, options, train=examples, test=test) | inherited)
    faults = [] if relabel else _unchecked_losses(parent, correction, manifest, held_out, checks, recall)
    return draft, PromotionRows(test or examples, check, None if relabel else model.version, scores, faults)


def _unchecked_losses(
    parent: Parent,
    correction: Correction,
    manifest: Manifest,
    held_out: LabelledOutputs,
    checks: Sequence[LabelledOutputs],
    asked: Collection[str],
) -> list[str]:
    """Guards the labels that no check set has. Rows that teach one away would otherwise pass as a gain."""

    def rows_of(label: str, *sets: LabelledOutputs) -> float:
        return sum(rows.targets.values[:, manifest.labels.index(label)].sum() for rows in sets)

    guarded = [label for label in guarded_labels(parent.model.manifest, asked) if not rows_of(label, *checks)]
    weakened = parent.weakened(guarded, correction, manifest) if guarded else []
    if weakened is not None:
        return [f"is less sure of {label} on rows like those that it first learnt" for label in weakened]
    return [
        f"changes {label}, which too few rows measure"
        for label in guarded
        if correction.weights[:, manifest.labels.index(label)].any() and rows_of(label, held_out) < MIN_ROWS
    ]


def _contents(examples: Examples[Any], read: LabelledOutputs, options: Options) -> Sequence[str | bytes]:
    """Equal for equal inputs."""
    return text_contents(examples.inputs) if options.input == "text" else list(map(fingerprint, read.outputs.features))


def _find_parent(options: Options, catalogue: Catalogue) -> Model:
    model = catalogue.load(catalogue.store.find(str(options.from_)))
    manifest = model.manifest
    if COMMANDS[manifest.input] != COMMANDS[options.input]:
        raise InputError(f"Use `train {COMMANDS[manifest.input]}` to correct {model.version}.")
    if (manifest.input, options.input) == ("image", "face"):
        raise InputError(f"{model.version} reads whole images, and --from cannot make it read faces.")
    if options.task not in (None, manifest.task):
        raise InputError(f"{model.version} is {manifest.task}, and --from cannot make it {options.task}.")
    if unused := [flag(name) for name in UNUSED if name in options.model_fields_set]:
        say(f"Not using {', '.join(unused)}: --from keeps the model's network, and solves for its correction.")
    return model


def _without_mixed(examples: Examples[Any], manifest: Manifest) -> Examples[Any]:
    """`mixed` follows from a text's sentences, and must not become a label with a score."""
    if manifest.unit != "sentence" or not set(SIDES) <= set(manifest.labels):
        return examples
    kept = examples.take(row for row, label in enumerate(examples.labels) if label_key(label) != MIXED)
    if not kept:
        raise InputError(f"Every row is labelled {MIXED}. Give each sentence its own row and label.")
    if len(kept) < len(examples):
        say(f"Leaving out {len(examples) - len(kept):,} {MIXED} rows. To teach one, label its sentences a row each.")
    return kept


def _without_rare(
    examples: Examples[Any], test: Examples[Any] | None, manifest: Manifest
) -> tuple[Examples[Any], Examples[Any] | None]:
    """Only a new label needs a number of rows."""
    labels, known = merge_labels(manifest.labels, found_labels(examples)), len(manifest.labels)
    rare = rare_labels(
        labels[known:], encode_targets(examples, "multilabel", labels).values[:, known:], examples.places
    )
    if not (kept := without_labels(examples, rare, manifest.task)[0]):
        raise InputError("Every row has a rare label, so --drop-rare leaves none. Add rows.")
    return kept, without_labels(test, rare, manifest.task)[0] if test else None


def _has_own_labels(examples: Examples[Any], parent: Model, catalogue: Catalogue) -> bool:
    """Whether the data's labels should replace a shipped model's. Beside `happiness`, `smiling` would never win."""
    shipped = any(version.source == "shipped" for version in catalogue.store.versions(parent.version.name))
    if not shipped or parent.manifest.task not in ("binary", "multiclass"):
        return False
    found, old = found_labels(examples), parent.manifest.labels
    return len(merge_labels(old, found)) - len(old) >= max(2, len(found) / 2)


def _next_manifest(parent: Model, examples: Examples[Any], *, relabel: bool) -> Manifest:
    """The parent's manifest, with the data's new labels after its own or, if `relabel`, in their place."""
    old = parent.manifest
    kept = [] if relabel else old.labels
    labels = kept if old.task == "regression" else merge_labels(kept, found_labels(examples, kept))
    added, task = labels[len(kept) :], old.task
    if added and task != "multilabel":
        task = "binary" if len(labels) == 2 else "multiclass"
    check_counts(added, encode_targets(examples, task, labels).values[:, len(kept) :], examples.places)
    if relabel:
        say(f"Learning the data's own labels ({listed(labels)}) on the features of {parent.version}.")
        say(f"To add them to that model's labels instead, use --name {parent.version.name}.")
    else:
        news = f" New labels: {listed(added)}." if added else ""
        say(f"Correcting {parent.version} with {len(examples):,} rows.{news}")
    inherited = {name: value for name, value in old.training.items() if not (relabel and name == "recall")}
    return Manifest(
        **old.model_dump(
            include={"input", "preparation", "unit", "uncertain_below", "stages", "pooled_labels", "flags", "terms"}
        ),
        task=task,
        labels=labels,
        thresholds=({} if relabel else old.thresholds)
        | dict.fromkeys(added if task == "multilabel" else [], NEW_THRESHOLD),
        training={**inherited, "from": str(parent.version)},
    )
