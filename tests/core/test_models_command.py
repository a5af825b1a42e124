import os

import pytest

from hypersinh.store.folders import Store


def rows(listing, name):
    return [line.split() for line in listing.stdout.splitlines() if line.split()[:1] == [name]]


def test_list_marks_live_and_broken_versions(cli, publish, models_dir):
    publish("mood")
    os.truncate(publish("mood").folder / "model.keras", 10)
    publish("mood", live=False)
    listing = cli("models", "list")
    assert rows(listing, "mood") == [
        ["mood", "user:1", "live", "text", "multiclass", "3", "accuracy", "1.000"],
        ["mood", "user:2", "broken"],
        ["mood", "user:3", "text", "multiclass", "3", "accuracy", "1.000"],
    ]
    assert rows(listing, "topic")[0][1:3] == ["shipped:2", "live"]
    assert "mood user:2: model.keras is missing or fails its checksum" in listing.stdout
    assert str(models_dir) in listing.stdout


def test_list_honours_only(cli):
    listing = cli("models", "list", only="topic")
    assert rows(listing, "topic")
    assert "emotion" not in listing.stdout


def test_show_prints_the_card(cli, publish):
    version = publish("mood")
    shown = cli("models", "show", "mood").stdout
    assert "A tiny model for tests." in shown
    assert f"mood user:1 is in {version.folder}" in shown


def test_use_rolls_back_to_the_shipped_version(cli, publish, models_dir):
    publish("mood", "sentiment")
    assert cli("models", "use", "sentiment", "shipped").stdout == "sentiment shipped:2 is live.\n"
    assert Store(models_dir).live("sentiment").source == "shipped"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["show", "nope"], "There is no model 'nope'"), (["use", "topic", "9"], "Its versions are: shipped:2")],
)
def test_a_mistake_is_one_line(cli, arguments, message):
    result = cli("models", *arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
