"""Joins the WSGI app to gunicorn's `asgi` worker. A request gets a thread only once all of it has arrived."""

import asyncio
import io
import math
import os
import socket
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from urllib.parse import quote_from_bytes

from a2wsgi.wsgi import build_environ
from flask import Flask
from werkzeug.datastructures import Headers
from werkzeug.exceptions import RequestEntityTooLarge, RequestTimeout
from werkzeug.test import run_wsgi_app

from hypersinh.errors import BusyError
from hypersinh.settings import Settings

from .lanes import JOB, Job
from .problems import REFUSAL

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

THREADS = 200  # more than the slower lanes can hold, so that some are always left for short work
MAX_REQUESTS = 1_000
MAX_LARGEST_BODIES = 8
MAX_CHUNKS = 100_000
SMALL_BODY_BYTES = 32_768
REPLY_PIECE_BYTES = 262_144
SLOWEST_BYTES_PER_SECOND = 10_000
IDLE_SECONDS_WHEN_STOPPING = 2
NO_REQUEST = b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Buffered:
    """An ASGI app that holds bodies and replies in memory, within limits, so that a slow client costs no thread."""

    def __init__(self, app: Flask, settings: Settings) -> None:
        self._app, self._max_bytes, self._idle_seconds = app, settings.max_body_bytes, settings.idle_seconds
        self._work_threads = ThreadPoolExecutor(THREADS, "work")
        self._status_threads = ThreadPoolExecutor(2, "status")  # for what runs no model, so that it never queues
        self._requests = self._bytes_held = 0
        self._opened: dict[Hashable, float] = {}
        self._idle_since: dict[Hashable, float] = {}
        """By client address, for connections that have brought a request. Infinity while one is in hand."""

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        client, body = scope["client"], io.BytesIO()
        query = quote_from_bytes(scope["query_string"], "%&=+").encode()  # curl sends a typed é as it is
        environ: Any = build_environ(scope | {"query_string": query}, body)  # type: ignore[arg-type]
        self._idle_since[client] = math.inf
        try:
            environ[REFUSAL] = refusal = await self._read(receive, body, int(environ.get("CONTENT_LENGTH", 0)))
            environ["wsgi.input_terminated"] = True
            content, status, headers = await self._run(environ, body)
        finally:
            self._bytes_held -= body.seek(0, io.SEEK_END)
            body.close()
            self._idle_since[client] = time.monotonic()

        fields = [(name.encode(), value.encode("latin-1")) for name, value in headers]
        fields += [(b"Connection", b"close")] if refusal else []
        await send({"type": "http.response.start", "status": int(status[:3]), "headers": fields})
        await self._write(send, content, client)
        if refusal and not isinstance(refusal, RequestTimeout):
            # Closing while the body still arrives would reset the connection before the client had read why.
            while (await receive()).get("more_body"):
                await asyncio.sleep(0)
        return await send({"type": "http.response.body"})

    def close_idle(self, port: int, *, stopping: bool) -> None:
        """gunicorn sets no time limit on a connection's first request, nor on a reply that is not being read."""
        now, opened = time.monotonic(), {}
        for client, connection in _connections(port):
            opened[client] = self._opened.get(client, now)
            idle = now - self._idle_since.get(client, opened[client])
            if idle > (IDLE_SECONDS_WHEN_STOPPING if stopping else self._idle_seconds):
                with suppress(OSError):
                    if client not in self._idle_since:
                        connection.send(NO_REQUEST)
                    connection.shutdown(socket.SHUT_RDWR)
        self._opened = opened
        self._idle_since = {client: since for client, since in self._idle_since.items() if client in opened}

    async def _read(self, receive: Receive, body: io.BytesIO, declared: int) -> Exception | None:
        """Fills `body`, or returns the reason to refuse the request."""
        if declared > self._max_bytes:
            return RequestEntityTooLarge()
        now = asyncio.get_running_loop().time
        deadline = now() + self._idle_seconds
        with suppress(TimeoutError):
            for _ in range(MAX_CHUNKS):
                async with asyncio.timeout_at(deadline):
                    message = await receive()
                if message["type"] == "http.disconnect":
                    break
                self._bytes_held += (size := body.write(message["body"]))
                if body.tell() > self._max_bytes:
                    return RequestEntityTooLarge()
                if body.tell() > SMALL_BODY_BYTES and self._bytes_held > MAX_LARGEST_BODIES * self._max_bytes:
                    return BusyError()
                if not message["more_body"]:
                    return None
                deadline = min(deadline + size / SLOWEST_BYTES_PER_SECOND, now() + self._idle_seconds)
        return RequestTimeout("The request stalled, or came in too many small pieces, before it was complete.")

    async def _run(self, environ: dict[str, Any], body: io.BytesIO) -> tuple[bytes, str, Headers]:
        is_work = environ["REQUEST_METHOD"] == "POST" and not environ[REFUSAL]
        if is_work and self._requests >= MAX_REQUESTS:
            environ[REFUSAL], is_work = BusyError(), False
        body.seek(0)
        environ[JOB] = job = Job()
        threads = self._work_threads if is_work else self._status_threads
        reply = asyncio.get_running_loop().run_in_executor(threads, run_wsgi_app, self._app, environ, True)
        self._requests += 1
        try:
            chunks, status, headers = await asyncio.shield(reply)
        except asyncio.CancelledError:  # the client has gone, but its body counts until the thread lets go of it
            job.abandoned = True
            await reply
            raise
        finally:
            self._requests -= 1
        return b"".join(chunks), status, headers

    async def _write(self, send: Send, content: bytes, client: Hashable) -> None:
        self._bytes_held += len(content)
        try:
            for start in range(0, len(content), REPLY_PIECE_BYTES):
                piece = content[start : start + REPLY_PIECE_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
                self._idle_since[client] = time.monotonic()
        finally:
            self._bytes_held -= len(content)


def _connections(port: int) -> Iterator[tuple[Hashable, socket.socket]]:
    """This process's connections on a port, each with its client's address."""
    for descriptor in os.listdir("/dev/fd"):  # noqa: PTH208
        with suppress(OSError):  # not a socket, or not connected
            connection = socket.socket(fileno=int(descriptor))
            try:
                if connection.family in (socket.AF_INET, socket.AF_INET6) and connection.getsockname()[1] == port:
                    yield connection.getpeername()[:2], connection
            finally:
                connection.detach()
