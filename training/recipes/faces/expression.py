"""The `expression` model: three teachers learn the votes, and then teach a small network and its ReLU twin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Floats, Integers
from hypersinh.settings import Settings
from hypersinh.store.manifest import PixelFeatures

from ...console import say
from ...fitting.calibration import fit_scale, with_output
from ...fitting.loop import seed_everything
from ...options import Activation
from ...pipeline import release
from ...publishing.drafts import Draft, HeldOut, assemble
from ...retraining.memory import remember
from ...scoring.scores import score
from ...supervised import PREDICTION_ROWS
from ...workspace import workspace
from . import expression_networks as networks
from . import trainer
from .expression_card import calibration_table, card_sections
from .expression_data import LABELS, VotedFaces, read_ferplus

TEACHERS = 3
TEACHER_EPOCHS = 55
STUDENT_EPOCHS = 125
TWINS: tuple[Activation, ...] = ("hyper-sinh", "relu")


def rebuild(name: str, data: Path, settings: Settings) -> None:
    faces = read_ferplus(data)
    with workspace(settings.cache_dir, name, "builtin") as folder:
        teachers = [_train(faces, ["relu"], [], seed, folder)[0] for seed in range(TEACHERS)]
        release(_finish(faces, *_train(faces, TWINS, teachers, TEACHERS, folder)), name, settings)


def _train(
    faces: VotedFaces, activations: Sequence[Activation], teachers: list[Any], seed: int, folder: Path
) -> list[Any]:
    """A network for each activation: students if there are `teachers`, and otherwise a teacher."""
    say("Training the student and its twin." if teachers else f"Training teacher {seed + 1} of {TEACHERS}.")
    seed_everything(seed)
    stages, epochs = (networks.STUDENT, STUDENT_EPOCHS) if teachers else (networks.TEACHER, TEACHER_EPOCHS)
    trained, rows = [networks.expression_network(stages, len(LABELS), name) for name in activations], faces.split.train
    networks.ExpressionTrainer(trained, teachers, seed).train(
        faces.pixels[rows], faces.shares(rows), epochs, folder / f"{seed}.npz"
    )
    return trained


def _finish(faces: VotedFaces, student: Any, twin: Any) -> Draft:
    def pixels(rows: Integers) -> Floats:
        return faces.pixels[rows].astype(np.float32)

    def predict(network: Any, rows: Integers) -> Floats:
        return np.asarray(network.predict(pixels(rows), PREDICTION_ROWS, verbose=0))

    (train, validation, test), votes = faces.split, faces.top_votes
    scale, _ = fit_scale(predict(student, validation), votes[validation], "multiclass")
    network = with_output(student, "multiclass", scale)
    twin_answers = np.eye(len(LABELS))[predict(twin, test).argmax(axis=1)]
    draft = assemble(
        network,
        pixels(validation),
        validation=HeldOut(predict(network, validation), votes[validation]),
        test=(tested := HeldOut(predict(network, test), votes[test])),
        baselines={"ReLU twin": score("multiclass", LABELS, votes[test], twin_answers)},
        sections=card_sections(faces, [predict(one, faces.majority_test_rows) for one in (network, twin)]),
        input="face",
        task="multiclass",
        labels=LABELS,
        preparation=PixelFeatures(shape=networks.SHAPE),
        training={
            "activation": TWINS[0],
            "weights": student.count_params(),
            "epochs": STUDENT_EPOCHS,
            "batch_size": networks.BATCH_SIZE,
            "learning_rate": trainer.LEARNING_RATE,
            "weight_decay": trainer.WEIGHT_DECAY,
            "dropout": networks.DROPOUT,
            "teachers": TEACHERS,
            "teacher_epochs": TEACHER_EPOCHS,
        },
    )
    draft.sections["Calibration"] = calibration_table(tested, draft.manifest.uncertain_below)
    remember(draft, pixels, train, votes)
    return draft
