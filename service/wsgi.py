"""Calls a WSGI app with a request that has arrived in full, and returns the bytes of its reply."""

import io
import sys
import time
from collections.abc import Iterable
from email.utils import formatdate
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication

ARRIVED = "hypersinh.arrived"
"""The environ key for the `time.perf_counter()` at which a request had been read."""
REFUSAL = "hypersinh.refusal"
"""The environ key for an error to answer with, in place of running the route."""

_CONSTANTS = {
    "SCRIPT_NAME": "",
    "SERVER_NAME": "localhost",
    "SERVER_PORT": "80",
    "SERVER_PROTOCOL": "HTTP/1.1",
    "wsgi.errors": sys.stderr,
    "wsgi.multiprocess": True,
    "wsgi.multithread": True,
    "wsgi.run_once": False,
    "wsgi.url_scheme": "http",
    "wsgi.version": (1, 0),
}


class Reply(NamedTuple):
    head: bytes
    """The status line and headers, to which the connection adds its own."""
    body: bytes


def make_environ(method: bytes, target: bytes, headers: Iterable[tuple[bytes, bytes]]) -> dict[str, Any]:
    path, _, query = target.partition(b"?")
    environ: dict[str, Any] = {
        **_CONSTANTS,
        "REQUEST_METHOD": method.decode("latin-1"),
        "PATH_INFO": unquote_to_bytes(path).decode("latin-1"),
        "QUERY_STRING": query.decode("latin-1"),
        ARRIVED: time.perf_counter(),
    }
    for name, value in headers:
        if key := _key(name):
            text = value.decode("latin-1")
            environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ


def call(app: WSGIApplication, environ: dict[str, Any], body: bytes = b"") -> Reply:
    lines: list[str] = []

    def start_response(status: str, headers: list[tuple[str, str]], _: object = None) -> Any:
        lines[:] = [f"HTTP/1.1 {status}", f"Date: {_date(int(time.time()))}", *map(": ".join, headers), ""]

    chunks = app(environ | {"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}, start_response)
    try:
        content = b"".join(chunks)
    finally:
        if hasattr(chunks, "close"):
            chunks.close()
    head = "\r\n".join(lines)
    if content and "\r\nContent-Length:" not in head:
        head += f"Content-Length: {len(content)}\r\n"
    return Reply(head.encode("latin-1"), content)


def _key(name: bytes) -> str | None:
    """A header's key in the environ. A name with an underscore gets none, since it could pose as another."""
    if b"_" in name:
        return None
    key = name.upper().replace(b"-", b"_").decode("latin-1")
    if key in ("CONTENT_LENGTH", "TRANSFER_ENCODING"):  # the body has been read, and its length is known
        return None
    return key if key == "CONTENT_TYPE" else f"HTTP_{key}"


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, usegmt=True)
