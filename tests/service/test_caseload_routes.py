import io
import json

import docx
import pytest

from hypersinh.service.app import create_app
from hypersinh.settings import Settings
from tests.support.sessions import BOSS, OVERDOSE, RENT, TURNS, Parsed, typed

FILES = {"2026-03-14.txt": typed(RENT, OVERDOSE), "2026-03-07.txt": typed(BOSS, RENT)}
INBOX = f"From,Message\nAnn,{RENT}\nBo,{OVERDOSE}\n".encode()


@pytest.fixture(scope="module")
def client(practice):
    return create_app(Settings(**practice)).test_client()


def form(files, field="files", **fields):
    return {"data": {field: [(io.BytesIO(data), name) for name, data in files.items()], **fields}}


def test_the_note_comes_with_her_edits_and_a_dated_name(client):
    edits = {"date": "2026-03-14", "dismissed": [3], "lines": ["My own line."]}
    reply = client.post("/v1/transcript?format=docx", json={"turns": TURNS, "client": "Maya", "edits": edits})
    assert reply.headers["Content-Disposition"] == "attachment; filename=session-note-2026-03-14.docx"
    assert (reply.mimetype.endswith("wordprocessingml.document"), reply.headers["Cache-Control"]) == (True, "no-store")
    text = "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(reply.data)).paragraphs)
    assert ("My own line." in text, OVERDOSE in text) == (True, False)
    assert client.post("/v1/transcript", json={"turns": TURNS, "client": "Maya"}).json["summary"]["flagged"]

    sent = form({"a.txt": typed(OVERDOSE, RENT)}, "file", edits=json.dumps({"dismissed": [1]}))
    summary = client.post("/v1/report", **sent).json["summary"]
    assert (summary["flagged"], summary["dismissed"][0]["index"]) == ([], 1)


def test_files_sent_one_at_a_time_give_the_same_case(client):
    whole = client.post("/v1/case", **form(FILES)).json
    last = {"last_session": 1, "last_date": "2026-03-14"}
    assert whole["topics"][0] == {"label": "money", "sessions": [0, 1], "trend": "persistent", **last}
    assert [(flag["session"], flag["date"]) for flag in whole["flagged"]] == [(1, "2026-03-14")]
    sessions = [
        client.post("/v1/case", **form({name: data}, "file")).json["sessions"][0] | {"file": at}
        for at, (name, data) in enumerate(FILES.items())
    ]
    assert client.post("/v1/case", json={"sessions": sessions}).json == whole
    notes = [
        client.post("/v1/case?format=note", **sent).text for sent in (form(FILES), {"json": {"sessions": sessions}})
    ]
    assert notes[0] == notes[1]

    sessions[0]["date"] = "2026-01-01"
    page = Parsed(client.post("/v1/case?format=html", json={"sessions": sessions}).text)
    assert page.text.index("1 Jan 2026") < page.text.index(OVERDOSE)
    assert set(page.links) <= {f"#{name}" for name in page.ids}


def test_files_sent_one_at_a_time_are_dated_by_each_others_names_and_a_copy_counts_once(client):
    files = {"03-04-2026.txt": typed(RENT), "14-03-2026.txt": typed(BOSS), "03-04-2026 (1).txt": typed(RENT)}
    sessions = [client.post("/v1/case", **form({name: files[name]})).json["sessions"][0] for name in files]
    case = client.post("/v1/case", json={"sessions": sessions}).json
    assert [session["date"] for session in case["sessions"]] == ["2026-03-14", "2026-04-03"]
    assert "so it counts once" in client.post("/v1/case?format=note", json={"sessions": sessions}).text


def test_the_inbox_in_each_format(client):
    first = client.post("/v1/inbox", **form({"a.csv": INBOX}, "file")).json["messages"][0]
    assert (first["row"], first["sender"], first["text"], first["flags"][0]["certainty"]) == (
        3,
        "Bo",
        OVERDOSE,
        "plain",
    )
    assert "Read these first" in client.post("/v1/inbox?format=html", **form({"a.csv": INBOX}, "file")).text
    totals = client.post("/v1/inbox?format=csv", **form({"a.csv": INBOX}, "file"))
    assert (totals.mimetype, totals.text.splitlines()[1]) == ("text/csv", ",everyone,hidden")


@pytest.mark.parametrize(
    ("route", "sent", "status", "field"),
    [
        ("case", form({"secret.mp3": b"ID3"}), 415, "file"),
        ("case", form({"a.txt": b"secret"}, "other"), 422, "files"),
        ("case", form(FILES, client="secret"), 422, "client"),
        ("case", form(FILES, options='[{"date": "secret"}, {}]'), 422, "options.0.date"),
        ("case", form(FILES, options='[{"merge": {"secret": 1}}, {}]'), 422, "options.0.merge"),
        ("case", form(FILES, options="[{}]"), 422, "options"),
        ("case", form(FILES, models="secret"), 404, "models"),
        ("case", {"json": {"sessions": []}}, 422, "sessions"),
        ("inbox?format=docx", form({"a.csv": INBOX}, "file"), 422, "format"),
        ("inbox", form({"a.csv": INBOX}, "file", speaker_column="secret"), 422, "speaker_column"),
        ("transcript", {"json": {"turns": TURNS, "edits": {"secret": 1}}}, 422, "edits.(unknown)"),
        ("text", {"json": {"text": "secret", "edits": {"dismissed": [1]}}}, 422, "edits.dismissed"),
    ],
)
def test_errors_name_the_field_and_not_the_words(client, route, sent, status, field):
    reply = client.post(f"/v1/{route}", **sent)
    assert (reply.status_code, reply.json["field"]) == (status, field)
    assert "secret" not in reply.text
