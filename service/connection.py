"""One client's connection. It reads whole requests without a thread, so a slow client holds up no one."""

import asyncio
import io
import math
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast
from wsgiref.types import WSGIApplication

from gunicorn.asgi.parser import ParseError, PythonProtocol
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge, RequestTimeout

from hypersinh.errors import BusyError, HypersinhError, TooLargeError

from . import wsgi
from .gate import BUSY, Job, Lanes, Outcome

SMALL_BODY_BYTES = 32_768
# These routes state their cost before doing any work, so a small request to one may try the quickest lane.
INSTANT_PATHS = ("/v1/text", "/v1/image")
BODIES_HELD = 8  # of the largest size, by one worker
MAX_CHUNKS = 100_000
SLOWEST_BYTES_PER_SECOND = 10_000


@dataclass
class Switchboard:
    """What the connections of one worker share."""

    app: WSGIApplication
    max_body_bytes: int
    patience: float
    """The seconds for which a client may be silent."""
    lanes: Lanes = field(default_factory=Lanes)
    connections: set["Connection"] = field(default_factory=set)
    closing: bool = False

    def is_full(self) -> bool:
        return sum(connection.bytes_held() for connection in self.connections) > BODIES_HELD * self.max_body_bytes

    def drop_most_idle(self) -> None:
        min(self.connections, key=lambda connection: (connection.is_working(), connection.deadline)).hang_up()

    def wind_down(self, patience: float) -> None:
        """From now on every reply closes its connection, and a silent client is soon dropped."""
        self.closing, self.patience = True, patience
        for connection in self.connections:
            connection.deadline = min(connection.deadline, time.monotonic() + patience)


class Connection(asyncio.Protocol):
    def __init__(self, board: Switchboard) -> None:
        self._board = board
        self._parser = PythonProtocol(on_headers_complete=self._on_head, on_body=self._on_body)
        self._body = io.BytesIO()
        self._begun = self._has_head = self._refused = self._client_done = False
        self._job: Job | None = None
        self._chunks = self._unsent = 0
        self.deadline = time.monotonic() + board.patience

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(0)  # so `resume_writing` means that a reply has left in full
        self._board.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.eof_received():  # otherwise its job still holds the body, which must go on being counted
            self._board.connections.discard(self)
            self._body = io.BytesIO()  # the parser's callbacks keep this object until the next collection

    def eof_received(self) -> bool:
        """A client that has stopped sending may still be listening, but its job no longer earns a wait."""
        self._client_done = True
        if self._job:
            self._job.abandoned = True
        return self._job is not None

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        if self._parser.is_complete:  # a pipelined request, which the parser keeps until this one is answered
            self._parser.feed(data)
            self._transport.pause_reading()
            return
        self._wait_longer(len(data) if self._begun else math.inf)
        self._begun = True
        try:
            self._parser.feed(data)
        except (ParseError, ValueError) as error:  # its message can quote the request
            self._refuse(BadRequest(f"The request could not be read as HTTP ({type(error).__name__})."))
        except (HTTPException, HypersinhError) as error:
            self._refuse(error)
        else:
            if self._parser.is_complete:
                self._begin()

    def resume_writing(self) -> None:
        if self._unsent:
            self._await_next_request()

    def bytes_held(self) -> int:
        return self._body.tell() + self._transport.get_write_buffer_size()

    def check_progress(self) -> None:
        """Called about once a second. Hangs up on a client that is idle, stalled or only trickling."""
        if self._unsent:
            unsent = self._transport.get_write_buffer_size()
            self._wait_longer(self._unsent - unsent)
            self._unsent = unsent
        if self._job or time.monotonic() < self.deadline:
            return
        if self._begun and not (self._refused or self._parser.is_complete):
            self._refuse(RequestTimeout("The request stalled before it was complete."))
        else:
            self.hang_up()

    def is_working(self) -> bool:
        return self._job is not None

    def hang_up(self) -> None:
        self._board.connections.discard(self)
        self._transport.abort()

    def _on_head(self) -> None:
        self._has_head = True
        if (self._parser.content_length or 0) > self._board.max_body_bytes:
            raise RequestEntityTooLarge
        if dict(self._parser.headers).get(b"expect", b"").lower() == b"100-continue":
            self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _on_body(self, chunk: bytes) -> None:
        self._body.write(chunk)
        self._chunks += 1
        if self._chunks > MAX_CHUNKS:
            raise TooLargeError(f"body comes in too many chunks; the limit is {MAX_CHUNKS:,}.", "body")
        if self._body.tell() > self._board.max_body_bytes:
            raise RequestEntityTooLarge
        if self._body.tell() > SMALL_BODY_BYTES and self._board.is_full():
            raise BusyError(BUSY)

    def _begin(self) -> None:
        environ, body, lanes = self._environ(), self._body.getvalue(), self._board.lanes
        self._job = Job(partial(wsgi.call, self._board.app, environ, body), self._finish)
        if environ["REQUEST_METHOD"] != "POST":  # runs no model, so health checks never queue
            self._finish(self._job.work())
        elif len(body) <= SMALL_BODY_BYTES and environ["PATH_INFO"] in INSTANT_PATHS:
            lanes.instant.submit(self._job)
        else:
            lanes.quick.submit(self._job)

    def _finish(self, outcome: Outcome) -> None:
        self._job, self._body = None, io.BytesIO()
        if self._transport.is_closing():
            self._board.connections.discard(self)
        else:
            keep_alive = self._parser.should_keep_alive and not (self._client_done or self._board.closing)
            self._send(self._reply_to(outcome) if isinstance(outcome, Exception) else outcome, keep_alive=keep_alive)

    def _send(self, reply: wsgi.Reply, *, keep_alive: bool) -> None:
        ending = b"Connection: keep-alive\r\n\r\n" if keep_alive else b"Connection: close\r\n\r\n"
        self._transport.write(b"".join((reply.head, ending, reply.body)))
        self._unsent = self._transport.get_write_buffer_size()
        self._wait_longer(math.inf)
        if self._refused:
            # Closing while the body still arrives would reset the connection before the client had read why.
            self._transport.write_eof()
        elif not keep_alive:
            self._transport.close()
        elif not self._unsent:
            self._await_next_request()

    def _await_next_request(self) -> None:
        self._unsent = 0
        if self._parser.remaining():  # in a later turn, or a long pipeline would nest its requests
            asyncio.get_running_loop().call_soon(self._reset)
        else:
            self._reset()

    def _reset(self) -> None:
        if self._refused or self._transport.is_closing():
            return
        pipelined = self._parser.remaining()
        self._parser.reset()
        self._begun, self._has_head, self._chunks = False, False, 0
        self._wait_longer(math.inf)
        if pipelined:
            self.data_received(pipelined)
        if not self._parser.remaining():
            self._transport.resume_reading()

    def _refuse(self, error: Exception) -> None:
        """Whatever the client sends after this is discarded."""
        self._refused, self._body = True, io.BytesIO()
        self._send(self._reply_to(error), keep_alive=False)

    def _reply_to(self, error: Exception) -> wsgi.Reply:
        """Through the app, so that the reply has its usual form and is counted."""
        return wsgi.call(self._board.app, self._environ() | {wsgi.REFUSAL: error})

    def _environ(self) -> dict[str, Any]:
        if not self._has_head:
            return wsgi.make_environ(b"GET", b"/unreadable", [(b"Host", b"localhost")])
        return wsgi.make_environ(self._parser.method, self._parser.path, self._parser.headers)

    def _wait_longer(self, bytes_moved: float) -> None:
        earned = self.deadline + bytes_moved / SLOWEST_BYTES_PER_SECOND
        self.deadline = min(earned, time.monotonic() + self._board.patience)
