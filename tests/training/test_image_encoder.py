"""Image models on a pretrained backbone."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from hypersinh import Analyser
from hypersinh.engines import load_keras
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


def test_faces_are_served_as_the_crops_that_were_learnt(backbone, tmp_path):
    shades = np.repeat([40, 200], 10)
    crops = (shades[:, None, None] + np.random.default_rng(0).integers(20, size=(20, 48, 48))).astype(np.uint8)
    np.savez(tmp_path / "a.npz", x=crops, y=shades)
    trained = train_image(tmp_path / "a.npz", "a", faces=True, backbone=str(backbone), epochs=6, learning_rate=0.05)
    assert trained.version.manifest().preparation.shape == (48, 48, 1)
    answers = Analyser().images([picture((45, 45, 45)), picture((210, 210, 210))], "a", detect=False).results
    assert [answer.faces[0].predictions["a"].label for answer in answers] == ["40", "200"]
    network, faces = load_keras(trained.version.folder / "model.keras"), crops[..., None].astype("f")
    np.testing.assert_array_equal(network(faces), network(faces, training=False))


@pytest.mark.parametrize(
    ("options", "count", "side", "kind"),
    [
        ({}, 300, 500, "encoder"),
        ({}, 50_000, 500, "encoder"),
        ({}, 300, 32, "encoder"),
        ({}, 50_000, 32, "pixels"),
        ({}, 300, 28, "encoder"),
        ({}, 3_000, 28, "pixels"),
        ({}, 300, 16, "pixels"),
        ({"image_size": 28}, 300, 500, "pixels"),
        ({"faces": True}, 300, 48, "encoder"),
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
    with pytest.raises(InputError, match=r"hf download timm/convnext_tiny\.fb_in22k .* --revision [0-9a-f]{40}"):
        image_dataset(file, ImageOptions(features="encoder"), tmp_path)


def test_a_hub_that_lacks_the_best_backbone_gives_the_next(monkeypatch, backbone, capsys):
    def mirror(repository, file, **_):
        if "resnet18" not in repository:
            raise ConnectionError
        return backbone / file

    monkeypatch.setattr(backbones, "hf_hub_download", mirror)
    assert backbones.best_backbone().origin.startswith("timm/resnet18.a1_in1k@")
    assert "the weaker ResNet-18" in " ".join(capsys.readouterr().out.split())


def test_the_baseline_reads_centre_crops_of_all_but_the_test_rows(backbone, tmp_path):
    pictures = np.random.default_rng(0).integers(256, size=(20, 32, 96, 3), dtype=np.uint8)
    pictures[:, :, 24:72] = 100
    np.savez(tmp_path / "a.npz", x=pictures, y=np.arange(20) % 2)
    dataset = image_dataset(tmp_path / "a.npz", ImageOptions(backbone=str(backbone), image_size=32), tmp_path)
    rows, train, test = dataset.features.baseline_inputs(dataset.split)
    assert sorted([*rows, *dataset.split.test]) == list(range(20))
    assert np.allclose(train, test[0], atol=1e-5)


def test_a_damaged_folder_is_named(backbone):
    config = backbone / "config.json"
    config.write_text(config.read_text().replace("resnet18", "convnext_tiny"))
    with pytest.raises(InputError, match="not that of a timm ConvNeXt-Tiny"):
        backbones.load_backbone(str(backbone)).network((32, 32, 3), 32, grid=1)
    (backbone / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="backbone is not one"):
        backbones.load_backbone(str(backbone))


@pytest.mark.parametrize(
    ("name", "classifier", "numbers"), [("resnet18", "fc", (310, 309)), ("convnext", "head.fc", (2702, 2658))]
)
def test_the_hubs_networks_still_know_imagenets_ants_and_bees(shared_data, name, classifier, numbers):
    loaded, shape = backbones.load_backbone(name), (224, 224, 3)
    network = loaded.network(shape, 224, grid=1)
    for answer, folder in enumerate(("ants", "bees")):
        files = sorted((shared_data / "checks" / "ants_and_bees" / "train" / folder).iterdir())[:6]
        vectors = network(np.array([picture_pixels(file, shape) for file in files], "f")).numpy()[:, 0, 0]
        logits = vectors @ loaded.weights[f"{classifier}.weight"].T + loaded.weights[f"{classifier}.bias"]
        assert (logits[:, numbers].argmax(axis=1) == answer).sum() >= 5
