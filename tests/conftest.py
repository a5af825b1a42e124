"""Shared fixtures. No test sees the user's own models, cache or settings.

`analyser`, `app`, `client` and `server` last the whole session and offer the shipped models beside the tiny ones of
`tests/support/tiny_models.py`, so treat them as read-only. A test that changes models or settings uses `models_dir`,
`publish`, `make_client`, `serve` and `cli`, which all share that test's own folder.
"""

import os
from functools import partial
from pathlib import Path

import hypothesis
import pytest

from hypersinh.settings import Settings
from tests.support import tiny_models
from tests.support.processes import Server, run_command

NO_DATA = "Set TEST_DATA to a folder of the public data sets."

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _session_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("HYPERSINH_")]:
            patch.delenv(name)
        patch.setenv("HYPERSINH_MODELS_DIR", str(tmp_path_factory.mktemp("models")))
        patch.setenv("HYPERSINH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NO_PROXY", "127.0.0.1,localhost")
        yield


@pytest.fixture(autouse=True)
def models_dir(tmp_path_factory, monkeypatch):
    """This test's own models folder, empty, which `Settings()` and child processes use."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HYPERSINH_MODELS_DIR", str(home / "models"))
    monkeypatch.setenv("HYPERSINH_CACHE_DIR", str(home / "cache"))
    return home / "models"


@pytest.fixture
def settings(models_dir):
    return Settings()


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets and image samples, which are not part of the project."""
    folder = Path(os.environ.get("TEST_DATA", tiny_models.ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(NO_DATA)
    return folder


@pytest.fixture(scope="session")
def tiny_networks(pytestconfig):
    return tiny_models.fitted_networks(pytestconfig.cache.mkdir("tiny-networks"))


@pytest.fixture
def publish(tiny_networks, models_dir):
    """`publish("mood")`, or `publish("mood", "sentiment", live=False, labels=[...])`. Returns the `Version`."""
    return partial(tiny_models.publish, tiny_networks, models_dir)


@pytest.fixture(scope="session")
def tiny_models_dir(tiny_networks, tmp_path_factory):
    """A models folder with mood, worry, colour and face live."""
    folder = tmp_path_factory.mktemp("tiny-models")
    for kind in ("mood", "worry", "colour", "face"):
        tiny_models.publish(tiny_networks, folder, kind)
    return folder


@pytest.fixture(scope="session")
def practice(tiny_networks, tmp_path_factory):
    """Settings under which every reading is known: tiny sentiment, topic and talk, and `reason` as a user's own."""
    folder, names = tmp_path_factory.mktemp("practice"), {"mood": "sentiment", "concern": "topic", "talk": "talk"}
    for kind, name in names.items():
        tiny_models.publish(tiny_networks, folder, kind, name)
    labels = ["arrears", "nights", "job", "urgent"]
    tiny_models.publish(
        tiny_networks, folder, "concern", "reason", labels=labels, thresholds=dict.fromkeys(labels, 0.5)
    )
    return {"models_dir": folder, "only": [*names.values(), "reason"]}


@pytest.fixture(scope="session")
def known(practice):
    from hypersinh import Analyser

    return Analyser(**practice)


@pytest.fixture(scope="session")
def analyser(tiny_models_dir):
    from hypersinh import Analyser

    return Analyser(models_dir=tiny_models_dir)


@pytest.fixture(scope="session")
def app(tiny_models_dir):
    from hypersinh.service.app import create_app

    return create_app(Settings(models_dir=tiny_models_dir))


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def make_client(models_dir):
    """`make_client(api_key="k", only=["mood"])`: a test client of a new app with these settings."""
    from hypersinh.service.app import create_app

    return lambda **settings: create_app(Settings(**settings)).test_client()


@pytest.fixture(scope="session")
def server(tiny_models_dir, tmp_path_factory):
    """A real gunicorn: `server.url`, `server.get(path)`, `server.post(path, json=...)`, `server.log`."""
    started = Server(tmp_path_factory.mktemp("server") / "log", models_dir=tiny_models_dir)
    yield started
    started.stop()


@pytest.fixture
def serve(models_dir, tmp_path_factory):
    """`serve("--only", "mood", workers=2, api_key="k")`: a real gunicorn, stopped after the test."""
    started = []

    def start(*arguments, **settings):
        started.append(Server(tmp_path_factory.mktemp("server") / "log", *arguments, **settings))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture(scope="session")
def cli():
    """`cli("models", "list", only="mood")`: the real command in a new process, with settings by name."""
    return run_command


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _required((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _required((yield))


def _required(report):
    """In CI, a test that lacks a program fails. Only the public data sets may be absent."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        if NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"CI allows no skips. {reason}"
    return report
