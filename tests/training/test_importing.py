"""`models import`: someone's own Keras image model."""

import keras
import numpy as np
import pytest
from keras import layers

from hypersinh import Analyser
from hypersinh.training import train_image
from tests.support.tiny_models import picture
from tests.support.training_data import COLOURS, write_folders

CHANNEL_MEANS = np.array([0.2, 0.8, 0.4])


def save(folder, *stack, shape=(8, 8, 3)):
    """A model whose outputs follow the mean of each channel."""
    model = keras.Sequential([keras.Input(shape), *stack])
    for layer in stack:
        if isinstance(layer, layers.Dense):
            layer.kernel.assign(np.eye(*layer.kernel.shape, dtype=np.float32))
    model.save(folder / "own.keras")
    return folder / "own.keras"


def answer(colour=(51, 204, 102)):
    return Analyser().image(picture(colour), "own").predictions["own"]


def test_logits_are_served_through_a_softmax_with_pixels_from_0_to_1(run, tmp_path):
    file = save(tmp_path, layers.GlobalAveragePooling2D(), layers.Dense(3))
    assert run("models", "import", file, "--name", "own", "--labels", "r, g, b").code == 0
    expected = np.exp(CHANNEL_MEANS) / np.exp(CHANNEL_MEANS).sum()
    assert answer().scores == pytest.approx(dict(zip("rgb", expected, strict=True)), abs=1e-4)


def test_a_model_that_rescales_and_ends_in_sigmoids_is_left_as_it_is(run, tmp_path):
    file = save(tmp_path, layers.Rescaling(1 / 255), layers.GlobalAveragePooling2D(), layers.Dense(3, "sigmoid"))
    assert "read as multilabel, with pixels in 0-255" in run("models", "import", file, "--name", "own").out
    assert list(answer().scores.values()) == pytest.approx(1 / (1 + np.exp(-CHANNEL_MEANS)), abs=1e-4)


def test_an_imported_model_can_be_corrected(run, tmp_path):
    file = save(tmp_path, layers.GlobalAveragePooling2D(), layers.Dense(3, "softmax"))
    run("models", "import", file, "--name", "own", "--labels", "red,green,blue")
    alone = run("train", "image", write_folders(tmp_path / "a", ["yellow"]), "--name", "own", "--from", "own")
    assert "Add rows of its own labels" in alone.error
    assert train_image(write_folders(tmp_path / "b", COLOURS, each=6), "own", from_="own").live
    assert [answer(colour).label for colour in COLOURS.values()] == list(COLOURS)


def test_what_cannot_be_served_is_explained(run, tmp_path, models_dir):
    def error(file, *options):
        return run("models", "import", file, "--name", "own", *options).error

    assert "needs 2 different labels" in error(save(tmp_path, layers.Flatten(), layers.Dense(2)), "--labels", "a,a")
    assert "must take one image of fixed size" in error(save(tmp_path, layers.Dense(2), shape=(5,)))
    assert "safe mode" in error(save(tmp_path, layers.Flatten(), layers.Lambda(lambda x: x * 2), layers.Dense(2)))
    (tmp_path / "own.keras").write_text("not a model")
    assert "own.keras does not load" in error(tmp_path / "own.keras")
    assert not models_dir.exists()
