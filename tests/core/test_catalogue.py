import gc
import os
import shutil
import threading

import pytest

from hypersinh.errors import BrokenModelError, UnknownModelError
from hypersinh.inference import catalogue as module
from hypersinh.inference.catalogue import Catalogue
from hypersinh.settings import Settings
from hypersinh.store.folders import POINTER_FILE, Store
from tests.support.processes import wait_for


@pytest.fixture
def make_catalogue(models_dir, tmp_path):
    return lambda **settings: Catalogue(Settings(**settings), Store(models_dir, shipped=tmp_path))


@pytest.fixture
def catalogue(make_catalogue):
    return make_catalogue()


@pytest.fixture
def loads(monkeypatch):
    """The versions that have been loaded, in order."""
    seen, load = [], Catalogue.load
    monkeypatch.setattr(Catalogue, "load", lambda self, version: seen.append(str(version)) or load(self, version))
    return seen


def now(catalogue):
    catalogue.refresh()
    return catalogue.snapshot()


def test_a_snapshot_keeps_its_version_while_the_next_goes_live(catalogue, publish):
    first, before = publish("mood"), catalogue.snapshot()
    assert before.get("mood").version == first
    second = publish("mood")
    assert now(catalogue).get("mood").version == second
    assert before.get("mood").version == first


def test_a_pinned_catalogue_keeps_its_version(catalogue, publish, monkeypatch):
    monkeypatch.setattr(module, "REFRESH_SECONDS", -1)
    publish("mood")
    catalogue.snapshot().get("mood")
    second = publish("mood")
    assert catalogue.snapshot().get("mood").version == second
    catalogue.pin()
    catalogue.snapshot().get("mood")
    publish("mood")
    assert catalogue.snapshot().get("mood").version == second


def test_only_the_models_asked_for_are_loaded_and_only_once(catalogue, publish, loads):
    publish("mood")
    publish("colour")
    assert now(catalogue).get("mood") is now(catalogue).get("mood")
    assert loads == ["mood user:1"]


def test_watching_loads_everything_before_any_request(catalogue, publish, loads):
    publish("mood")
    publish("colour")
    catalogue.watch()
    assert loads == ["colour user:1", "mood user:1"]


def test_the_watcher_ends_with_its_catalogue(make_catalogue, monkeypatch):
    monkeypatch.setattr(module, "REFRESH_SECONDS", 0.01)
    others = set(threading.enumerate())
    catalogue = make_catalogue()
    catalogue.watch()
    (watcher,) = set(threading.enumerate()) - others
    del catalogue
    assert wait_for(lambda: gc.collect() >= 0 and not watcher.is_alive())


def test_only_removes_the_other_models(make_catalogue, publish):
    publish("mood")
    publish("worry")
    with pytest.raises(UnknownModelError, match=r"The models are: worry\."):
        make_catalogue(only=["worry"]).snapshot().get("mood")


def test_a_truncated_model_is_named_once_and_the_others_keep_serving(catalogue, publish, caplog):
    publish("worry")
    os.truncate(publish("mood").folder / "model.onnx", 100)
    for _ in range(3):
        assert list(now(catalogue).models) == ["worry"]
    with pytest.raises(BrokenModelError, match=r"mood user:1: model\.onnx"):
        now(catalogue).get("mood")
    assert caplog.messages == ["Model mood user:1: model.onnx is missing or fails its checksum."]


def test_the_old_version_stands_in_until_the_new_one_is_mended(catalogue, publish):
    first, second = publish("mood"), publish("mood")
    (second.folder / "model.onnx").unlink()
    assert now(catalogue).get("mood").version == first
    assert "user:2" in now(catalogue).problems["mood"]

    shutil.copy(first.folder / "model.onnx", second.folder)
    assert now(catalogue).get("mood").version == second
    assert not now(catalogue).problems


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("mood", {"labels": ["negative", "positive"], "unit": "whole"}),
        ("worry", {"thresholds": {}}),
        ("colour", {"input": "text"}),
    ],
)
def test_a_manifest_that_does_not_fit_its_network_is_never_served(catalogue, publish, kind, changes):
    first = publish(kind)
    publish(kind, **changes)
    assert now(catalogue).get(kind).version == first
    assert "user:2 does not run" in now(catalogue).problems[kind]


def test_a_load_that_failed_by_chance_is_tried_again(catalogue, publish, monkeypatch):
    def out_of_memory(self, version):
        raise MemoryError

    version = publish("mood")
    monkeypatch.setattr(module, "RETRY_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "load", out_of_memory)
        assert "MemoryError" in now(catalogue).problems["mood"]
    assert now(catalogue).get("mood").version == version


def test_a_damaged_pointer_leaves_the_running_version_serving(catalogue, publish, models_dir):
    version = publish("mood")
    now(catalogue).get("mood")
    (models_dir / "mood" / POINTER_FILE).write_text("")
    assert now(catalogue).get("mood").version == version
    assert "live.json is damaged" in now(catalogue).problems["mood"]


def test_an_intact_version_serves_if_the_pointer_is_empty_at_the_start(make_catalogue, publish, models_dir):
    version = publish("mood")
    (models_dir / "mood" / POINTER_FILE).write_text("")
    snapshot = make_catalogue().snapshot()
    assert snapshot.get("mood").version == version
    assert "live.json is damaged" in snapshot.problems["mood"]


def test_a_deleted_model_goes(catalogue, publish, models_dir):
    publish("mood")
    assert list(now(catalogue).models) == ["mood"]
    shutil.rmtree(models_dir / "mood")
    assert not now(catalogue).models
