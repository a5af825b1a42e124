"""The lanes, with jobs that stay until they are told to leave, so that nothing depends on timing."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hypersinh.errors import BusyError
from hypersinh.service.lanes import Job, Lanes
from tests.support.processes import wait_for


def admitted(lanes, *costs):
    job = Job()
    for seconds in costs:
        lanes.admit(job, seconds)
    return job


def test_a_job_moves_to_a_slower_lane_as_its_costs_add_up():
    lanes = Lanes()
    jobs = [admitted(lanes, *costs) for costs in ([0.015], [0.015, 0.015], [0.015, 0.4, 1000, 5])]
    assert [lane.jobs for lane in lanes.lanes] == [[job] for job in jobs]


def test_long_jobs_hold_up_no_short_ones_and_too_many_are_turned_away():
    lanes = Lanes()
    running = admitted(lanes, 30)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(admitted, lanes, 30)
        wait_for(lambda: len(lanes.lanes[-1].jobs) == 2)
        with pytest.raises(BusyError):
            admitted(lanes, 0.001, 1)
        assert admitted(lanes, 0.001).lane and admitted(lanes, 0.3).lane and not waiting.done()
        running.leave_lane()
        assert [waiting.result()] == lanes.lanes[-1].jobs


def test_a_waiting_job_whose_client_has_gone_is_not_run():
    lanes, gone = Lanes(), Job()
    running = admitted(lanes, 1)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(lanes.admit, gone, 1)
        wait_for(lambda: gone in lanes.lanes[-1].jobs)
        gone.abandoned = True
        running.leave_lane()
        assert isinstance(waiting.exception(), BusyError)


def test_a_request_that_fails_frees_its_place(app, client):
    assert client.post("/v1/transcript", json={"turns": []}).status_code == 422
    assert [lane.jobs for lane in app.extensions["lanes"].lanes] == [[], [], []]
