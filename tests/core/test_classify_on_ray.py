import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil
import pytest

from tests.support.tiny_models import ROOT, picture

pytest.importorskip("ray")


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))  # where the cluster leaves its token for clients
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    command = [sys.executable, "-m", "tests.support.ray_cluster"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.address = process.stdout.readline().strip()
        yield process


def nodes_with_a_model(cluster):
    nodes = set()
    for child in psutil.Process(cluster.pid).children(recursive=True):
        with suppress(psutil.Error):
            if any("onnxruntime" in mapped.path for mapped in child.memory_maps()):
                nodes.add(child.ppid())
    return nodes


def test_two_nodes_give_what_one_process_does(cluster, cli, publish, tmp_path):
    for kind in ("mood", "colour"):
        publish(kind)
    (tmp_path / "in.csv").write_text("id,text\n" + "".join(f"{n},Day {n} was good.\n{n},\n" for n in range(5_000)))
    (tmp_path / "a.png").write_bytes(picture("blue"))
    job = ["classify", "in.csv", "a.png", "--model", "mood", "--model", "colour", "--scores"]

    nodes = set()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cli, *job, "--out", "ray.csv", "--ray", cluster.address, cwd=tmp_path)
        while wait([running], 0.25).not_done:
            nodes |= nodes_with_a_model(cluster) if len(nodes) < 2 else nodes
    on_ray = running.result()
    here = cli(*job, "--out", "here.csv", "--workers", 1, cwd=tmp_path)
    assert (on_ray.returncode, on_ray.stdout, on_ray.stderr) == (0, "", here.stderr)
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert len(nodes) == 2


def test_ray_is_never_asked_to_start_a_cluster(cli, publish):
    publish("mood")
    refused = cli("classify", "--text", "Hello.", "--model", "mood", "--ray", "local")
    assert "needs the address of a running cluster" in refused.stderr
