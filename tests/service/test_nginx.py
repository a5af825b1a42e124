"""The example in examples/nginx, with two real replicas behind it."""

import shutil
import socket
import subprocess

import psutil
import pytest
import requests

from tests.support.processes import wait_for
from tests.support.tiny_models import ROOT, picture

pytestmark = pytest.mark.skipif(not (shutil.which("nginx") and shutil.which("openssl")), reason="needs nginx, openssl")

HOST = "hypersinh.example.org"
LIMIT = 25 * 2**20
MAIN = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path spool; proxy_temp_path spool;
    fastcgi_temp_path spool; scgi_temp_path spool; uwsgi_temp_path spool;
    access_log off; include hypersinh.conf;
}
"""


@pytest.fixture
def proxy(serve, publish, tmp_path):
    for kind in ("mood", "colour"):
        publish(kind)
    replicas = [serve("--only", "mood,colour", api_key="key", allowed_hosts=HOST) for _ in range(2)]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    example = (ROOT / "examples" / "nginx" / "hypersinh.conf").read_text()
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        ":8001;": f":{replicas[0].port};",
        ":8002;": f":{replicas[1].port};",
        "/etc/ssl/hypersinh": str(tmp_path),
        "/var/log/nginx": str(tmp_path),
    }.items():
        assert theirs in example
        example = example.replace(theirs, ours)
    (tmp_path / "hypersinh.conf").write_text(example)
    (tmp_path / "nginx.conf").write_text(MAIN)
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=test -addext"
    subprocess.run([*certify.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)

    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:

        def post(path, key="key", **options):
            headers, trusted = {"Host": HOST, "Authorization": f"Bearer {key}"}, str(tmp_path / "certificate.pem")
            return requests.post(f"https://127.0.0.1:{port}{path}", headers=headers, verify=trusted, **options)

        try:
            wait_for(lambda: nginx.poll() is not None or psutil.Process(nginx.pid).net_connections())
            (tmp_path / "spool").rmdir()  # so any attempt to buffer to disk fails the request
            post.replicas = replicas
            yield post
        finally:
            nginx.terminate()


def test_the_example_proxy(proxy, tmp_path):
    text = {"text": "Work was good but then home was not. " * 5000}
    assert proxy("/v1/text?SECRET", key="wrong", json=text).status_code == 401
    assert len(proxy("/v1/text", json=text).json()["sentences"]) == 5000

    largest = picture("blue").ljust(LIMIT, b"\0")
    for body in (largest, iter([largest])):  # with a length, and in chunks
        assert proxy("/v1/image?model=colour", data=body).json()["predictions"]["colour"]["label"] == "blue"
    assert proxy("/v1/image?SECRET", data=largest + b"\0").status_code == 413

    proxy.replicas[0].stop()
    assert {proxy("/v1/text", json={"text": "Work was good."}).status_code for _ in range(4)} == {200}
    logs = [log.read_text() for log in tmp_path.glob("*.log")]
    assert len(logs) == 2 and "SECRET" not in "".join(logs)
