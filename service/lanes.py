"""Sorts a process's requests into lanes by their expected cost, so that long work never holds up short work.

A request states its cost step by step. When the total outgrows its lane, its thread gives up its place there and waits
for one in a slower lane.
"""

import faulthandler
import logging
import math
import os
import threading
import time
from dataclasses import dataclass, field

from flask import Flask, current_app, has_request_context, request

from hypersinh.errors import BusyError

JOB = "hypersinh.job"
"""The key of a request's `Job` in its WSGI environ."""
HANG_FACTOR = 10  # allows for a machine that is this much slower than the expected costs assume

log = logging.getLogger("hypersinh")


@dataclass(eq=False)
class Job:
    """One request's work."""

    arrived: float = field(default_factory=time.monotonic)
    seconds: float = 0
    """Its expected cost so far."""
    lane: "Lane | None" = None
    started: float = math.inf
    """When it got its turn in that lane."""
    abandoned: bool = False
    """Whether its client has gone."""

    def leave_lane(self) -> None:
        if self.lane:
            self.lane.leave(self)


@dataclass
class Lane:
    longest: float
    """The most seconds that one of its jobs may cost."""
    width: int
    """How many of its jobs run at once."""
    max_seconds: float = math.inf
    """The work, running and waiting, at which it is full."""
    max_jobs: float = math.inf
    """The number of jobs at which it is full, since each holds a thread."""

    def __post_init__(self) -> None:
        self.jobs: list[Job] = []
        self._lock, self._turns = threading.Lock(), threading.Semaphore(self.width)

    def enter(self, job: Job) -> None:
        with self._lock:
            if len(self.jobs) >= self.max_jobs or sum(other.seconds for other in self.jobs) >= self.max_seconds:
                raise BusyError
            self.jobs.append(job)
        self._turns.acquire()
        job.lane, job.started = self, time.monotonic()

    def leave(self, job: Job) -> None:
        job.lane, job.started = None, math.inf
        with self._lock:
            self.jobs.remove(job)
        self._turns.release()


class Lanes:
    def __init__(self) -> None:
        self.lanes = (
            Lane(longest=0.02, width=2),
            Lane(longest=0.5, width=2, max_seconds=10, max_jobs=100),
            Lane(longest=math.inf, width=1, max_seconds=60, max_jobs=60),
        )

    def admit(self, job: Job, seconds: float) -> None:
        """Add to a job's cost, and return when it is that job's turn."""
        job.seconds += seconds
        if not job.lane or job.seconds > job.lane.longest:
            job.leave_lane()
            next(lane for lane in self.lanes if job.seconds <= lane.longest).enter(job)
        if job.abandoned:
            raise BusyError

    def exit_on_hang(self, hang_seconds: float) -> None:
        """A thread cannot be stopped from outside, so this ends the process, and gunicorn starts another."""
        while True:
            time.sleep(1)
            jobs = [job for lane in self.lanes for job in lane.jobs.copy()]
            if any(time.monotonic() > job.started + hang_seconds + HANG_FACTOR * job.seconds for job in jobs):
                log.error("A request has hung, so this worker is being replaced. Its threads were at:")
                faulthandler.dump_traceback()
                os._exit(1)


def current_job() -> Job:
    job: Job = request.environ.get(JOB) or request.environ.setdefault(JOB, Job())
    return job


def admit(seconds: float) -> None:
    """State the cost of the current request's next step, and wait for its turn."""
    if has_request_context():
        current_app.extensions["lanes"].admit(current_job(), seconds)


def install(app: Flask, hang_seconds: float) -> None:
    lanes = app.extensions["lanes"] = Lanes()
    app.teardown_request(lambda _: current_job().leave_lane())
    threading.Thread(target=lanes.exit_on_hang, args=[hang_seconds], name="watchdog", daemon=True).start()
