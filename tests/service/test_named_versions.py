"""A request names a version, as `mood:1`."""

import pytest

from hypersinh import Analyser
from hypersinh.errors import InputError
from tests.support.tiny_models import picture


def ask(client, *models):
    return client.post("/v1/text", json={"text": "A good day.", "models": models})


def test_two_versions_answer_one_request(publish, make_client):
    publish("mood")
    publish("mood", live=False, labels=["down", "level", "up"])
    answers = ask(make_client(), "mood", "mood:2", "mood:user:1").json["predictions"]
    assert {name: (answer["version"], answer["label"]) for name, answer in answers.items()} == {
        "mood": (1, "positive"),
        "mood:2": (2, "up"),
        "mood:user:1": (1, "positive"),
    }


def test_an_image_model_takes_a_version(publish, make_client):
    publish("colour", live=False, labels=["r", "g", "b"])
    publish("colour")
    reply = make_client().post("/v1/image?model=colour:1", data=picture("red"), content_type="image/png")
    assert reply.json["predictions"]["colour:1"]["label"] == "r"


def test_a_version_can_be_described_and_be_the_default(publish, make_client):
    publish("mood")
    publish("worry")
    publish("mood", live=False, labels=["down", "level", "up"])
    client = make_client(text_models=["mood:2", "worry"])
    assert client.get("/v1/models/mood:2").json["labels"] == ["down", "level", "up"]
    assert set(client.post("/v1/text", json={"text": "A good day."}).json["predictions"]) == {"mood:2", "worry"}


def test_a_version_that_is_absent_off_or_broken_is_refused_without_an_echo(publish, make_client):
    publish("mood")
    publish("worry")
    (publish("mood", live=False).folder / "model.onnx").write_bytes(b"")
    client = make_client(only=["mood"])
    for name, status in [("mood:zanzibarish", 404), ("mood:", 404), ("mood:9", 404), ("worry:1", 404), ("mood:2", 503)]:
        reply = ask(client, name)
        assert (reply.status_code, "zanzibarish" in reply.text) == (status, False)


def test_a_named_topic_still_flags_texts_and_files(publish):
    publish("concern", "topic")
    analyser, turns = Analyser(), [{"speaker": "Client", "text": "An overdose."}]
    assert [flag.label for flag in analyser.text("An overdose.", ["topic:1"]).flags] == ["self-harm"]
    assert analyser.transcript(turns, "Client", models=["topic:1"]).summary.flagged
    with pytest.raises(InputError, match="one version of each"):
        analyser.transcript(turns, "Client", models=["topic:1", "topic:shipped"])
