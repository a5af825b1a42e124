import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import onnx
import pytest
from keras import ops
from PIL import Image

from hypersinh import Analyser
from hypersinh.engines import OnnxNetwork
from hypersinh.errors import InputError
from hypersinh.store.folders import Store
from hypersinh.store.manifest import Provenance
from hypersinh.training.recipes import rebuild
from hypersinh.training.recipes.faces import detector, expression, expression_networks
from hypersinh.training.recipes.faces import framer as face_framer
from hypersinh.training.recipes.faces.augmentation import PhotoAugmentation
from hypersinh.training.recipes.faces.expression_data import LABELS, VotedFaces, read_ferplus
from hypersinh.training.recipes.faces.framer import FramerTrainer, framer_network
from hypersinh.training.recipes.faces.trainer import learning_rate, with_precision
from hypersinh.vision.faces import DETECTOR_FILE, PATCH_SHARE, PATCH_SIDE
from hypersinh.vision.regions import Region
from tests.support.photos import head, saved

FACE = np.asarray(head(48, room=1).convert("L"))
TINY_COMMAND = """
from hypersinh.cli import main
from hypersinh.training import recipes

def rebuild(*arguments, whole=recipes.rebuild, **options):  # by now, the command has chosen the backend
    from hypersinh.training.recipes.faces import expression, expression_networks as networks

    networks.STUDENT = networks.TEACHER = [networks.Stage(4, 1)]
    expression.TEACHERS = expression.TEACHER_EPOCHS = expression.STUDENT_EPOCHS = 1
    whole(*arguments, **options)

recipes.rebuild = rebuild
main()
"""


@pytest.fixture
def data(tmp_path):
    random, rows = np.random.default_rng(0), np.arange(96)
    np.savez(
        tmp_path / "ferplus.npz",
        x=random.integers(0, 256, (96, 48, 48), np.uint8),
        votes=10 * np.eye(10, dtype=np.uint8)[rows % 8],
        usage=rows // 32,
        dup_of_train=rows == 95,
    )
    np.savez(tmp_path / "cifar10.npz", x_train=random.integers(0, 256, (16, 32, 32, 3), np.uint8))
    return tmp_path


def test_the_majority_rule_drops_single_votes_and_needs_over_half():
    votes = [
        [4, 1, 1, 1, 3, 0, 0, 0, 0, 0],  # 4 of 7
        [5, 5, 0, 0, 0, 0, 0, 0, 0, 0],  # only half
        [4, 2, 0, 0, 0, 0, 0, 0, 4, 0],  # "unknown" counts against it
        [0, 9, 1, 0, 0, 0, 0, 0, 0, 0],  # a copy stays in
    ]
    faces = VotedFaces(np.zeros((4, 48, 48, 1)), np.array(votes, np.uint8), np.full(4, 2), np.arange(4) == 3)
    assert faces.majority_test_rows.tolist() == [0, 3]
    assert faces.split.test.tolist() == [0, 1, 2]
    assert faces.shares([3])[0, :3] == pytest.approx([0, 27 / 28, 1 / 28])


def test_a_file_without_the_votes_is_named(tmp_path):
    np.savez(tmp_path / "ferplus.npz", x=FACE[None])
    with pytest.raises(InputError, match="needs the arrays x, votes"):
        read_ferplus(tmp_path)


def test_the_rate_warms_up_and_falls():
    assert [learning_rate(epoch, 24) for epoch in (0, 4, 14)] == pytest.approx([0.0006, 0.003, 0.0015])


def test_degraded_faces_are_pixels_that_differ_and_still_show_the_face():
    degraded = ops.convert_to_numpy(PhotoAugmentation()(np.tile(FACE[..., None], (64, 1, 1, 1)))).reshape(64, -1)
    assert np.array_equal(degraded, degraded.astype(np.uint8))
    assert len(np.unique(degraded, axis=0)) == 64
    assert np.corrcoef(degraded.mean(axis=0), (FACE / 2 + FACE[:, ::-1] / 2).ravel())[0, 1] > 0.8


def test_the_framers_targets_frame_a_face_when_serving_follows_them(monkeypatch):
    trainer = FramerTrainer(framer_network())
    monkeypatch.setattr(trainer.augmentation, "degrade", lambda patches: patches)
    monkeypatch.setattr(trainer.augmentation, "mirror", lambda pictures: pictures)
    made = trainer.patches(np.tile(FACE.astype(np.float32), (40, 1, 1)), np.ones((40, 1, 1), bool))
    patches, is_face, corrections = map(ops.convert_to_numpy, made)

    def middle(picture, frame):
        return np.asarray(frame._replace(side=frame.side / 2).cut(Image.fromarray(picture), 8, 8)).ravel()

    likeness = []
    for patch, (right, down, zoom, turn) in zip(patches[is_face], corrections[is_face].tolist(), strict=True):
        start = Region(PATCH_SIDE / 2, PATCH_SIDE / 2, PATCH_SIDE / PATCH_SHARE)
        framed = start.moved(PATCH_SHARE * right, PATCH_SHARE * down, zoom, turn)
        likeness.append(np.corrcoef(middle(patch.astype(np.uint8), framed), middle(FACE, Region(24, 24, 48)))[0, 1])
    assert np.median(likeness) > 0.9


def test_the_recipe_resumes_and_publishes_a_face_model_with_its_card(data, settings, monkeypatch, capsys):
    for network in ("STUDENT", "TEACHER"):
        monkeypatch.setattr(expression_networks, network, [expression_networks.Stage(4, 0)])
    for setting, value in {"TEACHERS": 1, "TEACHER_EPOCHS": 1, "STUDENT_EPOCHS": 2}.items():
        monkeypatch.setattr(expression, setting, value)

    def interrupt(message):
        if message.startswith("Epoch 1/2"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hypersinh.training.fitting.loop.say", interrupt)
        rebuild("expression", data, settings)
    capsys.readouterr()
    rebuild("expression", data, settings)
    printed = capsys.readouterr().out
    assert printed.count("Resuming after epoch 1.") == 2
    assert ("Epoch 1/2" in printed, "Epoch 2/2" in printed) == (False, True)

    [face] = Analyser(settings, only=["expression"]).image(saved(Image.fromarray(FACE)), detect=False).faces
    assert (face.predictions["expression"].source, list(face.predictions["expression"].scores)) == ("user", LABELS)
    card = (settings.models_dir / "expression/1/card.md").read_text()
    assert all(words in card for words in ("On 31 rows", "ReLU twin", "Recall", "skin tones", "no licence"))
    assert "- FER+: 96 rows, SHA-256" in card


def test_mixed_precision_computes_in_bfloat16_and_is_undone_exactly():
    network = expression_networks.expression_network([expression_networks.Stage(4, 1)], 8, "hyper-sinh")
    mixed, faces = with_precision(network, "mixed_bfloat16"), FACE[None, ..., None].astype(np.float32)
    assert [layer.compute_dtype for layer in mixed.layers[1:]] == ["bfloat16"] * (len(mixed.layers) - 2) + ["float32"]
    assert np.array_equal(with_precision(mixed, "float32")(faces), network(faces))


def test_options_that_cannot_be_met_are_explained(data, run, monkeypatch):
    for variable in ("KERAS_BACKEND", "JAX_DEFAULT_MATMUL_PRECISION"):
        monkeypatch.setenv(variable, "")  # so that what the command sets is undone
    monkeypatch.setitem(sys.modules, "jax", None)
    assert "only for expression and face-framer" in run("train", "builtin", "mnist", "--data", data, "--bfloat16").error
    assert "install 'hypersinh[jax]'" in run("train", "builtin", "expression", "--data", data, "--backend", "jax").error


@pytest.mark.skipif(not find_spec("jax"), reason="The jax extra is not installed.")
def test_a_model_trained_by_jax_in_bfloat16_is_served_alike_by_tensorflow_and_onnx(data, settings):
    command = "train", "builtin", "expression", "--data", data, "--backend", "jax", "--bfloat16"
    environment = os.environ | {"HYPERSINH_MODELS_DIR": str(settings.models_dir)}
    subprocess.run([sys.executable, "-c", TINY_COMMAND, *command], env=environment, check=True)
    backend = Store(settings.models_dir).live("expression").manifest().provenance.backend
    assert (backend.name, backend.precision) == ("jax", "mixed_bfloat16")
    by_onnx, by_keras = (
        Analyser(engine=engine, only=["expression"]).image(saved(Image.fromarray(FACE)), detect=False).faces[0]
        for engine in ("onnx", "keras")
    )
    assert by_onnx.predictions["expression"].scores == pytest.approx(
        by_keras.predictions["expression"].scores, abs=1e-4
    )


def test_the_framer_is_rebuilt_beside_the_models(data, settings, monkeypatch):
    monkeypatch.setattr(face_framer, "EPOCHS", 1)
    rebuild("face-framer", data, settings, bfloat16=True)
    framer = OnnxNetwork(settings.models_dir / "framer.onnx")
    built = Provenance.model_validate_json(framer.metadata["provenance"])
    assert ([record.rows for record in built.data.values()], built.backend.precision) == ([32, 16], "mixed_bfloat16")
    outputs = framer(np.zeros((3, PATCH_SIDE, PATCH_SIDE, 1), np.float32))
    assert outputs.shape == (3, 5)
    assert np.isfinite(outputs).all()


def test_the_detectors_recipe_gives_the_shipped_network_apart_from_its_weights():
    def layout(model):
        return [(node.op_type, node.input, [one.t.dims or one for one in node.attribute]) for node in model.graph.node]

    rebuilt = detector.yunet(lambda name, *shape: np.zeros(shape, np.float32))
    assert layout(rebuilt) == layout(onnx.load(DETECTOR_FILE))
