"""Models change on disk while the service runs."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import requests

from hypersinh.store.folders import Store
from tests.support.processes import wait_for
from tests.support.replies import problem
from tests.support.tiny_models import picture

TEXT = {"text": "Work was good. Home was awful.", "models": ["mood"]}


def versions_in(response):
    assert response.status_code == 200, response.text
    return frozenset(
        part["predictions"]["mood"]["version"] for part in [response.json(), *response.json()["sentences"]]
    )


def wait_for_every_worker(server, version):
    """New connections fall to either worker, so a long run of one version has come from both."""
    with ThreadPoolExecutor(4) as pool:

        def served():
            return set(pool.map(lambda _: versions_in(server.post("/v1/text", json=TEXT)), range(40)))

        wait_for(lambda: served() == {frozenset([version])})


@contextmanager
def steady_traffic(server):
    """Counts the versions in each reply. A failed request fails the test."""
    seen, stop = Counter(), threading.Event()

    def ask():
        with requests.Session() as session:
            while not stop.wait(0.01):
                seen[versions_in(session.post(f"{server.url}/v1/text", json=TEXT, timeout=120))] += 1

    with ThreadPoolExecutor(2) as pool:
        askers = [pool.submit(ask) for _ in range(2)]
        try:
            yield seen
        finally:
            stop.set()
    for asker in askers:
        asker.result()


def test_every_worker_follows_the_live_version_with_no_failed_request(serve, publish, models_dir):
    first = publish("mood")
    colour = publish("colour", live=False)
    server = serve(only="mood,colour", workers=2)
    with steady_traffic(server) as seen:
        wait_for(lambda: seen[frozenset([1])])
        publish("mood")
        wait_for_every_worker(server, 2)

        publish("mood", live=False)
        publish("mood", input="image")  # passes its checksums, and cannot run
        wait_for(lambda: server.log.count("mood user:4 does not run") == 2)
        wait_for_every_worker(server, 2)

        Store(models_dir).use(first)
        Store(models_dir).use(colour)
        wait_for_every_worker(server, 1)
        wait_for(lambda: server.post("/v1/image?model=colour", data=picture()).ok)
    assert set(seen) == {frozenset([1]), frozenset([2])}


def test_a_truncated_model_is_named_and_the_others_keep_serving(publish, make_client, caplog):
    publish("worry")
    os.truncate(publish("mood").folder / "model.onnx", 100)
    client = make_client(only="mood,worry", text_models="mood,worry")

    cause = problem(client.post("/v1/text", json=TEXT), 503, "models")
    assert cause == "Model mood user:1: model.onnx is missing or fails its checksum."
    assert cause in caplog.text
    assert client.get("/v1/models").json["problems"] == {"mood": cause}
    reply = client.post("/v1/text", json={"text": "The rent is late."}).json
    assert (list(reply["predictions"]), reply["unavailable"]) == (["worry"], ["mood"])
    assert client.get("/readyz").status_code == 200


def test_a_service_with_no_model_is_alive_but_not_ready_until_one_comes(publish, make_client):
    client = make_client(only="mood")
    assert client.get("/livez").status_code == 200
    problem(client.get("/readyz"), 503)
    publish("mood")
    assert wait_for(lambda: client.get("/readyz").status_code == 200)
