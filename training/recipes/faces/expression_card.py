"""Scores the `expression` model on the test faces, and writes what its card says."""

from collections.abc import Callable

import numpy as np

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.store.manifest import Manifest

from ...console import markdown_table
from ...publishing.cards import Card
from ...scoring import plots
from ...scoring.scores import Scores, decide, score
from ..sources import CIFAR10, credits
from .expression_data import FERPLUS, LABELS, VotedFaces

BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
LIMITS = """\
**An expression is weak evidence of a feeling.** People smile when they are anxious, and keep a still face when they \
are in pain. The labels are what strangers saw in a small grey picture, not what anyone felt.

**It has not been checked across skin tones or ages**, since the data records neither, and nor has the finding of \
faces. It is also unchecked across cultures, and on people whose faces move differently. Many of its faces are posed.

Disgust, fear and contempt have few faces, so their scores above are rough. Where its recall is low, a label's \
absence says nothing."""


def describe(faces: VotedFaces, manifest: Manifest, read: Callable[[Integers], list[Floats]]) -> tuple[Card, Scores]:
    """`read` gives the model's scores and its ReLU twin's, for some rows."""
    test, majority = faces.split.test, faces.majority_test_rows
    rows = np.union1d(test, majority)
    outputs = read(rows)

    def scored(chosen: Integers) -> list[Scores]:
        answers = (decide(output[np.isin(rows, chosen)], manifest) for output in outputs)
        return [score(manifest.task, LABELS, faces.top_votes[chosen], given) for given in answers]

    ours, twin = scored(test)
    by_majority = [
        [title, len(chosen), *(scores.summary["accuracy"] for scores in scored(chosen))]
        for title, chosen in (("All", majority), ("Not copies of a training face", np.intersect1d(majority, test)))
    ]
    chances, expected = outputs[0][np.isin(rows, test)], faces.top_votes[test]
    right = chances.argmax(axis=1) == expected.argmax(axis=1)
    sections = {
        "Data": "{:,} faces trained it, {:,} calibrated it, and {:,} tested it. ".format(*map(len, faces.split))
        + "Copies of a training face are left out of the last two. It learnt from the votes and from larger networks "
        + "that saw the same faces, while these were shifted, tilted, covered, blurred, dimmed and compressed.\n\n"
        + credits([FERPLUS])
        + "\n\nFaces reach it through dlib's HOG detector and the framer, a small network that checks and straightens "
        + "each one. The framer learnt from the same training faces, and from these pictures of other things:\n\n"
        + credits([CIFAR10]),
        "Test scores": "Against each face's top vote. The twin is the same network with ReLU, taught side by side "
        + "on the same batches.\n\n"
        + ours.tables({"ReLU twin": twin}),
        "Under the FER+ paper's majority rule": "Single votes are dropped, and a face counts if one expression then "
        + "has over half. Published accuracies use this rule.\n\n"
        + markdown_table(["Test faces", "Count", "This model", "ReLU twin"], by_majority),
        "Calibration": _calibration(chances.max(axis=1), right, manifest.uncertain_below),
        "Limits": LIMITS,
    }
    confusion = plots.confusion(manifest.task, LABELS, expected, decide(chances, manifest))
    return Card(sections, {"confusion": confusion}), ours


def _calibration(best: Floats, right: Array, uncertain_below: float) -> str:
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
