"""`models import`: someone's own Keras image model."""

import hashlib

import keras
import numpy as np
import pytest
from keras import applications, layers
from keras.src.applications import convnext, efficientnet

from hypersinh import Analyser
from hypersinh.engines import load_keras
from hypersinh.training import train_image
from hypersinh.training.publishing.foreign_layers import expected_pixels, scale_pixels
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
    assert f"imported file: SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()}" in run("models", "show", "own").out


def test_a_model_that_rescales_and_ends_in_sigmoids_is_left_as_it_is(run, tmp_path):
    file = save(tmp_path, layers.Rescaling(1 / 255), layers.GlobalAveragePooling2D(), layers.Dense(3, "sigmoid"))
    assert "read as multilabel, with pixels in 0-255" in run("models", "import", file, "--name", "own").out
    assert list(answer().scores.values()) == pytest.approx(1 / (1 + np.exp(-CHANNEL_MEANS)), abs=1e-4)


SMALL = {"weights": None, "input_shape": (32, 32, 3), "classes": 3}
BLOCKS = efficientnet.DEFAULT_BLOCKS_ARGS[:1]


@pytest.mark.parametrize(
    "build",
    [
        lambda: efficientnet.EfficientNet(0.25, 0.25, 32, blocks_args=BLOCKS, **SMALL),
        lambda: convnext.ConvNeXt([1, 0, 0, 1], [12] * 4, drop_path_rate=0.1, **SMALL),
    ],
    ids=["EfficientNet", "ConvNeXt"],
)
def test_a_keras_application_is_served_with_its_own_scores(build, run, tmp_path):
    model, random = build(), np.random.default_rng(0)
    for weight in model.weights:  # untrained, it would give every picture the same scores
        weight.assign(random.uniform(0.5 if "variance" in weight.name else -0.7, 0.7, weight.shape))
    model.save(tmp_path / "own.keras")
    result = run("models", "import", tmp_path / "own.keras", "--name", "own")
    assert (result.error, "pixels in 0-255" in result.out) == ("", True)
    expected = load_keras(tmp_path / "own.keras")
    scores = expected(np.full((1, 32, 32, 3), (51, 204, 102), np.float32)).numpy()[0]
    assert list(answer().scores.values()) == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize(
    ("layer", "family"),
    [
        ("conv2_block1_0_bn", applications.resnet),
        ("conv2_block1_concat", applications.densenet),
        ("conv_dw_1", applications.mobilenet),
    ],
)
def test_an_application_gets_what_its_preprocess_input_gives_unless_it_holds_that(layer, family):
    pixels, inputs = np.random.default_rng(0).uniform(0, 255, (1, 8, 8, 3)).astype("f"), keras.Input((8, 8, 3))
    base = keras.Sequential([keras.Input((8, 8, 3)), layers.Conv2D(1, 1, name=layer)])
    scaled = scale_pixels(pixels, expected_pixels(base)).numpy()
    assert scaled == pytest.approx(family.preprocess_input(pixels.copy()), abs=1e-4)
    assert expected_pixels(keras.Model(inputs, base(family.preprocess_input(inputs)))) == "0-255"


def test_augmentation_is_off_and_a_model_of_any_size_is_given_one(run, tmp_path):
    inputs = keras.Input((None, None, 3))
    augmented = keras.Sequential([layers.RandomFlip(), layers.RandomRotation(0.1), layers.Dropout(0.5)])(inputs)
    means = layers.GlobalAveragePooling2D()(layers.Rescaling(2, -1)(augmented))
    keras.Model(inputs, layers.Activation("sigmoid")(means)).save(tmp_path / "own.keras")
    assert "at 12 x 12" in run("models", "import", tmp_path / "own.keras", "--name", "own", "--image-size", 12).out
    assert list(answer().scores.values()) == pytest.approx(1 / (1 + np.exp(1 - 2 * CHANNEL_MEANS)), abs=1e-4)


def test_a_half_precision_model_that_holds_its_preprocess_input_is_served(run, tmp_path):
    inputs = keras.Input((8, 8, 3))
    means = layers.GlobalAveragePooling2D(dtype="mixed_float16")(applications.resnet.preprocess_input(inputs))
    keras.Model(inputs, means).save(tmp_path / "own.keras")
    assert run("models", "import", tmp_path / "own.keras", "--name", "own", "--task", "regression").error == ""
    assert list(answer().values.values()) == pytest.approx([102 - 103.939, 204 - 116.779, 51 - 123.68], abs=1e-3)


def test_an_imported_model_can_be_corrected(run, tmp_path):
    file = save(tmp_path, layers.RandomFlip(), layers.GlobalAveragePooling2D(), layers.Dense(3, "softmax"))
    run("models", "import", file, "--name", "own", "--labels", "red,green,blue")
    alone = run("train", "image", write_folders(tmp_path / "a", ["yellow"]), "--name", "own", "--from", "own")
    assert "Add rows of its own labels" in alone.error
    assert train_image(write_folders(tmp_path / "b", COLOURS, each=6), "own", from_="own").live
    assert [answer(colour).label for colour in COLOURS.values()] == list(COLOURS)


def test_what_cannot_be_served_is_explained(run, tmp_path, models_dir):
    def error(file, *options):
        return run("models", "import", file, "--name", "own", *options).error

    assert "needs 2 different labels" in error(save(tmp_path, layers.Flatten(), layers.Dense(2)), "--labels", "a,a")
    assert "must take one image" in error(save(tmp_path, layers.Dense(2), shape=(5,)))
    assert "safe mode" in error(save(tmp_path, layers.Flatten(), layers.Lambda(lambda x: x * 2), layers.Dense(2)))
    (tmp_path / "own.keras").write_text("not a model")
    assert "own.keras does not load" in error(tmp_path / "own.keras")
    assert not models_dir.exists()
