"""Sorts a worker's requests into lanes by their cost, so that slow work never holds up quick work.

A request starts in the quickest lane that could suit it. The analyser states the cost before any model runs, and if
that is more than the lane allows, the request starts again in a slower one. Requests change nothing, so this is safe,
and one that waits holds only its bytes.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass

from hypersinh.errors import BusyError

from .wsgi import Reply

BUSY = "The service is busy. Try again shortly."
TURN_SECONDS = 0.005  # after this long at its jobs, the event loop attends to its connections

Outcome = Reply | Exception


class TooSlow(BaseException):
    """Takes a request out of its lane. As it is no `Exception`, Flask's error handlers let it pass."""


@dataclass
class Job:
    work: Callable[[], Reply]
    finish: Callable[[Outcome], None]
    """Called once, on the event loop."""
    seconds: float = 0
    """Its cost, as far as it has been stated."""
    allowed: float = math.inf
    abandoned: bool = False


_current: ContextVar[Job] = ContextVar("job")


def admit(seconds: float) -> AbstractContextManager[None]:
    """The analyser's gate. Outside a lane, it admits everything."""
    if job := _current.get(None):
        job.seconds += seconds
        if job.seconds > job.allowed:
            raise TooSlow
    return nullcontext()


class Lane:
    """Runs jobs of up to `longest` seconds in turn, and turns them away once it holds `backlog` seconds of work.

    With no threads, it runs them on the event loop: handing a job to a thread costs as much as a small model does.
    """

    def __init__(self, *, threads: int, longest: float, backlog: float, slower: "Lane | None") -> None:
        self._longest, self._room, self._slower = longest, backlog, slower
        self._typical = 0.01
        self._loop = asyncio.get_running_loop()
        self._pool = ThreadPoolExecutor(threads, "lane") if threads else None
        self._free_threads = threads
        self._turn: asyncio.Handle | None = None
        self._waiting: deque[tuple[Job, float]] = deque()

    def submit(self, job: Job) -> None:
        if self._slower and job.seconds > self._longest:
            self._slower.submit(job)
        elif self._room <= 0:
            job.finish(BusyError(BUSY))
        else:
            booked = job.seconds or self._typical
            self._room -= booked
            self._waiting.append((job, booked))
            if self._pool:
                self._fill_threads(self._pool)
            elif not self._turn:
                self._turn = self._loop.call_soon(self._take_turn)

    def _take_turn(self) -> None:
        ends, tried = time.monotonic() + TURN_SECONDS, []
        while self._waiting and time.monotonic() < ends:
            job, booked = self._waiting.popleft()
            tried.append((job, booked, self._try(job)))
        self._turn = self._loop.call_soon(self._take_turn) if self._waiting else None
        for attempt in tried:  # together, since each reply wakes a client that may take this core
            self._settle(*attempt)

    def _fill_threads(self, pool: ThreadPoolExecutor) -> None:
        def run(job: Job, booked: float) -> None:
            self._loop.call_soon_threadsafe(ended, job, booked, self._try(job))

        def ended(job: Job, booked: float, outcome: Outcome | None) -> None:
            self._free_threads += 1
            self._drop_abandoned()
            self._fill_threads(pool)
            self._settle(job, booked, outcome)

        while self._waiting and self._free_threads:
            self._free_threads -= 1
            pool.submit(run, *self._waiting.popleft())

    def _drop_abandoned(self) -> None:
        while self._waiting and self._waiting[0][0].abandoned:
            self._settle(*self._waiting.popleft(), BusyError(BUSY))

    def _try(self, job: Job) -> Outcome | None:
        """Nothing, if the job proves too slow for this lane."""
        job.seconds, job.allowed = 0, self._longest
        token, started = _current.set(job), time.monotonic()
        try:
            return job.work()
        except TooSlow:
            return None
        except BaseException as error:  # a panic in a Rust library, which Flask lets pass, must not cost a thread
            return RuntimeError().with_traceback(error.__traceback__)
        finally:
            _current.reset(token)
            # A job is booked before it states its cost, so this machine's recent jobs stand in for it.
            self._typical += (time.monotonic() - started - self._typical) / 16

    def _settle(self, job: Job, booked: float, outcome: Outcome | None) -> None:
        self._room += booked
        if outcome is None:
            self.submit(job)
        else:
            job.finish(outcome)


class Lanes:
    def __init__(self) -> None:
        self.slow = Lane(threads=1, longest=math.inf, backlog=60, slower=None)
        self.quick = Lane(threads=2, longest=0.5, backlog=10, slower=self.slow)
        self.instant = Lane(threads=0, longest=0.02, backlog=2, slower=self.quick)
