import base64
import io
import json

import pytest

from tests.support.tiny_models import picture

TURNS = [{"speaker": "Ruth", "text": "good", "start": 0}, {"speaker": "Maya", "text": "awful", "start": 5}]
TYPED = "[0:00] Ruth: good\n[0:05] Maya: awful"
FRAMES = [{"time": 6, "image": base64.b64encode(picture("white", (48, 48))).decode()}]


def upload(content, name, **fields):
    return {"data": {"file": (io.BytesIO(content.encode()), name), **fields}}


def test_json_and_a_file_give_the_same_transcript(publish, make_client):
    publish("mood", "sentiment")
    publish("face", "expression")
    client, path = make_client(only=["sentiment", "expression"]), "/v1/transcript?detect=false"
    reply = client.post(path, json={"turns": TURNS, "client": "Maya", "frames": FRAMES}).json
    assert reply["speakers"] == [
        {"name": "Ruth", "share": 0.5, "is_client": False},
        {"name": "Maya", "share": 0.5, "is_client": True},
    ]
    assert reply["mismatches"] == [{"index": 1, "time": 6, "sentiment": "negative", "expression": "happiness"}]
    assert client.post(path, **upload(TYPED, "a.txt", client="Maya", frames=json.dumps(FRAMES))).json == reply
    saved_body = json.dumps({"turns": TURNS, "client": "Ruth"})
    assert client.post(path, **upload(saved_body, "a.json")).json["speakers"][0]["is_client"]


def test_json_and_a_file_give_the_same_journal(client):
    entries = [{"date": "2026-04-05", "text": "good"}, {"date": "2026-04-03", "text": "awful"}]
    reply = client.post("/v1/journal", json={"entries": entries, "models": ["mood"]}).json
    found = [(entry["index"], entry["date"], entry["predictions"]["mood"]["label"]) for entry in reply["entries"]]
    assert found == [(0, "2026-04-03", "negative"), (1, "2026-04-05", "positive")]
    table = upload("date,text\n5/4/2026,good\n3/4/2026,awful", "a.csv", date_order="day-first", models="mood")
    assert client.post("/v1/journal", **table).json == reply


def test_a_report_comes_with_a_policy_that_allows_no_script(client):
    reply = client.post("/v1/transcript?format=html", json={"turns": TURNS})
    assert (reply.mimetype, reply.headers["Cache-Control"]) == ("text/html", "no-store")
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'sha256-")


@pytest.mark.parametrize(
    ("route", "sent", "status", "field"),
    [
        ("transcript", {"json": {"turns": "secret"}}, 422, "turns"),
        ("transcript", {"json": {"turns": ["secret"]}}, 422, "turns.0"),
        ("transcript", {"json": {"turns": [{"speaker": "secret", "txet": "secret"}]}}, 422, "turns.0.text"),
        ("transcript", {"json": {"turns": TURNS, "client": "secret"}}, 422, "client"),
        ("transcript", {"json": {"turns": TURNS, "client": 7}}, 422, "client"),
        ("transcript", {"json": {"turns": TURNS * 5001}}, 413, "turns"),
        ("transcript", {"json": {"turns": TURNS, "frames": FRAMES * 1001}}, 413, "frames"),
        (
            "transcript",
            {"json": {"turns": TURNS, "frames": [{"time": 1, "image": "/secret.jpg"}]}},
            422,
            "frames.0.image",
        ),
        ("transcript?format=secret", {"json": {"turns": TURNS}}, 422, "format"),
        ("transcript", upload(TYPED, "secret.pdf"), 415, "file"),
        ("transcript", upload(TYPED, "a.txt", frames="secret"), 422, "frames"),
        ("journal", {"json": {"entries": [{"date": "secret", "text": "secret"}]}}, 422, "entries.0.date"),
        ("journal", {"json": {"entries": [{"date": "03/04/2026", "text": "secret"}]}}, 422, "date_order"),
        ("journal", upload("secret", "secret.vtt"), 415, "file"),
    ],
)
def test_errors_name_the_field_and_not_the_words(client, route, sent, status, field):
    reply = client.post(f"/v1/{route}", **sent)
    assert (reply.status_code, reply.json["field"]) == (status, field)
    assert "secret" not in reply.text
