"""What a run does with no options: its augmentation, its word weights, and its steadiness."""

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.text.words import bucket_ids, ngram_hashes, pad_ids
from hypersinh.training.data.splits import Split
from hypersinh.training.data.targets import Targets
from hypersinh.training.features.augmentation import Augmentation, may_mirror
from hypersinh.training.features.base import Dataset
from hypersinh.training.features.pixels import PixelGrids
from hypersinh.training.features.texts import WordBags
from hypersinh.training.supervised import fit_dataset
from tests.support.training_data import text_rows

SHAPES = {
    "plus": [".#.", "###", ".#."],
    "ring": ["###", "#.#", "###"],
    "up": [".#.", "#.#", "..."],
    "down": ["#.#", ".#.", "..."],
    "left": [".#.", "#..", ".#."],
    "right": [".#.", "..#", ".#."],
}


def split_of(rows):
    return Split(*np.split(np.arange(rows), [rows * 6 // 10, rows * 9 // 10]))


def drawings(names, each):
    """Each shape lies anywhere on noise, so that no single pixel tells them apart."""
    random = np.random.default_rng(0)
    classes = np.tile(np.arange(len(names)), each)
    images = random.integers(0, 60, (len(classes), 16, 16, 1), np.uint8)
    for image, index, (top, left) in zip(images, classes, random.integers(2, 12, (len(classes), 2)), strict=True):
        image[top : top + 3, left : left + 3][np.array([list(row) for row in SHAPES[names[index]]]) == "#"] = 255
    return images, Targets("multiclass", list(names), np.eye(len(names), dtype=np.float32)[classes])


@pytest.mark.parametrize(
    ("names", "each", "mirrored"),
    [
        (("plus", "ring"), 300, True),
        (("up", "down"), 300, True),
        (("left", "right"), 300, False),
        (("left", "right"), 70, False),
        (("plus", "ring", "up", "left", "right"), 70, False),
        (("plus", "ring"), 20, False),
    ],
)
def test_images_are_mirrored_only_when_the_data_shows_that_labels_hold(names, each, mirrored):
    images, targets = drawings(names, each)
    assert may_mirror(lambda rows: images[rows].astype(np.float32), targets, split_of(len(images)))[0] == mirrored


def test_images_for_regression_are_left_as_they_are_unless_asked(tmp_path):
    images, _ = drawings(("plus",), 100)
    features = PixelGrids(list(images), (16, 16, 1), tmp_path)
    targets = Targets("regression", ["position"], np.arange(100.0)[:, None])
    features.choose_augmentation(targets, split_of(100))
    assert np.array_equal(features.training_batch(np.arange(100), np.random.default_rng(0)), images)
    features.choose_augmentation(targets, split_of(100), mirror=True)
    assert features.augmentation.mirror


@given(st.integers(0, 2), st.booleans(), st.integers(0, 99))
def test_augmentation_moves_a_dot_no_further_than_it_may(shift, mirror, seed):
    images = np.zeros((40, 9, 12, 1))
    images[:, 4, 3] = 1
    _, rows, columns, _ = np.nonzero(Augmentation(shift, mirror).apply(images, np.random.default_rng(seed)))
    assert len(rows) == len(images)
    assert np.abs(rows - 4).max() == shift
    assert np.abs(np.minimum(columns, 11 - columns) - 3).max() == shift
    assert (columns > 5).any() == mirror


@pytest.fixture
def words():
    texts, labels = zip(*text_rows(each=60), strict=True)
    order = np.random.default_rng(0).permutation(len(texts))
    names, classes = np.unique(labels, return_inverse=True)
    targets, split = (
        Targets("multiclass", list(names), np.eye(3, dtype=np.float32)[classes[order]]),
        split_of(len(texts)),
    )
    return Dataset("text", WordBags([texts[row] for row in order], targets, split), targets, split)


@pytest.fixture
def pictures(tmp_path):
    images, targets = drawings(("plus", "ring", "up"), 80)
    return Dataset("image", PixelGrids(list(images), (16, 16, 1), tmp_path), targets, split_of(len(images)))


@pytest.mark.parametrize(("kind", "layers", "units"), [("words", 6, 128), ("pictures", 7, 16)])
def test_deep_networks_stay_steady_and_learn_at_a_rate_of_one_hundredth(kind, layers, units, request):
    dataset = request.getfixturevalue(kind)
    choices = dataset.features.defaults(len(dataset.split.train))
    fit = fit_dataset(dataset, choices._replace(layers=layers, units=units, learning_rate=0.01, epochs=20), None)
    guessing = np.log(3)
    assert max(fit.history.loss) < 2 * guessing
    assert fit.history.validation_loss[-1] < guessing / 2


def test_a_word_that_training_never_saw_changes_nothing(words):
    keras.utils.set_random_seed(0)
    network, buckets = (
        words.features.network(3, words.features.defaults(100)),
        words.features.preparer.preparation.buckets,
    )
    texts = ["boss deadline", "boss deadline xylophone", "boss mother"]
    plain, unknown, known = np.asarray(network(pad_ids([bucket_ids(ngram_hashes(text), buckets) for text in texts])))
    assert unknown == pytest.approx(plain, rel=1e-4)
    assert known != pytest.approx(plain, rel=0.01)
