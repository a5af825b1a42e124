"""`hypersinh tune`, on SQLite and on a real PostgreSQL."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState
from PIL import Image

from hypersinh.engines import load_keras
from hypersinh.inference.catalogue import Catalogue
from hypersinh.settings import Settings
from hypersinh.store.folders import Store
from hypersinh.training import tune_image, tune_text
from hypersinh.training.features import datasets
from hypersinh.training.options import TextOptions
from hypersinh.training.tuning.search import SEARCHED, STAGES, Search
from tests.support.processes import COMMAND, environment
from tests.support.training_data import QUICK, flags, text_rows, write_table

SHORT = {"features": "words", "epochs": 2, "batch_size": 16}


@pytest.fixture(scope="module")
def search(notes):
    dataset = datasets.text_dataset(notes, TextOptions(features="words"), Catalogue(Settings()))
    usual = TextOptions(**QUICK).overriding(dataset.features.defaults(len(dataset.split.train)))
    return lambda folder, **fixed: Search("a", dataset, usual._replace(**fixed), fixed, f"sqlite:///{folder}/a.db")


@pytest.fixture
def postgresql():
    """The address of a new server of this test's own."""
    programs = [Path(found).parent for found in [shutil.which("initdb")] if found]
    programs += sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not programs:
        pytest.skip("PostgreSQL is not installed.")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs[0] / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        call("initdb", "--auth=trust", "--username=tuner", "--encoding=UTF8", "--locale=C", "--no-sync")
        call("pg_ctl", "start", "-w", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        yield f"postgresql://tuner@127.0.0.1:{port}/postgres"
        call("pg_ctl", "stop", "-m", "immediate")


def test_it_resumes_ignores_test_rows_and_prints_the_command_that_repeats_it(notes, run, tmp_path, settings, capsys):
    test = write_table(tmp_path / "my test.csv", text_rows(each=3, seed=8))
    first = tune_text(notes, "tuned", trials=2, test=test, **SHORT)
    assert capsys.readouterr().out.count("Features: words") == 1
    early = [(trial.params, trial.value) for trial in first.study.trials]

    # Other test rows join the same study, so the search cannot depend on them.
    write_table(test, [(text, "work") for text, _ in text_rows(each=5, seed=9)])
    tuned = tune_text(notes, "tuned", trials=4, test=test, **SHORT)
    trials = tuned.study.trials
    assert [(trial.params, trial.value) for trial in trials[:2]] == early
    assert len({str(trial.params) for trial in trials}) == len(trials) == 4
    assert trials[0].params.keys() == set(SEARCHED) - {"epochs", "batch_size"}
    assert tuned.version.manifest().training["units"] == tuned.study.best_params["units"]
    assert "data file" in tuned.version.manifest().provenance.data
    assert Image.open(tuned.version.folder / "tuning.png").width > 500

    assert run(*shlex.split(tuned.command)[1:]).code == 0
    folders = [version.folder for version in Store(settings.models_dir).versions("tuned")[1:]]
    np.testing.assert_equal(*(load_keras(folder / "model.keras").get_weights() for folder in folders))


def test_a_time_limit_still_yields_a_model(photos):
    tuned = tune_image(photos, "quick", minutes=1e-6, epochs=2, layers=1, units=4, mirror=False)
    assert (tuned.live, len(tuned.study.trials)) == (True, 1)
    assert "--no-mirror" in tuned.command


def test_every_choice_is_searched_and_a_poor_trial_is_pruned(search, tmp_path):
    found = search(tmp_path)
    assert set(found.space) == set(SEARCHED)
    flawless = optuna.trial.create_trial(value=0, intermediate_values=dict.fromkeys(range(1, STAGES + 1), 0))
    found.study.add_trials([flawless] * 3)
    found.run(4, 600)
    assert found.study.trials[-1].state == TrialState.PRUNED
    assert max(found.study.trials[-1].intermediate_values) < STAGES


def test_a_search_in_which_every_trial_diverges_publishes_nothing(notes, run, models_dir):
    result = run("tune", "text", notes, "--name", "a", "--trials", 2, "--learning-rate", 1e9, *flags(SHORT))
    assert "Trial 1: diverged" in result.out
    assert (result.code, "Every trial diverged" in result.error) == (1, True)
    assert not models_dir.exists()


@pytest.mark.parametrize("address", ["tuner:hunter2", "nosuchsql://tuner:hunter2@127.0.0.1/a"])
def test_a_bad_storage_is_explained_without_its_password(address, notes, run):
    result = run("tune", "text", notes, "--name", "a", "--storage", address, *flags(SHORT))
    assert "--storage needs a database URL" in result.error
    assert "hunter2" not in result.out + result.error


def pause_after_a_trial(machine):
    seen = ""
    while "Trial" not in seen and (line := machine.stdout.readline()):
        seen += line
    machine.send_signal(signal.SIGSTOP)
    return seen


def test_two_processes_share_a_study_in_postgresql(postgresql, notes, tmp_path):
    command = [*COMMAND, "tune", "text", notes, "--name", "shared", "--trials", "6", "--storage", postgresql]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    machines = [
        subprocess.Popen([*command, *flags(SHORT)], env=environment(cache_dir=tmp_path / name), **pipes)
        for name in "ab"
    ]
    # Each is paused after its first trial, so that neither can finish the study before the other has loaded.
    with ThreadPoolExecutor(2) as pool:
        outputs = list(pool.map(pause_after_a_trial, machines))
    for machine in machines:
        machine.send_signal(signal.SIGCONT)
    outputs = [start + machine.stdout.read() for start, machine in zip(outputs, machines, strict=True)]
    assert [machine.wait() for machine in machines] == [0, 0], outputs

    [name] = optuna.get_all_study_names(postgresql)
    study = optuna.load_study(study_name=name, storage=postgresql)
    made = [list(map(int, re.findall(r"^Trial (\d+):", text, re.MULTILINE))) for text in outputs]
    assert all(made)
    assert sorted([*made[0], *made[1]]) == [trial.number for trial in study.trials]
    assert len(study.trials) in (6, 7)
    assert [version.number for version in Store(Settings().models_dir).versions("shared")] == [1, 2]
