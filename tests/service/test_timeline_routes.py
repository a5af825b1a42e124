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
    from_file = client.post(path, **upload(TYPED, "a.txt", client="Maya", frames=json.dumps(FRAMES))).json
    assert from_file.pop("read_as")["layout"] == "name-before"
    assert from_file == reply
    saved_body = json.dumps({"turns": TURNS, "client": "Ruth"})
    assert client.post(path, **upload(saved_body, "a.json")).json["speakers"][0]["is_client"]


def test_json_and_a_file_give_the_same_journal(client):
    entries = [{"date": "2026-04-05", "text": "good"}, {"date": "2026-04-03", "text": "awful"}]
    reply = client.post("/v1/journal", json={"entries": entries, "models": ["mood"]}).json
    found = [(entry["index"], entry["date"], entry["predictions"]["mood"]["label"]) for entry in reply["entries"]]
    assert found == [(0, "2026-04-03", "negative"), (1, "2026-04-05", "positive")]
    table = upload("date,text\n5/4/2026,good\n3/4/2026,awful", "a.csv", date_order="day-first", models="mood")
    assert client.post("/v1/journal", **table).json["entries"] == reply["entries"]


def test_any_file_is_read_as_what_it_is_or_as_told(client):
    table = "Date,Sender,Said,Aside\n2026-03-14,Jo,I feel so good,awful\n2026-03-15,Jo's phone,I feel so awful,good"

    def read(**how):
        return client.post("/v1/report", **upload(table, "a.csv", models="mood", **how)).json

    assert read()["read_as"] == {
        "kind": "transcript",
        "format": "table",
        "layout": "table",
        "layouts": ["table"],
        "date": "2026-03-14",
        "columns": {
            "names": ["Date", "Sender", "Said", "Aside"],
            "text": ["Said"],
            "speaker": "Sender",
            "date": "Date",
            "time": None,
        },
        "doubts": [],
    }
    assert [aside["text"] for aside in read()["set_aside"]] == ["Date · Sender · Said · Aside", "awful", "good"]
    assert [speaker["name"] for speaker in read(merge='{"jo\'s phone": "Jo"}')["speakers"]] == ["Jo"]
    assert [entry["text"] for entry in read(speaker_column="none", text_columns="aside")["entries"]] == [
        "awful",
        "good",
    ]
    assert len(read(kind="journal", merge='{"Jo\'s phone": "Jo"}')["entries"]) == 2
    for how in ({"kind": "journal"}, {"layout": "diary"}, {"text_columns": "x"}, {"merge": '{"x": "y"}'}):
        assert read(**how)["field"] in how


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
        ("transcript", upload(TYPED, "secret.mp3"), 415, "file"),
        ("transcript", upload(TYPED, "a.txt", frames="secret"), 422, "frames"),
        ("journal", {"json": {"entries": [{"date": "secret", "text": "secret"}]}}, 422, "entries.0.date"),
        ("journal", {"json": {"entries": [{"date": "03/04/2026", "text": "secret"}]}}, 422, "date_order"),
        ("journal", upload("WEBVTT\n\n00:01.000 --> 00:02.000\nsecret", "secret.vtt"), 415, "file"),
    ],
)
def test_errors_name_the_field_and_not_the_words(client, route, sent, status, field):
    reply = client.post(f"/v1/{route}", **sent)
    assert (reply.status_code, reply.json["field"]) == (status, field)
    assert "secret" not in reply.text
