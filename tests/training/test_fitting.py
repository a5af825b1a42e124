"""The fitting loop, calibration, and runs that go wrong."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from typing import get_args

import numpy as np
import pytest
from scipy.special import softmax

from hypersinh import Analyser
from hypersinh.engines import OnnxNetwork
from hypersinh.errors import TrainingError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.settings import Settings
from hypersinh.training.data.targets import Targets
from hypersinh.training.features.datasets import text_dataset
from hypersinh.training.fitting import loop
from hypersinh.training.fitting.calibration import fit_scale, label_thresholds, uncertain_below
from hypersinh.training.fitting.loop import compile_network, fit_epochs
from hypersinh.training.fitting.networks import vector_network, word_network
from hypersinh.training.fitting.objectives import Objective
from hypersinh.training.options import Activation, Hyperparameters, TextOptions
from hypersinh.training.publishing.saving import export_onnx
from hypersinh.training.supervised import fit_dataset
from hypersinh.training.workspace import workspace
from tests.support.training_data import QUICK, flags

KILLED_WHILE_SAVING = """
import os, runpy, signal, sys
def kill_on_export(event, arguments):
    if event == "open" and str(arguments[0]).endswith("version/model.onnx"):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill_on_export)
runpy.run_module("hypersinh.training", run_name="__main__")
"""


@pytest.fixture(scope="module")
def fit(notes):
    dataset = text_dataset(notes, TextOptions(features="words"), Catalogue(Settings()))
    usual = TextOptions(**QUICK).overriding(dataset.features.defaults(len(dataset.split.train)))
    return lambda folder=None, after=None, **changes: fit_dataset(
        dataset, usual._replace(**changes), folder, after_epoch=after
    )


@contextmanager
def unprivileged():
    """Root may write anywhere, so under root this thread gives up that Linux capability for a while."""
    if os.geteuid():
        yield
        return
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, cap_dac_override = sets[0], 1 << 1
    sets[0] &= ~cap_dac_override
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


def serving():
    return Analyser().text("my boss", ["notes"]).predictions["notes"].version


@pytest.mark.parametrize("activation", get_args(Activation))
def test_every_activation_learns_and_compiles_to_onnx(activation, fit, tmp_path):
    found = fit(activation=activation, learning_rate=0.01, epochs=12, batch_size=16)
    assert min(found.history.validation_loss) < 0.7 * np.log(3)
    described = " ".join(str(layer.get_config()) + type(layer).__name__ for layer in found.network.layers).lower()
    assert activation.replace("-", "") in described
    export_onnx(found.network, tmp_path / "model.onnx")
    ids = np.arange(256, dtype=np.int32).reshape(4, 64)
    np.testing.assert_allclose(OnnxNetwork(tmp_path / "model.onnx")(ids), found.network(ids), atol=1e-4)


def test_an_interrupted_run_resumes_to_the_same_weights_and_the_seed_matters(fit, tmp_path, capsys):
    def interrupt(history):
        if len(history.loss) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, interrupt)
    capsys.readouterr()
    resumed = fit(tmp_path)
    assert capsys.readouterr().out.startswith("Resuming after epoch 2.\nEpoch 3/6")
    straight = fit()
    assert resumed.history == straight.history
    np.testing.assert_equal(resumed.network.get_weights(), straight.network.get_weights())
    assert fit(seed=1).history != straight.history


def test_a_long_epoch_resumes_from_its_last_step(fit, tmp_path, monkeypatch, capsys):
    def interrupt(message):
        if message.startswith("Epoch 2/6, step 3/"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "say", interrupt)
        fit(tmp_path)
    resumed, straight = fit(tmp_path), fit()
    assert "Resuming at step 4 of epoch 2." in capsys.readouterr().out
    assert resumed.history.loss == pytest.approx(straight.history.loss, rel=1e-5)
    np.testing.assert_equal(resumed.network.get_weights(), straight.network.get_weights())


def test_batches_may_change_length_at_any_step():
    choices = Hyperparameters(layers=1, units=4, epochs=2, learning_rate=0.1)
    network = word_network(np.ones(9, np.float32), 4, 1, choices)
    compile_network(network, "mse", choices, 4)
    batches = [(np.ones((2, length), np.int32), np.ones((2, 1))) for length in (3, 3, 3, 7)]
    first, second = fit_epochs(network, lambda _: batches, 4, None, choices).loss
    assert second < first


def test_it_stops_early_and_keeps_the_best_weights_even_if_resumed(tmp_path):
    choices = Hyperparameters(1, 4, 0, 0, learning_rate=0.01, batch_size=2, epochs=9, patience=2)
    network, weights = vector_network(3, 1, choices), []
    compile_network(network, "mse", choices, 1)

    def validation_loss():
        weights.append(network.get_weights())
        return [3, 1, 2, 2, 0][len(weights) - 1]

    batches = [(np.ones((2, 3)), np.full((2, 1), 5))]
    for _ in range(2):
        history = fit_epochs(network, lambda _: batches, 1, validation_loss, choices, tmp_path / "checkpoint.npz")
        assert (history.validation_loss, history.best_epoch) == ([3, 1, 2, 2], 2)
        np.testing.assert_equal(network.get_weights(), weights[1])
    assert (weights[1][-1] != weights[3][-1]).all()


@pytest.mark.parametrize(("activation", "rate"), [("hyper-sinh", 100), ("relu", 1e12)])
def test_divergence_is_an_error(activation, rate, fit):
    with pytest.raises(TrainingError, match="diverged"):
        fit(activation=activation, learning_rate=rate)


def test_a_run_that_diverges_publishes_nothing(notes_model, notes, run, models_dir, settings):
    result = run("train", "text", notes, "--name", "notes", *flags({**QUICK, "learning_rate": 1e6}))
    assert result.code == 1
    assert "Training diverged" in result.error
    assert not (models_dir / "notes" / "2").exists()
    assert not list((settings.cache_dir / "runs").iterdir())
    assert serving() == 1


def test_a_run_killed_while_saving_leaves_the_old_version_and_resumes(notes_model, notes, run, models_dir, settings):
    arguments = ["text", str(notes), "--name", "notes", *flags(QUICK)]
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *arguments], capture_output=True, text=True)
    assert (killed.returncode, killed.stderr) == (-signal.SIGKILL, "")
    assert [path.name for path in (models_dir / "notes").glob("[0-9]*")] == ["1"]
    assert serving() == 1
    assert (settings.cache_dir / "runs").stat().st_mode & 0o777 == 0o700

    assert "Resuming after epoch" in run("train", *arguments).out
    # Fitted by `python -m hypersinh.training` in another process, it equals the model from `train_text`.
    first, second = (Catalogue(settings).load(v) for v in Catalogue(settings).store.versions("notes"))
    ids = np.arange(4_096, dtype=np.int32).reshape(-1, 64) % first.manifest.preparation.buckets
    np.testing.assert_equal(first.network(ids), second.network(ids))
    assert serving() == 2


def test_a_full_disk_is_an_error_and_leaves_the_old_version(notes_model, notes, run, models_dir, monkeypatch):
    from hypersinh.training import pipeline

    limits, publish = resource.getrlimit(resource.RLIMIT_FSIZE), pipeline.publish

    def publish_with_no_room(*arguments):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        try:
            return publish(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr(pipeline, "publish", publish_with_no_room)
    result = run("train", "text", notes, "--name", "notes", *flags({**QUICK, "epochs": 1}))
    assert result.code == 1
    assert "File too large" in result.error
    assert [path.name for path in models_dir.glob("*/*") if path.is_dir()] == ["1"]
    assert serving() == 1


def test_a_full_disk_during_a_checkpoint_is_an_error_and_the_last_one_still_resumes(fit, tmp_path, capsys):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(OSError, match="File too large"):
            fit(tmp_path, lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1])))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(fit(tmp_path).history.loss) == QUICK["epochs"]
    assert "Resuming after epoch 1." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("locked", "command"),
    [
        (".", "train text {notes} --name other"),
        ("notes", "train text {notes} --name notes"),
        (".", "train text {notes} --name notes --from notes"),
        (".", "tune text {notes} --name notes"),
        (".", "train builtin mnist --data {notes.parent}"),
    ],
)
def test_a_read_only_models_folder_is_reported_before_any_work(locked, command, notes_model, notes, run, models_dir):
    (models_dir / locked).chmod(0o500)
    with unprivileged():
        result = run(*(word.format(notes=notes) for word in command.split()))
    (models_dir / locked).chmod(0o700)
    assert (result.code, result.out) == (1, "")
    assert f"The models folder {models_dir / locked} cannot be written (Permission denied)" in result.error
    assert serving() == 1


def test_simultaneous_runs_get_their_own_folders_and_abandoned_ones_expire(tmp_path):
    with pytest.raises(KeyboardInterrupt), workspace(tmp_path, "old") as abandoned:
        raise KeyboardInterrupt
    with workspace(tmp_path, "a") as first, workspace(tmp_path, "a") as second:
        assert first != second
        assert abandoned.exists()
    os.utime(abandoned, (0, 0))
    with workspace(tmp_path, "a"):
        pass
    assert not list((tmp_path / "runs").iterdir())


def test_a_rare_class_weighs_the_root_of_its_imbalance():
    values = np.eye(3, dtype=np.float32)[[0] * 90 + [1] * 90 + [2] * 10]
    objective = Objective(Targets("multiclass", list("abc"), values), np.arange(190))
    common, rare = np.asarray(objective.loss(values[[0, -1]], np.zeros((2, 3), np.float32)))
    assert rare / common == pytest.approx(3)


def test_calibration_undoes_overconfidence_and_marks_unreliable_scores():
    random = np.random.default_rng(0)
    logits = random.normal(0, 1.5, (5_000, 3))
    truth = np.array([random.multinomial(1, row) for row in softmax(logits, axis=1)])
    assert fit_scale(4 * logits, truth, "multiclass") == pytest.approx((0.25, 0), abs=0.02)
    assert uncertain_below(softmax(logits, axis=1), truth) == pytest.approx(0.6, abs=0.05)


def test_each_label_gets_the_threshold_that_separates_it():
    scores = np.random.default_rng(0).uniform(0, 1, (2_000, 2))
    assert label_thresholds(scores, (scores > [0.2, 0.7]).astype(float)) == pytest.approx([0.2, 0.7], abs=0.03)
