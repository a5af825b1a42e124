import os

import pytest
from pydantic import ValidationError

from hypersinh.cores import usable_cores
from hypersinh.settings import Settings
from tests.support.tiny_models import ROOT


def test_lists_are_separated_by_commas(monkeypatch):
    monkeypatch.setenv("HYPERSINH_ONLY", "topic, sentiment,")
    assert Settings().only == ("topic", "sentiment")


def test_an_argument_beats_the_environment_and_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("HYPERSINH_PORT", "9000")
    monkeypatch.setenv("HYPERSINH_API_KEY", "")
    assert (Settings().port, Settings(port=1).port, Settings().api_key) == (9000, 1, None)


def test_defaults_are_loopback_and_outside_the_checkout(monkeypatch):
    monkeypatch.delenv("HYPERSINH_MODELS_DIR")
    assert Settings().host == "127.0.0.1"
    assert not Settings().models_dir.is_relative_to(ROOT)


def test_a_key_loses_its_line_break_and_is_never_shown():
    settings = Settings(api_key="sesame\n")
    assert settings.api_key.get_secret_value() == "sesame"
    assert "sesame" not in repr(settings)


@pytest.mark.parametrize("key", ["", "  ", "sésame", "ses\name"])
def test_a_key_that_cannot_be_sent_is_refused(key):
    with pytest.raises(ValidationError, match="printable ASCII") as caught:
        Settings(api_key=key)
    assert "same" not in str(caught.value)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(ValidationError, match="model_dir"):
        Settings(model_dir="models")


def test_a_bad_variable_is_one_line_on_the_command_line(cli):
    result = cli("models", "list", workers="many")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: workers: Input should be a valid integer")


@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 8), ("250000 100000", 3), ("10000 100000", 1)])
def test_cores_follow_a_containers_quota(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu.max").write_text(quota + "\n")
    assert usable_cores(tmp_path / "cpu.max") == cores
