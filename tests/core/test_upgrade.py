"""A user's corrected `topic` that descends from release 0.1.0's, on its own encoder."""

import json
import shutil

import pytest

from hypersinh import Analyser
from tests.support.tiny_models import ROOT

STORED = ROOT / "tests/training/format_1"
DISCLOSURE = "The bus was late. I have been thinking of suicide."


@pytest.fixture(autouse=True)
def _old_topic(models_dir):
    """It never finds self-harm, and always finds its own label."""
    shutil.copytree(STORED / "_encoders", models_dir / "_encoders")
    file = shutil.copytree(STORED / "encoder", models_dir / "topic") / "1/manifest.json"
    thresholds = {"self-harm": 1, "housing": 0}
    changes = {"unit": "sentence", "labels": list(thresholds), "thresholds": thresholds}
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))


def test_it_still_answers_and_the_shipped_flags_show():
    result = Analyser(only=["topic"]).text(DISCLOSURE)
    topic = result.predictions["topic"]
    assert (topic.source, set(topic.labels), topic.evidence["self-harm"]) == ("user", {"housing", "self-harm"}, [1])
    assert [(flag.label, flag.certainty, flag.sentences) for flag in result.flags] == [("self-harm", "plain", [1])]
    (flag,) = Analyser().transcript([{"speaker": "Client", "text": DISCLOSURE}]).summary.flagged
    assert flag.labels == ["self-harm"]


def test_the_list_says_how_to_carry_corrections_over(cli):
    assert "--from topic:shipped" in cli("models", "list").stdout
    cli("models", "use", "topic", "shipped")
    assert "--from topic:shipped" not in cli("models", "list").stdout
