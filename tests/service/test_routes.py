import base64
import io

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.replies import nearly, problem
from tests.support.tiny_models import picture


def encoded(data):
    return base64.b64encode(data).decode()


def test_text_is_read_by_sentence_and_as_a_whole(client):
    text = "🙂 Work was good.\n\nHome was awful.\n\nI think about debt a lot."
    reply = client.post("/v1/text", json={"text": text, "models": ["mood", "worry"]}).json
    assert [text[part["start"] : part["end"]] for part in reply["sentences"]] == text.split("\n\n")
    assert [part["predictions"]["mood"]["label"] for part in reply["sentences"][:2]] == ["positive", "negative"]

    mood, worry = reply["predictions"]["mood"], reply["predictions"]["worry"]
    assert (mood["label"], mood["source"], mood["version"], mood["uncertain"]) == ("mixed", "user", 1, False)
    assert list(mood["scores"]) == ["negative", "neutral", "positive"]
    assert sum(mood["scores"].values()) == pytest.approx(1, abs=1e-4)
    assert worry["labels"] == ["money"]
    assert "label" not in worry and "labels" not in mood


def test_a_regression_model_gives_values_and_no_scores(publish, make_client):
    publish("worry", task="regression", unit="whole")
    reply = make_client(only="worry").post("/v1/text", json={"text": "rent"}).json["predictions"]["worry"]
    assert reply.keys() == {"values", "uncertain", "source", "version"}
    assert reply["values"]["money"] > 0.9 > reply["values"]["sleep"]


def test_the_three_shipped_models_read_a_text_by_default(client):
    reply = client.post("/v1/text", json={"text": "Work has been a lot lately."}).json
    assert list(reply["predictions"]) == list(reply["sentences"][0]["predictions"]) == ["sentiment", "emotion", "topic"]


def test_only_removes_a_model_everywhere(make_client):
    client = make_client(only="topic")
    assert list(client.post("/v1/text", json={"text": "Hello."}).json["predictions"]) == ["topic"]
    assert [model["name"] for model in client.get("/v1/models").json["models"]] == ["topic"]
    problem(client.post("/v1/text", json={"text": "Hello.", "models": ["emotion"]}), 404, "models")
    problem(client.post("/v1/image", data=picture()), 404, "model")
    problem(client.get("/v1/models/emotion"), 404, "name")


def test_a_text_batch_keeps_its_order_and_a_bad_item_fails_alone(client):
    texts = ["good", " ", 7, "awful", "x" * 200_001]
    results = client.post("/v1/text/batch", json={"texts": texts, "models": ["mood"]}).json["results"]
    assert [result.get("error", {}).get("status") for result in results] == [None, 422, 422, None, 413]
    for index in (0, 3):
        assert results[index] == nearly(client.post("/v1/text", json={"text": texts[index], "models": ["mood"]}).json)


@pytest.mark.parametrize(("path", "field"), [("/v1/text/batch", "texts"), ("/v1/image/batch?model=colour", "images")])
def test_an_empty_batch_has_no_results(client, path, field):
    assert client.post(path, json={field: []}).json == {"results": []}


GREEN = picture((10, 255, 62), format="JPEG")
WAYS_TO_SEND = {
    "base64": lambda: {"json": {"image": encoded(GREEN)}},
    "data URL": lambda: {"json": {"image": f"data:image/jpeg;base64,{encoded(GREEN)}"}},
    "wrapped": lambda: {"json": {"image": base64.encodebytes(GREEN).decode()}},
    "URL-safe, unpadded": lambda: {"json": {"image": base64.urlsafe_b64encode(GREEN).decode().rstrip("=")}},
    "multipart": lambda: {"data": {"image": (io.BytesIO(GREEN), "wrong-suffix.png")}},
    "curl --data-binary": lambda: {"data": GREEN, "content_type": "application/x-www-form-urlencoded"},
}


@pytest.mark.parametrize("way", WAYS_TO_SEND)
def test_every_way_of_sending_an_image_gives_the_same_reply(client, way):
    raw = client.post("/v1/image?model=colour", data=GREEN, content_type="image/jpeg").json
    assert (raw["predictions"]["colour"]["label"], raw["faces"]) == ("green", [])
    assert client.post("/v1/image?model=colour", **WAYS_TO_SEND[way]()).json == raw


def test_a_face_model_fills_only_faces(client):
    wall = picture("white", (90, 60))
    assert client.post("/v1/image?model=face", data=wall).json == {"predictions": {}, "faces": []}
    reply = client.post("/v1/image?model=face&detect=false", data=wall).json
    assert reply["predictions"] == {}
    assert [(face["box"], face["predictions"]["face"]["label"]) for face in reply["faces"]] == [
        ([0, 0, 90, 60], "happiness")
    ]


def test_an_image_batch_keeps_its_order_and_a_bad_item_fails_alone(client):
    images = [encoded(picture("blue")), "not base64!", None, encoded(b"text"), encoded(GREEN[:-20]), encoded(GREEN)]
    first, *failures, last = client.post("/v1/image/batch?model=colour", json={"images": images}).json["results"]
    assert [result["predictions"]["colour"]["label"] for result in (first, last)] == ["blue", "green"]
    assert [result["error"]["status"] for result in failures] == [422, 422, 415, 422]


def test_a_model_is_described_with_all_its_versions(publish, make_client):
    publish("mood")
    publish("mood", live=False)
    client = make_client(only="mood")
    described = client.get("/v1/models/mood").json
    assert described == {
        "name": "mood",
        "source": "user",
        "version": 1,
        "input": "text",
        "task": "multiclass",
        "labels": ["negative", "neutral", "positive"],
        "thresholds": {},
        "scores": {"accuracy": 1},
        "provenance": None,
        "versions": [{"source": "user", "version": 1}, {"source": "user", "version": 2}],
    }
    assert client.get("/v1/models").json == {"models": [described], "problems": {}}


@pytest.mark.parametrize("path", ["/livez", "/readyz"])
def test_health(client, path):
    assert client.get(path).json == {"status": "ok"}


def test_metrics_count_by_route_and_hold_nothing_from_a_request(make_client):
    client = make_client(only="none")
    for path in ("/v1/models/private", "/v1/models/words", "/private"):
        client.get(path)
    metrics = client.get("/metrics").text
    counts = {
        (sample.labels["route"], sample.labels["status"]): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
        if sample.name == "hypersinh_requests_total"
    }
    assert counts == {("/v1/models/<name>", "404"): 2, ("other", "404"): 1}
    assert "private" not in metrics


@pytest.mark.parametrize("path", ["/v1/models", "/nowhere", "/docs"])
def test_no_reply_may_be_cached_framed_or_read_by_another_site(client, path):
    headers = client.get(path, headers={"Origin": "https://other.example"}).headers
    assert headers["Cache-Control"] in ("no-store", "no-cache")
    assert headers["X-Content-Type-Options"] == "nosniff"
    (policy,) = headers.getlist("Content-Security-Policy")  # a browser would enforce a second one too
    assert "frame-ancestors 'none'" in policy
    assert "Access-Control-Allow-Origin" not in headers
