"""HTTP as clients really speak it, and misspeak it, over sockets to a real server."""

import json
import socket
from contextlib import ExitStack
from http.client import HTTPResponse
from itertools import pairwise

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.load import wire
from tests.support.processes import Server, wait_for

LIMIT = 100_000
BODY = json.dumps({"text": "Work was good."}).encode()
GOOD = wire("/v1/text", BODY)
CHUNKED = (
    b"POST /v1/text HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n"
)


@pytest.fixture(scope="module")
def server(tiny_models_dir, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log"
    started = Server(log, "--only", "mood", models_dir=tiny_models_dir, max_body_bytes=LIMIT)
    yield started
    started.stop()
    assert len(started.log.splitlines()) == 1, "A client's mistake was logged."


def connect(server, data=b""):
    link = socket.create_connection(("127.0.0.1", server.port), 60)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link.sendall(data)
    return link


def reply(link, method="POST"):
    with HTTPResponse(link, method=method) as response:
        response.begin()
        response.content = response.read()
    return response


def ask(server, data):
    with connect(server, data) as link:
        return reply(link)


def everything(link):
    return b"".join(iter(lambda: link.recv(65_536), b""))


def chunks(*pieces):
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (*pieces, b""))


@given(st.sampled_from([GOOD, CHUNKED + chunks(BODY[:5], BODY[5:])]), st.lists(st.integers(0, 180), max_size=5))
def test_a_request_is_the_same_however_its_bytes_are_split(server, request_bytes, cuts):
    edges = [0, *sorted(cuts), None]
    with connect(server) as link:
        for start, end in pairwise(edges):
            link.sendall(request_bytes[start:end])
        assert reply(link).content == ask(server, GOOD).content


def test_a_connection_is_used_again_after_any_complete_request(server):
    with connect(server) as link:
        for request, status in [(GOOD, 200), (wire("/v1/text", b"{"), 400), (wire("/none", BODY), 404), (GOOD, 200)]:
            link.sendall(request)
            assert reply(link).status == status
        link.sendall(wire("/livez").replace(b"GET", b"HEAD") + wire("/livez", headers={"Connection": "close"}))
        assert everything(link).count(b'{"status":"ok"}') == 1


def test_pipelined_requests_are_answered_in_order(server):
    requests = (GOOD + wire("/none")) * 500 + wire("/livez", headers={"Connection": "close"})
    with connect(server, requests) as link:
        statuses = [int(part[:3]) for part in everything(link).split(b"HTTP/1.1 ")[1:]]
    assert statuses == [200, 404] * 500 + [200]


def test_a_query_may_hold_letters_that_are_not_ascii(server):
    assert ask(server, wire("/v1/image?model=é", b"x", {"Content-Type": "image/png"})).status in (400, 404)


def test_an_offer_to_upgrade_is_passed_over(server):
    """Java's client makes one with every request."""
    assert ask(server, wire("/v1/text", BODY, {"Connection": "Upgrade", "Upgrade": "h2c"})).status == 200


def test_http_1_0_is_answered_and_closed(server):
    with connect(server, GOOD.replace(b"HTTP/1.1", b"HTTP/1.0")) as link:
        assert b'"label":"positive"' in everything(link)


def test_a_client_that_asks_before_sending_is_told_whether_to(server):
    head = wire("/v1/text", BODY, {"Expect": "100-continue"}).removesuffix(BODY)
    with connect(server, head) as link:
        assert link.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        link.sendall(BODY)
        assert reply(link).status == 200
    with connect(server, head.replace(b": %d" % len(BODY), b": 999999999")) as link:
        assert link.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("frame", [lambda body: wire("/v1/text", body), lambda body: CHUNKED + chunks(body)])
def test_a_body_may_reach_the_limit_and_no_more(server, frame):
    assert ask(server, frame(BODY.ljust(LIMIT))).status == 200
    for size in (LIMIT + 1, 100 * LIMIT):  # the client writes all of it before it reads
        refusal = ask(server, frame(BODY.ljust(size)))
        assert (refusal.status, json.loads(refusal.content)["field"]) == (413, "body")


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"SECRET words\r\n\r\n",
        b"\x16\x03\x01SECRET\r\n\r\n",
        wire("/" + "SECRET" * 2000),
        wire("/livez", headers={"SECRET name": "x"}),
        wire("/livez", headers={"Cookie": "SECRET" * 2000}),
        wire("/v1/text", BODY, {"Transfer-Encoding": "chunked"}),
        wire("/v1/text", BODY, {"Content-Length": "-SECRET"}),
        wire("/v1/text", BODY, {"content-length": "3"}),
        CHUNKED + b"SECRET\r\n",
        CHUNKED + b"2\r\nSECRET\r\n",
    ],
    ids=range(10),
)
def test_what_is_not_http_is_refused_and_not_logged(server, request_bytes):
    refusal = ask(server, request_bytes)
    assert (refusal.status in (400, 414, 431), refusal.headers["Connection"]) == (True, "close")
    assert "SECRET" not in server.log


def test_idle_and_stalled_clients_hold_up_no_one(server):
    with ExitStack() as stack:
        links = [stack.enter_context(connect(server, GOOD[:sent])) for sent in (0, 20, -5) for _ in range(100)]
        assert [ask(server, request).status for request in (wire("/livez"), GOOD)] == [200, 200]
        links[-1].sendall(GOOD[-5:])
        assert reply(links[-1]).status == 200


def test_large_bodies_beyond_a_workers_share_of_memory_are_turned_away(server):
    large = wire("/v1/text", BODY.ljust(LIMIT))
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(connect(server, large[:-1]))
        refusal = wait_for(lambda: (answer := ask(server, large)).status == 503 and answer)
        assert refusal.headers["Retry-After"]
        assert ask(server, GOOD).status == 200
    wait_for(lambda: ask(server, large).status == 200)


@pytest.fixture
def impatient(serve, publish):
    publish("mood")
    return serve("--only", "mood", idle_seconds=1)


def test_clients_that_send_half_a_request_and_leave_on_the_first_408_harm_no_one(impatient):
    workers = psutil.Process(impatient.process.pid).children()
    with ExitStack() as stack:
        links = [stack.enter_context(connect(impatient, GOOD[:sent])) for sent in (-5, 9) for _ in range(10)]
        assert json.loads(reply(links[0]).content)["status"] == 408
    assert ask(impatient, GOOD).status == 200
    assert psutil.Process(impatient.process.pid).children() == workers
    assert len(impatient.log.splitlines()) == 1


def test_silent_stalled_and_finished_clients_are_dropped(impatient):
    with connect(impatient) as silent, connect(impatient, GOOD[:9]) as early, connect(impatient, GOOD) as done:
        assert [reply(link).status for link in (silent, early, done)] == [408, 408, 200]
        assert everything(silent) == everything(early) == everything(done) == b""


def test_a_client_that_does_not_read_its_replies_is_dropped(impatient):
    (worker,) = psutil.Process(impatient.process.pid).children()
    with connect(impatient, wire("/docs/swagger-ui-bundle.js") * 20) as link:
        assert link.recv(12) == b"HTTP/1.1 200"
        assert wait_for(lambda: all(each.status != psutil.CONN_ESTABLISHED for each in worker.net_connections()))
    assert len(impatient.log.splitlines()) == 1
