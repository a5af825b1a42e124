"""The lanes, with jobs that wait to be released, so that nothing depends on timing."""

import asyncio
import sys
import threading

from hypersinh.errors import BusyError
from hypersinh.service.gate import Job, Lanes, admit


def submit(lane, *costs, hold=None):
    """A job that states these costs. Its outcome is the thread that ran it to the end."""
    outcome = asyncio.get_running_loop().create_future()

    def work():
        for seconds in costs:
            admit(seconds)
        assert hold is None or hold.wait(60)
        return threading.current_thread()

    outcome.job = Job(work, outcome.set_result)
    lane.submit(outcome.job)
    return outcome


def test_only_the_cheapest_jobs_run_on_the_event_loop():
    async def scenario():
        lanes = Lanes()
        assert await submit(lanes.instant, 0.015) is threading.current_thread()
        assert await submit(lanes.instant, 0.015, 0.015) is not threading.current_thread()

    asyncio.run(scenario())


def test_slow_jobs_hold_up_no_quick_ones_and_too_many_are_turned_away():
    async def scenario():
        lanes, hold = Lanes(), threading.Event()
        slow = [submit(lanes.instant, 25, hold=hold) for _ in range(4)]
        (refused,), admitted = await asyncio.wait(slow, return_when=asyncio.FIRST_COMPLETED)
        assert isinstance(refused.result(), BusyError)
        for cost in (0.001, 0.3):
            assert isinstance(await submit(lanes.instant, cost), threading.Thread)
        hold.set()
        assert len(set(await asyncio.gather(*admitted))) == 1
        assert isinstance(await submit(lanes.instant, 1000), threading.Thread)  # an empty lane takes any job

    asyncio.run(scenario())


def test_a_waiting_job_whose_client_has_gone_is_not_run():
    async def scenario():
        lanes, hold = Lanes(), threading.Event()
        running, gone, wanted = (submit(lanes.slow, 1, hold=hold) for _ in range(3))
        gone.job.abandoned = True
        hold.set()
        assert isinstance(await gone, BusyError)
        assert await running is await wanted

    asyncio.run(scenario())


def test_a_job_that_fails_frees_its_place():
    async def scenario():
        lanes = Lanes()
        lanes.slow.submit(Job(sys.exit, (failed := asyncio.Future()).set_result))
        assert isinstance(await failed, RuntimeError)
        assert isinstance(await submit(lanes.slow, 1), threading.Thread)

    asyncio.run(scenario())
