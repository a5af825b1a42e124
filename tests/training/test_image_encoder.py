"""Image models on a pretrained backbone."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from hypersinh import Analyser
from hypersinh.errors import InputError
from hypersinh.training import evaluate_model, train_image, tune_image
from hypersinh.training.data.examples import picture_pixels
from hypersinh.training.features import backbones
from hypersinh.training.features.datasets import choose_image_features, image_dataset
from hypersinh.training.options import ImageOptions
from tests.support.tiny_models import picture
from tests.support.training_data import COLOURS, coloured, write_folders

QUICK = {"image_size": 32, "epochs": 6, "learning_rate": 0.05, "dropout": 0}


@pytest.fixture
def backbone(tmp_path):
    """A ResNet of eight channels and random weights, saved as timm saves one."""
    random, weights, folder = np.random.default_rng(0), {}, tmp_path / "backbone"

    def convolution(name, norm, inputs, side):
        weights[f"{name}.weight"] = random.normal(0, 1 / side / inputs**0.5, (8, inputs, side, side)).astype("f")
        for part, value in {"weight": 1, "bias": 0.2, "running_mean": 0, "running_var": 1}.items():
            weights[f"{norm}.{part}"] = np.full(8, value, "f")

    convolution("conv1", "bn1", 3, 7)
    for block in (f"layer{stage}.0" for stage in range(1, 5)):
        convolution(f"{block}.conv1", f"{block}.bn1", 8, 3)
        convolution(f"{block}.conv2", f"{block}.bn2", 8, 3)
        convolution(f"{block}.downsample.0", f"{block}.downsample.1", 8, 1)
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    config = {"architecture": "resnet18", "pretrained_cfg": {"mean": [0.5] * 3, "std": [0.25] * 3}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_a_tuned_version_holds_all_it_needs_and_can_be_corrected(backbone, photos, tmp_path, capsys):
    trained = tune_image(photos, "a", backbone=str(backbone), mirror=True, trials=1, **QUICK)
    assert "Frozen ResNet-18 with logistic regression" in (trained.version.folder / "card.md").read_text()
    assert trained.version.manifest().training["backbone"].startswith("sha256:")
    shutil.rmtree(backbone)
    assert evaluate_model("a", write_folders(tmp_path / "new", each=3, seed=1)).summary["accuracy"] == 1
    assert train_image(write_folders(tmp_path / "more", ["yellow"], 8), "a", from_="a").live
    answers = Analyser().images([picture(colour) for colour in COLOURS.values()], "a").results
    assert [answer.predictions["a"].label for answer in answers] == list(COLOURS)


@pytest.mark.parametrize(
    ("options", "count", "side", "kind"),
    [
        ({}, 300, 500, "encoder"),
        ({}, 50_000, 500, "encoder"),
        ({}, 300, 32, "encoder"),
        ({}, 50_000, 32, "pixels"),
        ({}, 300, 28, "pixels"),
        ({"faces": True}, 300, 48, "pixels"),
        ({"features": "pixels"}, 300, 500, "pixels"),
    ],
)
def test_which_features_suit_which_images(options, count, side, kind):
    assert choose_image_features(ImageOptions(**options), count, side)[0] == kind


def test_offline_the_run_says_how_to_get_the_backbone(monkeypatch, tmp_path, capsys):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(backbones, "hf_hub_download", offline)
    file = tmp_path / "a.npz"
    np.savez(file, x=np.vstack([coloured(name, 8, side=40) for name in ("red", "blue")]), y=np.arange(16) // 8)
    assert image_dataset(file, ImageOptions(), tmp_path).features.shape == (40, 40, 3)
    assert "give --backbone FOLDER" in capsys.readouterr().out
    with pytest.raises(InputError, match=r"hf download timm/resnet50\.a1_in1k .* --revision [0-9a-f]{40}"):
        image_dataset(file, ImageOptions(features="encoder"), tmp_path)


def test_a_damaged_folder_is_named(backbone):
    (backbone / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="backbone is not one"):
        backbones.load_backbone(str(backbone))


def test_the_hubs_resnet_still_knows_imagenets_ants_and_bees(shared_data):
    loaded, shape = backbones.load_backbone("resnet18"), (224, 224, 3)
    network = loaded.network(shape)
    for name, number in {"ants": 310, "bees": 309}.items():
        files = sorted((shared_data / "checks" / "ants_and_bees" / "train" / name).iterdir())[:8]
        vectors = network(np.array([picture_pixels(file, shape) for file in files], "f")).numpy().mean(axis=(1, 2))
        answers = (vectors @ loaded.weights["fc.weight"].T + loaded.weights["fc.bias"]).argmax(axis=1)
        assert (answers == number).sum() >= 4
