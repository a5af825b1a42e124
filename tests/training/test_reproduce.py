"""`hypersinh reproduce`, on tiny stand-ins for the paper's data."""

import gzip
import json
from pathlib import Path
from statistics import fmean

import keras
import numpy as np
import pytest
from PIL import Image

from hypersinh import Analyser
from hypersinh.training.features.augmentation import Augmentation
from hypersinh.training.paper import data, report
from hypersinh.training.paper.experiments import (
    ACTIVATIONS,
    CELLS_FILE,
    EXPERIMENTS,
    MEASURES,
    PAPER_ACTIVATIONS,
    PRODUCT,
    Cell,
    read_cells,
)
from hypersinh.training.recipes import paper_images, rebuild
from hypersinh.training.recipes import paper_networks as networks
from tests.support.photos import saved
from tests.support.tiny_models import ROOT
from tests.support.training_data import text_rows, write_table

RESULTS = ROOT / "docs" / "reproduction"


def stripes(rows, seed):
    """Class n has its n-th band of pixels lit."""
    classes = np.arange(rows, dtype=np.uint8) % 3
    bands = np.arange(28)[None, :, None] // 10 == classes[:, None, None]
    return (200 * bands + np.random.default_rng(seed).integers(0, 50, (rows, 28, 28))).astype(np.uint8), classes


@pytest.fixture
def folder(tmp_path):
    (x_train, y_train), (x_test, y_test) = stripes(150, 0), stripes(30, 1)
    np.savez(tmp_path / "fashion_mnist.npz", x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
    for seed, side in enumerate(("train", "test")):
        table = write_table(tmp_path / "table.csv", text_rows(("work", "sleep"), 150, seed))
        (tmp_path / f"imdb_{side}.csv.gz").write_bytes(gzip.compress(table.read_bytes()))
    return tmp_path


@pytest.fixture
def reproduce(run, folder):
    return lambda *options: run("reproduce", "--data", folder, "--out", folder / "out", *options)


def cell(accuracy, seed=0):
    scores = dict.fromkeys(MEASURES, accuracy) if accuracy else None
    return Cell(experiment="cifar10", activation="hyper-sinh", seed=seed, scores=scores, seconds=3, device="")


def test_a_grid_prints_its_tables_keeps_its_cells_and_resumes(reproduce, folder):
    first = reproduce("--sets", "Fashion_MNIST", "--activations", "hyper-sinh")
    assert "hyper-sinh 1.000 (0.85) 1.000 (0.87) 1.000 (0.85) 1.000 (0.86)" in first.out
    second = reproduce("--sets", "fashion-mnist", "--activations", "hyper-sinh, Leaky ReLU")
    assert "1 of 2 cells are already" in second.out
    assert "leaky ReLU 1.000 1.000" in second.out
    assert len((folder / "out" / CELLS_FILE).read_text().splitlines()) == 2
    assert "leaky ReLU" in (folder / "out" / "tables.md").read_text()
    assert Image.open(folder / "out" / "accuracy.png").width > 500


def test_a_quick_run_is_kept_apart_and_the_products_cell_publishes_nothing(reproduce, folder, models_dir):
    result = reproduce("--sets", "imdb", "--activations", "relu", "--quick", "--product")
    assert "A quick run" in result.out
    assert read_cells(folder / "out") == []
    paper, product = read_cells(folder / "out" / "quick")
    assert (paper.activation, product.activation) == ("relu", "train")
    assert paper.scores["accuracy"] > 0.9
    assert product.scores["accuracy"] > 0.5
    assert not list(models_dir.glob("*/*/manifest.json"))


def test_a_cell_that_diverges_is_reported_as_it_is(reproduce, monkeypatch):
    def unscaled(*shape):
        return [keras.Input(shape), keras.layers.Rescaling(100)]

    monkeypatch.setattr(networks, "_pixels", unscaled)
    result = reproduce("--sets", "fashion-mnist", "--activations", "hyper-sinh")
    assert not result.code
    assert "- (0.85)" in result.out
    assert "1 diverged" in result.out


@pytest.mark.parametrize(
    ("accuracies", "figure", "remark"),
    [
        ((0.68, 0.70), "0.690 (0.70)", "agrees"),
        ((0.65,), "0.650 (0.70)", "0.050 below"),
        ((0.8, None), "0.800 (0.70)", "0.100 above; 1 diverged"),
    ],
)
def test_a_row_is_the_mean_of_its_seeds(accuracies, figure, remark):
    row = report.tables([cell(accuracy, seed) for seed, accuracy in enumerate(accuracies)]).splitlines()[-1]
    assert row.split(" | ")[1] == figure
    assert row.endswith(f"| {remark} |")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--sets", "svhn"), "--sets takes cifar10, fashion-mnist"),
        (("--activations", "swish"), "it got 'swish'"),
        (("--seeds", "0,x"), "--seeds takes whole numbers"),
        (("--sets", "fashion-mnist,reuters"), "reuters.npz is missing"),
    ],
)
def test_a_bad_option_is_named_before_anything_trains(reproduce, folder, options, message):
    assert message in reproduce(*options).error
    assert read_cells(folder / "out") == []


def test_damaged_files_are_named(reproduce, folder):
    (folder / "mnist.npz").write_text("not an archive")
    assert "mnist.npz is damaged, or is not MNIST" in reproduce("--sets", "mnist").error
    (folder / "out" / CELLS_FILE).write_text(cell(0.7).model_dump_json() + '\n{"experi')
    assert "Line 2 of" in reproduce("--sets", "mnist").error


def test_keras_datasets_is_the_default_source(run, tmp_path, monkeypatch):
    def offline():
        raise Exception("URL fetch failure")

    monkeypatch.setattr(keras.datasets.mnist, "load_data", lambda: (stripes(9, 0), stripes(6, 1)))
    monkeypatch.setattr(keras.datasets.cifar10, "load_data", offline)
    assert data.load("mnist", None).test.inputs.shape == (6, 28, 28, 1)
    assert "Offline, give --data" in run("reproduce", "--sets", "cifar10", "--out", tmp_path).error


def test_reuters_from_a_folder_has_the_split_that_keras_makes(tmp_path, monkeypatch):
    index = {f"w{number}": number for number in range(1, 60)}
    sequences = np.array([list(range(1, length + 2)) for length in range(50)], object)
    np.savez(tmp_path / "reuters.npz", x=sequences, y=np.arange(50) % 4)
    (tmp_path / "reuters_word_index.json").write_text(json.dumps(index))
    monkeypatch.setattr("keras.src.datasets.reuters.get_file", lambda fname, **_: str(tmp_path / fname))
    ours, theirs = data.load("reuters", tmp_path), data.load("reuters", None)
    assert ours.test.inputs.tolist() == theirs.test.inputs.tolist()
    assert ours.train.classes.tolist() == theirs.train.classes.tolist()


def test_the_word_bag_is_binary_and_knows_only_training_words():
    train, test = (
        data.LabelledInputs(np.array([text], object), np.zeros(1, int)) for text in ("a good good film", "good acting")
    )
    bags = data.PaperData(train, test).network_inputs
    assert [(bag.shape, bag.sum()) for bag in bags] == [((1, 10_000), 3), ((1, 10_000), 1)]


def test_the_networks_have_the_papers_sizes():
    built = [build("relu") for build in networks.IMAGES.values()] + [networks.word_bag("relu", 46)]
    assert [network.count_params() for network in built] == [122_570, 101_770, 34_826, 5_144_110]


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_pooling_first_is_the_papers_function(activation):
    network, pixels = networks.mnist(activation), stripes(2, 0)[0][..., None].astype(np.float32)
    values = pixels
    for index in (1, 2, 4, 3, 5, 7, 6, 8, 9, 10):  # each activation before its pooling
        values = network.layers[index](values)
    np.testing.assert_allclose(values, network(pixels), atol=1e-6)


def test_the_docs_show_the_kept_cells():
    cells, page = read_cells(RESULTS), (ROOT / "docs" / "paper.md").read_text(encoding="utf-8")
    assert report.tables(cells) + "\n" == (RESULTS / "tables.md").read_text(encoding="utf-8")
    for name, experiment in EXPERIMENTS.items():
        figures = []
        for activation in (*PAPER_ACTIVATIONS, PRODUCT):
            ours = fmean(c.scores["accuracy"] for c in cells if (c.experiment, c.activation) == (name, activation))
            published = experiment.published(activation)
            figures.append(f"{ours:.3f} ({published['accuracy']:.2f})" if published else f"{ours:.3f}")
        assert f"| {experiment.title} | {' | '.join(figures)} |" in page


@pytest.mark.parametrize(("name", "side", "channels"), [("mnist", 28, 1), ("fashion-mnist", 28, 1), ("cifar10", 32, 3)])
def test_a_recipe_rebuilds_its_model(name, side, channels, tmp_path, settings, monkeypatch):
    """Class N is a bright band at row 2N + 4."""
    classes = np.arange(300) % 10
    images = np.random.default_rng(0).integers(0, 40, (300, side, side, channels), np.uint8)
    images[np.arange(300), 2 * classes + 4] = 255
    recipe = paper_images.RECIPES[name]
    parts = {"x_train": images[:250], "y_train": classes[:250], "x_test": images[250:], "y_test": classes[250:]}
    np.savez(tmp_path / Path(recipe.source.path).name, **parts)
    monkeypatch.setitem(paper_images.RECIPES, name, recipe._replace(epochs=12, augmentation=Augmentation()))
    rebuild(name, tmp_path, settings)

    analyser, files = (
        Analyser(settings, only=[name]),
        (saved(Image.fromarray(one.squeeze()), "PNG") for one in images[250:]),
    )
    answers = [analyser.image(file, name).predictions[name] for file in files]
    assert {answer.source for answer in answers} == {"user"}
    assert np.mean(np.take(recipe.labels.split(","), classes[250:]) == [answer.label for answer in answers]) > 0.5
    assert recipe.source.credit in (settings.models_dir / name / "1/card.md").read_text()
