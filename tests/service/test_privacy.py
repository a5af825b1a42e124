"""A marker sent in every place that a request has must turn up nowhere but in its own result."""

import base64
import io
import itertools

import psutil
import requests
from PIL import Image, PngImagePlugin

MARKER = "zqxmarker"
LARGE = f"{MARKER} " * 70_000  # past the size at which Werkzeug would spool an upload


def marked_image():
    file, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text(MARKER, LARGE)
    Image.new("RGB", (20, 20)).save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def marked_bodies():
    encoded, words = base64.b64encode(marked_image()).decode(), f"My {MARKER} was good."
    turn, entry = {"speaker": MARKER, "text": words, "start": 1}, {"date": "2026-01-05", "text": words}
    frame = {"time": 1, "image": encoded}
    valid = [
        {"text": words, "models": ["mood"]},
        {"texts": [words, LARGE, {MARKER: MARKER}], "models": ["mood"]},
        {"image": encoded},
        {"images": [encoded, MARKER]},
        {"turns": [turn], "client": MARKER, "frames": [frame], "client_face": [0.5, 0.5]},
        {"entries": [entry], "date_order": "day-first"},
    ]
    for body in valid:
        yield {"json": body}
        for field, wrong in itertools.product([*body, "models", MARKER], [MARKER + "x", [MARKER + "x"], {MARKER: 1}]):
            yield {"json": body | {field: wrong}}
    for name, item, others in [("turns", turn, {}), ("entries", entry, {}), ("frames", frame, {"turns": [turn]})]:
        for field in [*item, "end", MARKER]:
            yield {"json": others | {name: [item | {field: MARKER}]}}
    yield {"data": f'{{"text": {MARKER}', "headers": {"Content-Type": "application/json"}}
    yield {"data": LARGE, "headers": {"Content-Type": f"multipart/form-data; boundary={MARKER}"}}
    yield {"data": marked_image(), "headers": {"Content-Type": MARKER}}
    yield {"data": LARGE, "headers": {"Content-Encoding": MARKER}}

    table = f"date,speaker,text,start\n2026-01-05,{MARKER},{words},1\n"
    contents = [table, table + f"{MARKER}," * 3 + MARKER, f"{MARKER}: {words}", LARGE, marked_image()]
    suffixes = [MARKER, "png", "csv", "txt", "json", "vtt", "xlsx", "docx"]
    for field, suffix, content in itertools.product(["image", "file"], suffixes, contents):
        yield {"files": {field: (f"{MARKER}.{suffix}", content)}}
    for field in [MARKER, "client", "models", "frames", "client_face", "date_order"]:
        yield {"files": {"file": ("a.csv", table), "image": ("a.png", marked_image())}, "data": {field: MARKER + "x"}}


def test_a_marker_reaches_no_error_log_metric_or_file(serve, publish, models_dir, monkeypatch):
    for kind, name in [("mood", "mood"), ("face", "expression")]:
        publish(kind, name)
    for variable in ("HOME", "TMPDIR"):
        monkeypatch.setenv(variable, str(models_dir.parent))
    server = serve("--only", "mood,expression", api_key="key", allowed_hosts="localhost")
    (worker,) = psutil.Process(server.process.pid).children()
    written = worker.io_counters().write_bytes
    session = requests.Session()
    session.headers.update({"Authorization": "Bearer key", "User-Agent": MARKER, "Cookie": f"{MARKER}={MARKER}"})

    def send(method, path, **options):
        reply = session.request(method, server.url + path, allow_redirects=False, **options)
        assert reply.status_code < 500 and MARKER not in str(reply.headers)
        if reply.status_code != 200 or "/batch" in path:
            assert MARKER not in reply.text, (path, reply.text)
        return reply.status_code

    paths = server.get("/openapi.json").json()["paths"]
    bodies = list(marked_bodies())
    for path in [path for path, methods in paths.items() if "post" in methods]:
        assert 200 in {send("POST", path, **body) for body in bodies}, path
    for path in [*paths, "/", "/docs", "/static", "/metrics"]:
        path = path.replace("{name}", MARKER)
        for method, ending in itertools.product(
            ["GET", "POST", MARKER.upper()],
            ["", f"/{MARKER}", f"//{MARKER}", *(f"?{name}={MARKER}" for name in (MARKER, "model", "detect", "format"))],
        ):
            send(method, path + ending, json={"text": "Hello."})
        for header in ("Host", "Authorization", "Expect", "Range", "Forwarded"):
            send("GET", path, headers={header: MARKER})

    assert MARKER not in session.get(server.url + "/metrics").text.lower() + server.log.lower()
    # The metrics dirty a few pages. One large body would be more, even in a file that was deleted at once.
    assert worker.io_counters().write_bytes - written < len(LARGE)
    files = [file for file in models_dir.parent.rglob("*") if file.is_file()]
    assert not [file for file in files if MARKER.encode() in file.read_bytes() + bytes(file)]
