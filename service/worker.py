"""gunicorn's threaded worker, less its habit of repeating a malformed request."""

import socket
import struct
from contextlib import suppress
from typing import Any

from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

from hypersinh.results import Problem

STALL_SECONDS = 30


class PrivateWorker(ThreadWorker):
    def init_process(self) -> None:
        # Connections inherit these. gunicorn's own timeout never frees a thread from a stalled client.
        for listener in self.sockets:
            for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
                listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", STALL_SECONDS, 0))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super().init_process()

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: BaseException) -> None:
        status = 400 if isinstance(exc, ParseException | OSError) else 500
        problem = Problem.of(status, f"The request could not be read as HTTP ({type(exc).__name__}).")
        self.log.warning("%s", problem.detail)
        body = problem.model_dump_json()
        with suppress(OSError):
            client.sendall(
                f"HTTP/1.1 {status} {problem.title}\r\nConnection: close\r\n"
                f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
