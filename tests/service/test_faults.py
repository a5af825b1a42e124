"""What a real server does when things go wrong under load."""

import itertools
import json
import random
import signal
import socket
import subprocess
from collections import Counter
from contextlib import suppress

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.load import exchanges, wire
from hypersinh.store.folders import Store
from tests.support.processes import COMMAND, wait_for

CONNECTIONS = 8
MOST_REQUESTS = 200_000  # ends a test that would otherwise hang
SHORT = wire("/v1/text", json.dumps({"text": "Work was good."}).encode())
LONG = wire("/v1/text", json.dumps({"text": "Work was good but then home was not. " * 5000}).encode())
HANGS = "import time, hypersinh; hypersinh.Analyser.texts = lambda *_: time.sleep(9999)"


@pytest.fixture
def pair(serve, publish):
    """A server with two workers."""
    publish("mood")
    server = serve("--only", "mood", workers=2)
    server.workers = wait_for(lambda: len(workers := psutil.Process(server.process.pid).children()) == 2 and workers)
    return server


class Load:
    """Keeps several connections busy for as long as the test is waiting for something."""

    def __init__(self, server):
        self.statuses, self._going = Counter(), True
        requests = itertools.takewhile(lambda _: self._going, enumerate(itertools.repeat(SHORT, MOST_REQUESTS)))
        self._replies = exchanges(server.port, requests, CONNECTIONS)

    def until(self, condition, times=1):
        """Go on until this many replies in a row have met the condition."""
        streak = 0
        for reply in self._replies:
            self.statuses[reply.status] += 1
            streak = streak + 1 if reply.status == 200 and condition(json.loads(reply.body)) else 0
            if streak == times:
                return
        raise AssertionError("The condition never came true.")

    def finish(self):
        self._going = False
        self.statuses.update(reply.status for reply in self._replies)
        return self.statuses


def version_is(number):
    return lambda reply: reply["predictions"]["mood"]["version"] == number


def counted(server):
    samples = [s for family in text_string_to_metric_families(server.get("/metrics").text) for s in family.samples]
    return sum(s.value for s in samples if s.name == "hypersinh_requests_total" and s.labels["route"] == "/v1/text")


def test_no_request_fails_while_models_are_published_rolled_back_and_corrupted(pair, publish, models_dir):
    store, load = Store(models_dir), Load(pair)
    second = publish("mood")
    load.until(version_is(2), times=100)
    store.use(store.find("mood", "1"))
    load.until(version_is(1), times=100)
    (store.find("mood", "1").folder / "model.onnx").write_bytes(b"corrupt")
    load.until(version_is(second.number), times=100)

    statuses = load.finish()
    assert list(statuses) == [200]
    assert counted(pair) == statuses[200]
    assert "mood user:1: model.onnx is missing or fails its checksum" in pair.log


def test_only_the_requests_inside_a_killed_worker_fail(pair):
    load, master = Load(pair), psutil.Process(pair.process.pid)
    load.until(bool, times=200)
    victim = max(pair.workers, key=lambda worker: len(worker.net_connections()))
    inside = sum(link.status == psutil.CONN_ESTABLISHED for link in victim.net_connections())
    victim.kill()
    load.until(lambda _: len(workers := master.children()) == 2 and victim not in workers)
    load.until(bool, times=200)

    statuses = load.finish()
    assert statuses.keys() == {200, 0}
    assert statuses[0] <= inside
    assert statuses[200] <= counted(pair) <= statuses[200] + 1  # it may have counted a reply and died before sending it


def test_sigterm_lets_every_request_that_was_sent_finish(pair):
    def sent():
        yield from enumerate([LONG, LONG, *[SHORT] * 200])
        pair.process.send_signal(signal.SIGTERM)

    replies = list(exchanges(pair.port, sent(), CONNECTIONS))
    assert Counter(reply.status for reply in replies) == {200: 202}
    assert pair.process.wait(60) == 0
    assert len(pair.log.splitlines()) == 1


def test_sigterm_does_not_wait_for_a_silent_client(pair):
    with socket.create_connection(("127.0.0.1", pair.port)):
        assert pair.get("/livez").ok
        pair.process.terminate()
        assert pair.process.wait(60) == 0  # half of what it would wait for a request


def test_sigterm_is_obeyed_while_the_models_load():
    with subprocess.Popen([*COMMAND, "serve", "--port", "0", "--workers", "1"]) as master:
        try:
            wait_for(psutil.Process(master.pid).children)
            master.terminate()
            assert master.wait(60) == 0
        finally:
            master.kill()


def test_a_worker_whose_job_hangs_is_replaced(serve, publish, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(HANGS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    publish("mood")
    server = serve("--only", "mood", hang_seconds=1)
    with pytest.raises(requests.ConnectionError):
        server.post("/v1/text/batch", json={"texts": ["private"]})
    assert server.post("/v1/text", json={"text": "good"}).ok
    assert "A request has hung" in server.log and "sitecustomize.py" in server.log and "private" not in server.log


def test_memory_levels_off_over_requests_of_varied_length(serve):
    server, chance = serve("--only", "sentiment"), random.Random(0)
    (worker,) = psutil.Process(server.process.pid).children()

    def memory_after(count):
        texts = (" ".join(map(str, chance.sample(range(9999), chance.randint(1, 12)))) for _ in range(count))
        sent = enumerate(wire("/v1/text", json.dumps({"text": text}).encode()) for text in texts)
        assert {reply.status for reply in exchanges(server.port, sent, CONNECTIONS)} == {200}
        return worker.memory_info().rss

    warm = memory_after(500)
    assert memory_after(1_000) - warm < 5_000_000


def test_workers_end_when_their_master_is_killed(pair):
    def ended(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    pair.process.kill()
    assert wait_for(lambda: all(map(ended, pair.workers)))


def test_overload_is_refused_while_short_requests_and_health_checks_go_ahead(serve, publish):
    publish("mood")
    server = serve("--only", "mood")
    requests = [*[LONG] * 16, SHORT, wire("/readyz")]
    replies = list(exchanges(server.port, enumerate(requests), len(requests)))

    long = [reply.status for reply in replies if reply.number < 16]
    assert set(long) == {200, 503}
    assert [reply.status for reply in replies if reply.number >= 16] == [200, 200]
    assert replies[-1].number < 16 and replies[-1].status == 200
    assert counted(server) == 17
