"""Floors on the shipped image models' scores, through the analyser.

The digits are real handwriting. The rest are our own simple drawings, of labels that the models get right. They catch a
damaged model, swapped labels or wrongly prepared pixels, and say nothing of accuracy on photos: the cards give that.
"""

import numpy as np
import pytest
from PIL import Image, ImageOps
from sklearn.datasets import load_digits

from tests.support.drawings import FACES, GARMENTS, SCENES, drawn
from tests.support.photos import saved


def test_mnist_reads_handwriting_from_another_set(analyser):
    """300 of the 8 x 8 digits that scikit-learn installs (Alpaydin and Kaynak, 1998), enlarged to MNIST's size."""
    digits, right = load_digits(), []
    for pixels, digit in zip(digits.images[:300], digits.target, strict=False):
        picture = Image.fromarray((pixels * 255 / 16).astype(np.uint8)).resize((20, 20), Image.Resampling.BICUBIC)
        answer = analyser.image(saved(ImageOps.expand(picture, 4), "PNG"), "mnist").predictions["mnist"]
        right.append(answer.label == str(digit))
    assert np.mean(right) >= 0.78


@pytest.mark.parametrize(
    ("model", "drawings"), [("fashion-mnist", GARMENTS), ("cifar10", SCENES), ("expression", FACES)]
)
def test_drawings_get_their_labels(analyser, model, drawings):
    def read(picture):
        if model == "expression":
            return analyser.image(saved(picture, "PNG"), model, detect=False).faces[0].predictions[model].label
        return analyser.image(saved(picture, "PNG"), model).predictions[model].label

    recall = {label: np.mean([read(one) == label for one in drawn(shapes, 20)]) for label, shapes in drawings.items()}
    assert min(recall.values()) >= 0.7, recall
