"""`train --from`: teaches a model corrections and new labels, and keeps what it knew.

Every row is learnt. Its scores come from cross-validation, in which each row is held out once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Array, Integers
from hypersinh.cli.options import flag
from hypersinh.errors import InputError
from hypersinh.store.catalogue import Catalogue
from hypersinh.store.manifest import Manifest
from hypersinh.store.model import Model
from hypersinh.text.pooling import MIXED, SIDES

from . import plots
from .cards import Card
from .comparison import Contest
from .console import say, track
from .correction import Lesson, solve
from .datasets import text_contents
from .examples import Examples
from .finishing import Finished
from .gathering import read_for_model
from .memory import MEMORY_FILE, Memory
from .options import Hyperparameters, ImageOptions, Options, TextOptions
from .parent import REPLAY_FILE, Parent
from .promotion import CHECK_FILE, Evidence, check_sets
from .readout import Correction, Readings
from .scoring import score
from .splits import deal_folds, find_families
from .targets import check_counts, encode_targets, found_labels, label_key, listed, merge_labels
from .workspace import fingerprint

FOLDS = 5
CAUTIONS = (1, 2, 4, 8, 16)
UNCHECKED_CAUTION = 2
SPARE_SHARE = 0.5  # of the allowance, since a choice made on a check set flatters its score there
LEAST_LEARNT = 0.75
NEW_THRESHOLD = 0.3  # under a half, since anchors that have the new label unasked pull its scores down
UNUSED = (*Hyperparameters._fields, "validation", "features", "image_size", "mirror")


def retrain(data: Path, options: TextOptions | ImageOptions, catalogue: Catalogue) -> tuple[Finished, Evidence]:
    model = _find_parent(options, catalogue)
    examples = _without_mixed(read_for_model(data, model.manifest, options.columns, "train"), model.manifest)
    manifest = _extend(model, examples)
    test, check = (_read_scored(path, manifest, options) for path in (options.test, options.check))

    parent = Parent(model)
    lesson = parent.lesson(examples, manifest)
    contents: Sequence[str | bytes] = (
        text_contents(examples.inputs) if manifest.input == "text" else list(map(fingerprint, lesson.readings.features))
    )
    anchors = parent.anchors(set(contents))
    if not anchors and lesson.targets.values[:, len(model.manifest.labels) :].any(axis=1).all():
        raise InputError(f"{model.version} keeps nothing of its training data. Add rows of its own labels as well.")
    checks = [parent.lesson(rows, manifest) for rows in check_sets(model.version, check).values()]
    caution, correction = _learn(lesson, anchors, checks, model.manifest, manifest)
    if manifest.task != "regression":
        right = (lesson.answers(manifest, correction) == lesson.targets.values).all(axis=1).sum()
        say(f"It now gives {right:,} of the {len(examples):,} rows exactly their labels.")

    held_out = parent.lesson(test, manifest) if test else lesson
    if test:
        answers = held_out.answers(manifest, correction)
    else:
        folds = deal_folds(lesson.targets, find_families(contents, examples.groups), FOLDS)
        answers = _cross_validate(lesson, folds, anchors, manifest, caution)
    results = manifest.task, manifest.labels, held_out.targets.values
    scores, baseline = score(*results, answers), score(*results, held_out.answers(model.manifest))

    card = _card(parent, len(examples), cross_validated=not test)
    card.sections["Test scores"] = scores.tables({str(model.version): baseline})
    card.pictures["confusion"] = plots.confusion(*results, answers)
    kept = parent.memory.corrected(correction) if parent.memory else None
    memory = Memory.join([kept, Memory.of(correction(lesson.readings), manifest)])
    card.files[MEMORY_FILE] = memory.to_bytes() if memory else b""
    network, sample = parent.readout.corrected(correction, manifest.task), parent.prepare(examples.inputs[:16])[0]
    finished = Finished(network, manifest.model_copy(update={"scores": scores.summary}), card, scores, sample)
    return finished, Evidence(test or examples, check, model.version, answers)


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


def _extend(parent: Model, examples: Examples[Any]) -> Manifest:
    """The parent's manifest with any new labels."""
    old = parent.manifest
    labels = old.labels if old.task == "regression" else merge_labels(old.labels, found_labels(examples))
    added = labels[len(old.labels) :]
    targets = encode_targets(examples, "multiclass" if old.task == "binary" and added else old.task, labels)
    check_counts(added, targets.values[:, len(old.labels) :])
    say(f"Correcting {parent.version} with {len(examples):,} rows." + (f" New labels: {listed(added)}." * bool(added)))
    kept = old.model_dump(include={"input", "preparation", "unit", "uncertain_below"})
    thresholds = dict.fromkeys(added, NEW_THRESHOLD) if old.task == "multilabel" else {}
    training = {**old.training, "from": str(parent.version)}
    return Manifest(**kept, task=targets.task, labels=labels, thresholds=old.thresholds | thresholds, training=training)


def _read_scored(path: Path | None, manifest: Manifest, options: Options) -> Examples[Any] | None:
    if not path:
        return None
    examples = _without_mixed(read_for_model(path, manifest, options.columns._replace(group=None), "test"), manifest)
    encode_targets(examples, manifest.task, manifest.labels)
    return examples


def _learn(
    lesson: Lesson, anchors: Readings | None, checks: list[Lesson], old: Manifest, new: Manifest
) -> tuple[float, Correction]:
    """The boldest correction that the check sets bear with room to spare, or else bear at all.

    One that no longer learns the rows is never chosen, so corrections that do harm fail the check in the open.
    """
    if not checks:
        return UNCHECKED_CAUTION, solve(lesson, anchors, new, UNCHECKED_CAUTION)
    tried: list[tuple[bool, float, Correction]] = []
    for caution in track(CAUTIONS, "Correcting"):
        correction = solve(lesson, anchors, new, caution)
        if tried and _learnt_share(lesson, correction, old, new) < LEAST_LEARNT:
            break
        contests = (Contest(check.targets, check.answers(old), check.answers(new, correction)) for check in checks)
        comparisons = [found for contest in contests for found in contest.on_check("", len(old.labels))]
        if all(comparison.within(SPARE_SHARE) for comparison in comparisons):
            return caution, correction
        tried.append((all(comparison.holds for comparison in comparisons), caution, correction))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _learnt_share(lesson: Lesson, correction: Correction, old: Manifest, new: Manifest) -> float:
    """Of the labels that the parent missed, the share now given. For regression, of its error, the share now gone."""
    expected, versions = lesson.targets.values, (lesson.answers(old), lesson.answers(new, correction))
    before, after = (np.abs(expected - answers)[(expected != 0) | (new.task == "regression")] for answers in versions)
    return float(1 - after.sum() / before.sum()) if before.any() else 1


def _cross_validate(
    lesson: Lesson, folds: Integers, anchors: Readings | None, manifest: Manifest, caution: float
) -> Array:
    """Each row's answers from a correction that never saw it."""
    if not folds.any():
        raise InputError(
            "The rows are all one text, image or group, so none can be held out. Add more, or give --test."
        )
    answers = np.zeros_like(lesson.targets.values)
    for fold in track(np.unique(folds), "Cross-validating"):
        correction = solve(lesson.of_rows(folds != fold), anchors, manifest, caution)
        answers[folds == fold] = lesson.of_rows(folds == fold).answers(manifest, correction)
    return answers


def _card(parent: Parent, rows: int, *, cross_validated: bool) -> Card:
    method = f"{FOLDS}-fold cross-validation on those rows" if cross_validated else "separate test data"
    data = (
        f"This is {parent.model.version}, corrected with {rows:,} rows. That version's card names the data behind it, "
        f"whose terms and limits still apply. The scores are from {method}."
    )
    carried = [parent.folder / file for file in (REPLAY_FILE, CHECK_FILE)]
    return Card({"Data": data}, files={file.name: file.read_bytes() for file in carried if file.exists()})
