"""What the `expression` model's card says."""

import numpy as np

from hypersinh.arrays import Floats

from ...console import markdown_table
from ...publishing.drafts import HeldOut
from ..sources import CIFAR10, credits
from .expression_data import FERPLUS, VotedFaces

BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
LIMITS = """\
**An expression is weak evidence of a feeling.** People smile when they are anxious, and keep a still face when they \
are in pain. The labels are what strangers saw in a small grey picture, not what anyone felt.

**It has not been checked across skin tones or ages**, since the data records neither, and nor has the finding of \
faces. It is also unchecked across cultures, and on people whose faces move differently. Many of its faces are posed.

Disgust, fear and contempt have few faces, so their scores above are rough. Where its recall is low, a label's \
absence says nothing."""


def card_sections(faces: VotedFaces, outputs: list[Floats]) -> dict[str, str]:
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
        + "\n\nFaces reach it through dlib's HOG detector and the framer, a small network that checks and straightens "
        + "each one. The framer learnt from the same training faces, and from these pictures of other things:\n\n"
        + credits([CIFAR10]),
        "Test scores": "Against each face's top vote. The twin is the same network with ReLU, taught side by side "
        + "on the same batches.",
        "Under the FER+ paper's majority rule": "Single votes are dropped, and a face counts if one expression then "
        + "has over half. Published accuracies use this rule.\n\n"
        + markdown_table(["Test faces", "Count", "This model", "ReLU twin"], by_majority),
        "Limits": LIMITS,
    }


def calibration_table(test: HeldOut, uncertain_below: float) -> str:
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
