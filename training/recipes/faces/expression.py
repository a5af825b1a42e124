"""The `expression` model: three teachers learn the votes, and then teach a small network and its ReLU twin."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from hypersinh.arrays import Floats, Pixels
from hypersinh.settings import Settings
from hypersinh.store.manifest import Manifest, PixelFeatures

from ...console import say
from ...fitting.calibration import fit_scale, uncertain_below, with_output
from ...fitting.finishing import REMEMBERED_ROWS, SAMPLE_ROWS, Finished
from ...fitting.loop import PREDICTION_ROWS, seed_everything
from ...options import Activation
from ...pipeline import release
from ...retraining.memory import MEMORY_FILE, memory_of
from ...workspace import load_checkpoint, save_checkpoint, workspace
from . import expression_networks as networks
from . import lessons as face_lessons
from .expression_card import describe
from .expression_data import LABELS, VotedFaces, read_ferplus

TEACHERS = 3
TEACHER_EPOCHS = 55
STUDENT_EPOCHS = 125
TWINS: tuple[Activation, ...] = ("hyper-sinh", "relu")


def rebuild(name: str, data: Path, settings: Settings) -> None:
    faces = read_ferplus(data)
    with workspace(settings.cache_dir, name, "builtin") as folder:
        release(_finish(faces, *_students(faces, folder)), name, settings)


def _students(faces: VotedFaces, folder: Path) -> list[Any]:
    seed_everything(TEACHERS)
    twins = {name: networks.expression_network(networks.STUDENT, len(LABELS), name) for name in TWINS}
    if not _restore(twins, folder):
        _teach(twins, [_teacher(faces, seed, folder) for seed in range(TEACHERS)], faces, TEACHERS, folder)
    return list(twins.values())


def _teacher(faces: VotedFaces, seed: int, folder: Path) -> Any:
    seed_everything(seed)
    teacher = networks.expression_network(networks.TEACHER, len(LABELS), "relu")
    if not _restore({f"teacher-{seed}": teacher}, folder):
        _teach({f"teacher-{seed}": teacher}, [], faces, seed, folder)
    return teacher


def _teach(pupils: dict[Any, Any], teachers: list[Any], faces: VotedFaces, seed: int, folder: Path) -> None:
    say(f"Training {' and '.join(pupils)}.")
    lesson, rows = networks.ExpressionLesson(list(pupils.values()), teachers, seed), faces.split.train
    epochs = STUDENT_EPOCHS if teachers else TEACHER_EPOCHS
    lesson.teach(faces.pixels[rows], faces.shares(rows), epochs, face_lessons.resumable(folder / f"{seed}", epochs))
    for name, pupil in pupils.items():
        save_checkpoint(folder / f"{name}.npz", {}, pupil.get_weights())


def _restore(pupils: dict[Any, Any], folder: Path) -> bool:
    """Whether an earlier run finished them. If so, they get its weights."""
    if not all((folder / f"{name}.npz").exists() for name in pupils):
        return False
    say(f"Resuming with {' and '.join(pupils)} already trained.")
    for name, pupil in pupils.items():
        pupil.set_weights(load_checkpoint(folder / f"{name}.npz")[1])
    return True


def _finish(faces: VotedFaces, student: Any, twin: Any) -> Finished:
    train, validation, _ = faces.split
    logits, expected = _predict(student, faces.pixels[validation]), faces.top_votes[validation]
    scale, _ = fit_scale(logits, expected, "multiclass")
    network = with_output(student, "multiclass", scale)
    manifest = Manifest(
        input="face",
        task="multiclass",
        labels=LABELS,
        preparation=PixelFeatures(shape=networks.SHAPE),
        uncertain_below=uncertain_below(softmax(scale * logits, axis=1), expected),
        training={
            "activation": TWINS[0],
            "weights": student.count_params(),
            "epochs": STUDENT_EPOCHS,
            "batch_size": networks.BATCH_SIZE,
            "learning_rate": face_lessons.LEARNING_RATE,
            "weight_decay": face_lessons.WEIGHT_DECAY,
            "dropout": networks.DROPOUT,
            "teachers": TEACHERS,
            "teacher_epochs": TEACHER_EPOCHS,
        },
    )
    card, scores = describe(
        faces, manifest, lambda rows: [_predict(one, faces.pixels[rows]) for one in (network, twin)]
    )
    remembered = [train[column > 0][:REMEMBERED_ROWS] for column in faces.top_votes[train].T]
    batches = (faces.pixels[rows].astype(np.float32) for rows in remembered if len(rows))
    card.files[MEMORY_FILE] = memory_of(network, manifest, batches)
    sample = faces.pixels[validation[:SAMPLE_ROWS]].astype(np.float32)
    return Finished(network, manifest.model_copy(update={"scores": scores.summary}), card, scores, sample)


def _predict(network: Any, pixels: Pixels) -> Floats:
    outputs: Floats = network.predict(pixels.astype(np.float32), PREDICTION_ROWS, verbose=0)
    return outputs
