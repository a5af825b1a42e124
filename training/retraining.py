"""`train --from`: teaches a model corrections and new labels, and keeps what it knew.

Every row is learnt. Its scores come from cross-validation, in which each row is held out once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Floats, Integers
from hypersinh.cli.options import flag
from hypersinh.errors import InputError
from hypersinh.store.catalogue import Catalogue
from hypersinh.store.manifest import Manifest
from hypersinh.store.model import Model
from hypersinh.text.pooling import MIXED, SIDES, pool_scores

from . import plots
from .cards import Card
from .console import say, track
from .correction import Lesson, activate, choose_caution, solve
from .datasets import text_contents
from .examples import Examples
from .finishing import Finished
from .gathering import read_for_model
from .memory import MEMORY_FILE, Memory
from .options import Hyperparameters, ImageOptions, Options, TextOptions
from .parent import REPLAY_FILE, Parent
from .promotion import CHECK_FILE, Evidence
from .readout import Correction
from .scoring import decide, score
from .splits import deal_folds, find_families
from .targets import Targets, check_counts, encode_targets, found_labels, label_key, listed, merge_labels
from .workspace import fingerprint

FOLDS = 5
NEW_THRESHOLD = 0.4
UNUSED = (*Hyperparameters._fields, "validation", "features", "image_size", "mirror")


def retrain(data: Path, options: TextOptions | ImageOptions, catalogue: Catalogue) -> tuple[Finished, Evidence]:
    model = _find_parent(options, catalogue)
    examples = _without_mixed(read_for_model(data, model.manifest, options.columns, "train"), model.manifest)
    manifest, targets = _extend(model, examples)
    test, check = (_read_scored(path, manifest, options) for path in (options.test, options.check))

    parent = Parent(model)
    readings, owners = parent.read(examples.inputs)
    lesson = Lesson(readings, owners, targets.values[owners])
    contents: Sequence[str | bytes] = (
        text_contents(examples.inputs) if manifest.input == "text" else list(map(fingerprint, readings.features))
    )
    anchors = parent.anchors(set(contents))
    if not anchors and manifest.task != "regression" and targets.values[:, len(model.manifest.labels) :].any(1).all():
        raise InputError(f"{model.version} keeps nothing of its training data. Add rows of its own labels as well.")

    caution = choose_caution(lesson, anchors, manifest)
    learn = partial(solve, anchors=anchors, manifest=manifest, caution=caution)
    correction = learn(lesson)
    if test:
        held_out, (seen, rows) = test, parent.read(test.inputs)
        logits = correction(seen).logits
    else:
        held_out, seen, rows = examples, readings, owners
        folds = deal_folds(targets, find_families(contents, examples.groups), FOLDS)
        logits = _cross_validate(lesson, learn, folds)
    answers = decide(_pooled(logits, rows, manifest), manifest)
    learnt = decide(_pooled(correction(readings).logits, owners, manifest), manifest)
    if manifest.task != "regression":
        say(
            f"It now gives {(learnt == targets.values).all(axis=1).sum():,} of the {len(examples):,} rows their labels."
        )

    results = manifest.task, manifest.labels, encode_targets(held_out, manifest.task, manifest.labels).values
    scores, before = score(*results, answers), decide(_pooled(seen.logits, rows, model.manifest), model.manifest)
    baseline = score(*results, np.pad(before, ((0, 0), (0, len(manifest.labels) - before.shape[1]))))
    card = _card(parent, len(examples), cross_validated=not test)
    card.sections["Test scores"] = scores.tables({str(model.version): baseline})
    card.pictures["confusion"] = plots.confusion(*results, answers)
    kept = parent.memory.corrected(correction) if parent.memory else None
    memory = Memory.join([kept, Memory.of(correction(readings), manifest)])
    card.files[MEMORY_FILE] = memory.to_bytes() if memory else b""

    network, sample = parent.readout.corrected(correction, manifest.task), parent.prepare(examples.inputs[:16])[0]
    finished = Finished(network, manifest.model_copy(update={"scores": scores.summary}), card, scores, sample)
    return finished, Evidence(held_out, check, model.version, answers)


def _find_parent(options: Options, catalogue: Catalogue) -> Model:
    name, _, wanted = str(options.from_).partition(":")
    model = catalogue.load(catalogue.store.find(name, wanted or None))
    manifest = model.manifest
    if (manifest.input == "text") != isinstance(options, TextOptions):
        raise InputError(f"Use `train {'text' if manifest.input == 'text' else 'image'}` to correct {model.version}.")
    if isinstance(options, ImageOptions) and options.faces and manifest.input != "face":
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


def _extend(parent: Model, examples: Examples[Any]) -> tuple[Manifest, Targets]:
    """The parent's manifest with any new labels, and the targets for those labels."""
    old = parent.manifest
    labels = old.labels if old.task == "regression" else merge_labels(old.labels, found_labels(examples))
    added = labels[len(old.labels) :]
    targets = encode_targets(examples, "multiclass" if old.task == "binary" and added else old.task, labels)
    check_counts(added, targets.values[:, len(old.labels) :])
    say(f"Correcting {parent.version} with {len(examples):,} rows." + (f" New labels: {listed(added)}." * bool(added)))
    kept = old.model_dump(include={"input", "preparation", "unit", "uncertain_below"})
    thresholds = dict.fromkeys(added, NEW_THRESHOLD) if old.task == "multilabel" else {}
    training = {**old.training, "from": str(parent.version)}
    manifest = Manifest(
        **kept, task=targets.task, labels=labels, thresholds=old.thresholds | thresholds, training=training
    )
    return manifest, targets


def _read_scored(path: Path | None, manifest: Manifest, options: Options) -> Examples[Any] | None:
    if not path:
        return None
    examples = _without_mixed(read_for_model(path, manifest, options.columns._replace(group=None), "test"), manifest)
    encode_targets(examples, manifest.task, manifest.labels)
    return examples


def _cross_validate(lesson: Lesson, learn: Callable[[Lesson], Correction], folds: Integers) -> Floats:
    """Each reading's logits from a correction that never saw its row."""
    if not folds.any():
        raise InputError(
            "All the rows are one text, image or group, so none can be held out. Add more, or give --test."
        )
    logits = np.zeros(lesson.expected.shape, np.float32)
    for fold in track(np.unique(folds), "Cross-validating"):
        correction = learn(lesson.of_rows(folds != fold))
        logits[folds[lesson.owners] == fold] = correction(lesson.of_rows(folds == fold).readings).logits
    return logits


def _pooled(logits: Floats, owners: Integers, manifest: Manifest) -> Floats:
    """Scores for each row, as the service would give them."""
    scores = activate(logits, manifest.task)
    if manifest.unit == "whole":
        return scores
    rows = np.split(scores, np.flatnonzero(np.diff(owners)) + 1)
    return np.array([pool_scores(row, manifest.labels, multilabel=manifest.task == "multilabel") for row in rows])


def _card(parent: Parent, rows: int, *, cross_validated: bool) -> Card:
    method = f"{FOLDS}-fold cross-validation on those rows" if cross_validated else "separate test data"
    data = (
        f"This is {parent.model.version}, corrected with {rows:,} rows. That version's card names the data behind it, "
        f"whose terms and limits still apply. The scores are from {method}."
    )
    carried = [parent.folder / file for file in (REPLAY_FILE, CHECK_FILE)]
    return Card({"Data": data}, files={file.name: file.read_bytes() for file in carried if file.exists()})
