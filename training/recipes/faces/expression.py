"""The `expression` model: three teachers learn the votes, and then teach a small network and its ReLU twin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Floats, Integers
from hypersinh.settings import Settings
from hypersinh.store.manifest import PixelFeatures

from ...console import markdown_table, say
from ...fitting.calibration import fit_scale, with_output
from ...fitting.loop import seed_everything
from ...options import Activation
from ...pipeline import release
from ...provenance import file_record, provenance, run_identity
from ...publishing.drafts import Draft, HeldOut, assemble
from ...retraining.memory import remember
from ...scoring.scores import score
from ...supervised import PREDICTION_ROWS
from ...workspace import workspace
from ..sources import CIFAR10, FERPLUS, credits
from . import expression_networks as networks
from . import trainer
from .expression_data import LABELS, VotedFaces, read_ferplus

TEACHERS = 3
TEACHER_EPOCHS = 55
STUDENT_EPOCHS = 125
TWINS: tuple[Activation, ...] = ("hyper-sinh", "relu")
BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
LIMITS = """\
**An expression is weak evidence of a feeling.** People smile when they are anxious, and keep a still face when they \
are in pain. The labels are what strangers saw in a small grey picture, not what anyone felt.

**It has not been checked across skin tones or ages**, since the data records neither, and nor has the finding of \
faces. It is also unchecked across cultures, and on people whose faces move differently. Many of its faces are posed.

Disgust, fear and contempt have few faces, so their scores above are rough. Where its recall is low, a label's \
absence says nothing."""


def rebuild(name: str, data: Path, settings: Settings, precision: str = "float32") -> None:
    faces = read_ferplus(data)
    built = provenance({FERPLUS.title: file_record(FERPLUS.locate(data), len(faces.pixels))}, precision)
    with workspace(settings.cache_dir, name, "builtin", run_identity(built)) as folder:
        teachers = [_train(faces, ["relu"], [], seed, folder, precision)[0] for seed in range(TEACHERS)]
        twins = _train(faces, TWINS, teachers, TEACHERS, folder, precision)
        # They are calibrated and scored as they will be served.
        draft = _finish(faces, *(trainer.with_precision(twin, "float32") for twin in twins))
        draft.provenance = built
        release(draft, name, settings)


def _train(
    faces: VotedFaces, activations: Sequence[Activation], teachers: list[Any], seed: int, folder: Path, precision: str
) -> list[Any]:
    """A network for each activation: students if there are `teachers`, and otherwise a teacher."""
    say("Training the student and its twin." if teachers else f"Training teacher {seed + 1} of {TEACHERS}.")
    seed_everything(seed)
    stages, epochs = (networks.STUDENT, STUDENT_EPOCHS) if teachers else (networks.TEACHER, TEACHER_EPOCHS)
    trained, rows = [networks.expression_network(stages, len(LABELS), name) for name in activations], faces.split.train
    trained = [trainer.with_precision(network, precision) for network in trained]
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
        sections=_card_sections(faces, [predict(one, faces.majority_test_rows) for one in (network, twin)]),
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
    draft.sections["Calibration"] = _calibration_table(tested, draft.manifest.uncertain_below)
    remember(draft, pixels, train, votes)
    return draft


def _card_sections(faces: VotedFaces, outputs: list[Floats]) -> dict[str, str]:
    """`outputs` are the model's and its ReLU twin's, for the test faces that have a majority vote."""
    rows = faces.majority_test_rows
    right = [output.argmax(axis=1) == faces.top_votes[rows].argmax(axis=1) for output in outputs]
    groups = {"All": np.ones(len(rows), bool), "Not copies of a training face": np.isin(rows, faces.split.test)}
    by_majority = [[title, int(kept.sum()), *(one[kept].mean() for one in right)] for title, kept in groups.items()]
    return {
        "Data": "{:,} faces trained it, {:,} calibrated it, and {:,} tested it. ".format(*map(len, faces.split))
        + "Copies of a training face are left out of the last two. It learnt from the votes and from larger networks "
        + "that saw the same faces, while these were shifted, tilted, covered, blurred, dimmed and compressed.\n\n"
        + credits([FERPLUS])
        + "\n\nFaces reach it through the YuNet detector and the framer, a small network that checks and straightens "
        + "each one. The framer learnt from the same training faces, and from these pictures of other things:\n\n"
        + credits([CIFAR10]),
        "Test scores": "Against each face's top vote. The twin is the same network with ReLU, taught side by side "
        + "on the same batches.",
        "Under the FER+ paper's majority rule": "Single votes are dropped, and a face counts if one expression then "
        + "has over half. Published accuracies use this rule.\n\n"
        + markdown_table(["Test faces", "Count", "This model", "ReLU twin"], by_majority),
        "Limits": LIMITS,
    }


def _calibration_table(test: HeldOut, uncertain_below: float) -> str:
    best, right = test.scores.max(axis=1), test.scores.argmax(axis=1) == test.expected.argmax(axis=1)
    edges, bands = (0, *BANDS, 1), np.digitize(best, BANDS)
    groups = {f"{edges[band]:g} to {edges[band + 1]:g}": bands == band for band in range(len(BANDS) + 1)}
    error = sum(abs((best - right)[rows].sum()) for rows in groups.values()) / len(best)
    groups |= {"Marked uncertain": best < uncertain_below, "Not marked": best >= uncertain_below}
    table = [
        [title, int(rows.sum()), float(best[rows].mean()), float(right[rows].mean())]
        for title, rows in groups.items()
        if rows.any()
    ]
    return f"On the test faces, scores are {error:.3f} from the share that is right, on average.\n\n" + markdown_table(
        ["Best score", "Faces", "Mean score", "Share right"], table
    )
