"""A gunicorn worker that keeps all its connections on one event loop."""

import asyncio
import gc
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from gunicorn.workers.base import Worker

from .connection import Connection, Switchboard
from .problems import log_crash

ACCEPT_PAUSE_SECONDS = 0.001
CLOSING_PATIENCE_SECONDS = 2
GIL_TURN_SECONDS = 0.0005  # Python's own 5 ms would be added to every step of a quick request beside a slow one


class LoopWorker(Worker):
    def run(self) -> None:
        sys.setswitchinterval(GIL_TURN_SECONDS)
        gc.freeze()  # the code and the models are here to stay, so no collection need visit them
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        loop.set_exception_handler(lambda _, context: log_crash(context.get("exception", RuntimeError())))
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        for at_once in (signal.SIGINT, signal.SIGQUIT):
            loop.add_signal_handler(at_once, os._exit, 0)  # a normal exit would wait for the lanes' threads
        board = Switchboard(self.wsgi, self.app.settings.max_body_bytes, patience=self.cfg.keepalive)
        door = Door(self.sockets[0].sock, board, self.cfg.worker_connections)

        while self.alive and not stop.is_set() and self.ppid == os.getppid():
            self._check(board)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), 1)

        await door.close()
        board.wind_down(CLOSING_PATIENCE_SECONDS)
        deadline = time.monotonic() + self.cfg.graceful_timeout
        while board.connections and time.monotonic() < deadline:
            self._check(board)
            await asyncio.sleep(0.05)

    def _check(self, board: Switchboard) -> None:
        self.notify()
        for connection in list(board.connections):
            connection.check_progress()


class Door:
    """Accepts connections from the socket that all workers share."""

    def __init__(self, listener: socket.socket, board: Switchboard, max_connections: int) -> None:
        self._listener, self._board, self._max_connections = listener, board, max_connections
        self._loop = asyncio.get_running_loop()
        self._arriving: set[asyncio.Task[object]] = set()
        self._opening: asyncio.Handle = self._loop.call_soon(self._open)

    async def close(self) -> None:
        """Those who are already queueing are let in first."""
        self._opening.cancel()
        self._loop.remove_reader(self._listener)
        self._admit(self._max_connections)
        self._listener.close()
        await asyncio.gather(*self._arriving, return_exceptions=True)

    def _held(self) -> int:
        return len(self._board.connections) + len(self._arriving)

    def _open(self) -> None:
        self._loop.add_reader(self._listener, self._on_knock)

    def _on_knock(self) -> None:
        # Clients keep their connections, so a worker that took a whole burst would leave the others idle for good.
        held = self._held()
        self._admit(1 + held // 8)
        if held:
            self._loop.remove_reader(self._listener)
            self._opening = self._loop.call_later(ACCEPT_PAUSE_SECONDS, self._open)

    def _admit(self, count: int) -> None:
        for _ in range(count):
            try:
                client, _ = self._listener.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            except OSError:  # most often, another worker was quicker
                return
            if self._board.connections and self._held() >= self._max_connections:
                self._board.drop_most_idle()
            arrival = self._loop.create_task(
                self._loop.connect_accepted_socket(lambda: Connection(self._board), client)
            )
            self._arriving.add(arrival)
            arrival.add_done_callback(self._arriving.discard)
