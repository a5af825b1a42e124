"""`create_app()` is an ordinary WSGI app."""

import json
import socket
import subprocess
import sys

import pytest
import requests

from tests.support.processes import environment
from tests.support.tiny_models import picture

LIMIT = 5_000
JSON = {"Content-Type": "application/json"}
TEXT = json.dumps({"text": "Work was good.", "models": ["mood"]}).encode()
FIRST_REQUESTS = """
import io, sys
from hypersinh.service.app import create_app
client, photo = create_app().test_client(), sys.stdin.buffer.read()
client.get("/readyz")
loaded = set(sys.modules)
assert client.post("/v1/text?format=html", json={"text": "Work was good."}).status_code == 200
assert client.post("/v1/image", data=photo).status_code == 200
assert client.post("/v1/transcript", json={"turns": [{"speaker": "A", "text": "Hello."}]}).status_code == 200
print(*{name.partition('.')[0] for name in sys.modules} - loaded - sys.stdlib_module_names)
"""


@pytest.fixture(scope="module")
def gthread(tiny_models_dir):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"-k gthread --threads 4 --no-control-socket -b fd://{listener.fileno()}".split()
        with subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, "hypersinh.service.app:create_app()"],
            env=environment(models_dir=tiny_models_dir, only="mood,colour", max_body_bytes=LIMIT),
            pass_fds=[listener.fileno()],
        ) as process:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            process.terminate()


def test_gthread_gives_the_same_answers_and_metrics(gthread, server):
    for path, sent in [
        ("/v1/text", {"data": TEXT, "headers": JSON}),
        ("/v1/text", {"json": {"txet": "Hello."}}),
        ("/v1/image?model=colour", {"files": {"image": picture()}}),
    ]:
        assert requests.post(gthread + path, **sent).json() == server.post(path, **sent).json()
    metrics = requests.get(f"{gthread}/metrics").text
    assert 'hypersinh_requests_total{route="/v1/image",status="200"} 1.0' in metrics
    assert 'hypersinh_request_seconds_count{route="/v1/image"} 1.0' in metrics


@pytest.mark.parametrize(("size", "status"), [(0, 200), (LIMIT, 200), (LIMIT + 1, 413), (LIMIT + 99, 413)])
def test_gthread_reads_chunked_json_up_to_the_limit(gthread, size, status):
    body = TEXT.ljust(size)
    assert requests.post(f"{gthread}/v1/text", data=iter([body[:5], body[5:]]), headers=JSON).status_code == status


def test_the_first_requests_after_ready_wait_for_no_library_to_load():
    photo = picture(size=(200, 200), format="JPEG")
    run = subprocess.run([sys.executable, "-c", FIRST_REQUESTS], input=photo, capture_output=True)
    assert (run.returncode, run.stdout.split()) == (0, []), run.stderr
