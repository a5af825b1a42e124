"""A closed-loop HTTP client for loopback. It shares the server's cores, so it leaves all checking until afterwards."""

import re
import selectors
import socket
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

TIMEOUT_SECONDS = 600

_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")
_CLOSE = re.compile(rb"(?i)\r\nconnection: *close")


class Exchange(NamedTuple):
    number: int
    """Which request was sent."""
    status: int
    """0 if the connection broke."""
    body: bytes
    seconds: float


@dataclass
class _Caller:
    link: socket.socket
    number: int
    sent: float
    received: bytearray = field(default_factory=bytearray)


def wire(path: str, body: bytes | None = None, headers: Mapping[str, str] = {}) -> bytes:
    """A request as it is sent: a GET or, given a body, a POST of JSON unless the headers say otherwise."""
    if body is not None:
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "localhost", **headers}.items())
    return f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\n{lines}\r\n".encode() + (body or b"")


def exchanges(port: int, requests: Iterator[tuple[int, bytes]], connections: int) -> Iterator[Exchange]:
    """Sends numbered requests until there are none left, each connection waiting for one reply at a time."""
    with selectors.DefaultSelector() as selector:

        def send_next(link: socket.socket | None) -> None:
            if request := next(requests, None):
                started = time.perf_counter()
                if link is None:
                    link = socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)
                    link.settimeout(None)
                    selector.register(link, selectors.EVENT_READ)
                selector.modify(link, selectors.EVENT_READ, _Caller(link, request[0], started))
                link.sendall(request[1])
            elif link:
                hang_up(link)

        def hang_up(link: socket.socket) -> None:
            selector.unregister(link)
            link.close()

        try:
            for _ in range(connections):
                send_next(None)
            while selector.get_map():
                if not (ready := selector.select(TIMEOUT_SECONDS)):
                    raise TimeoutError("The server stopped answering.")
                for key, _ in ready:
                    caller: _Caller = key.data
                    if reply := _receive(caller):
                        status, body, closed = reply
                        exchange = Exchange(caller.number, status, body, time.perf_counter() - caller.sent)
                        if closed:
                            hang_up(caller.link)
                        yield exchange
                        send_next(None if closed else caller.link)
        finally:
            for key in list(selector.get_map().values()):
                hang_up(cast(socket.socket, key.fileobj))


def _receive(caller: _Caller) -> tuple[int, bytes, bool] | None:
    """Once a reply is complete: its status, its body, and whether the connection is finished."""
    try:
        data = caller.link.recv(100_000)
    except ConnectionError:
        data = b""
    if not data:
        return 0, b"", True
    received = caller.received
    received += data
    end = received.find(b"\r\n\r\n")
    if end < 0 or not (length := _LENGTH.search(received, 0, end)) or len(received) < end + 4 + int(length[1]):
        return None
    return int(received[9:12]), bytes(received[end + 4 :]), bool(_CLOSE.search(received, 0, end))
