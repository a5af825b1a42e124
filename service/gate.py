"""Limits how much model work one worker does at once."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from hypersinh.errors import BusyError

SLOW_SECONDS = 0.25


class Lane:
    """Runs a few jobs at a time, lets some more wait, and turns the rest away."""

    def __init__(self, running: int, waiting: int) -> None:
        self._running = threading.Semaphore(running)
        self._places = threading.Semaphore(running + waiting)

    @contextmanager
    def enter(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise BusyError("The service is busy. Try again shortly.")
        try:
            with self._running:
                yield
        finally:
            self._places.release()


class Gate:
    """Slow work has a lane of its own, so it never holds up quick requests.

    The lanes hold fewer requests than a worker has threads, which leaves some for the health checks.
    """

    def __init__(self) -> None:
        self._quick = Lane(running=2, waiting=42)
        self._slow = Lane(running=1, waiting=9)

    def admit(self, seconds: float) -> AbstractContextManager[None]:
        return (self._slow if seconds > SLOW_SECONDS else self._quick).enter()
