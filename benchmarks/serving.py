"""hypersinh beside other model servers, doing the same work on the same cores: `make bench`."""

import itertools
import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import inputs
from benchmarks.load import Exchange, exchanges
from benchmarks.peers.work import Work
from benchmarks.servers import SERVERS, Request, Running, Server, running

CONNECTIONS = (1, 16)
SMALL_IMAGE = "small image"
DIRECT = "No server"
FOOTPRINT = "footprint"
TOLERANCE = 1e-4
WARM_UP_SECONDS = 2  # also lets the last worker finish starting

# By name: how many different requests there are, and how to make one.
RECIPES: dict[str, tuple[int, Callable[[random.Random], Request]]] = {
    SMALL_IMAGE: (1000, lambda chance: {"image": inputs.encoded(inputs.small_image(chance)), "model": "cifar10"}),
    "face photo": (32, lambda chance: {"image": inputs.encoded(inputs.face_photo(chance)), "model": "expression"}),
    "sentence": (300, lambda chance: {"text": inputs.sentence(chance)}),
    "300 words": (16, lambda chance: {"text": inputs.entry(chance)}),
    "64 sentences": (8, lambda chance: {"texts": [inputs.sentence(chance) for _ in range(64)]}),
}

Figures = dict[str, float]
Runs = dict[str, dict[str, list[Figures]]]
"""By what was measured, then by server."""


@dataclass
class Workload:
    name: str
    requests: list[Request]
    expected: list[Any]

    @classmethod
    def make(cls, name: str, work: Work) -> "Workload":
        (count, recipe), chance = RECIPES[name], random.Random(name)
        requests = [recipe(chance) for _ in range(count)]
        return cls(name, requests, [json.loads(work.answer(request)) for request in requests])


def main(
    seconds: Annotated[float, typer.Option(help="The length of one run.")] = 1.5,
    rounds: Annotated[int, typer.Option(help="Runs of each kind. The servers take turns.")] = 3,
    server: Annotated[list[str] | None, typer.Option(help="Only servers whose names start so.")] = None,
    workload: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(RECIPES)}.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write every run's figures to this JSON file.")] = None,
) -> None:
    """Print each server's median requests a second, with (p50, p99) in milliseconds, as Markdown."""
    servers = [each for each in SERVERS if each.name.startswith(tuple(server or [""]))]
    work = Work()
    workloads = [Workload.make(name, work) for name in workload or RECIPES]
    warm_up = Workload.make(SMALL_IMAGE, work)

    runs: Runs = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        for load in workloads:
            runs[_title(load.name, 1)][DIRECT].append(_time_directly(work, load, seconds))
        for each in random.Random(number).sample(servers, len(servers)):
            typer.echo(f"Round {number + 1} of {rounds}: {each.name}", err=True)
            with running(each) as live:
                _drive(each, live, warm_up, 4, WARM_UP_SECONDS)
                for load, connections in itertools.product(workloads, CONNECTIONS):
                    if load.name in (each.only or RECIPES):
                        runs[_title(load.name, connections)][each.name].append(
                            _measure(each, live, load, connections, seconds)
                        )
                runs[FOOTPRINT][each.name].append({"start": live.start_seconds, "megabytes": live.megabytes()})
        if out:
            out.write_text(json.dumps(runs, indent=1))
    typer.echo("\n".join(_report(runs, [load.name for load in workloads])))


def _measure(server: Server, live: Running, load: Workload, connections: int, seconds: float) -> Figures:
    _drive(server, live, load, min(connections, 2), seconds / 20)
    cpu_before = live.cpu_seconds()
    replies, elapsed = _drive(server, live, load, connections, seconds)
    cpu_seconds = live.cpu_seconds() - cpu_before
    right = [r.seconds for r in replies if r.status == 200 and agree(server.decode(r.body), load.expected[r.number])]
    return _speeds(right, elapsed) | {"cpu": 1000 * cpu_seconds / len(replies), "wrong": len(replies) - len(right)}


def _drive(
    server: Server, live: Running, load: Workload, connections: int, seconds: float
) -> tuple[list[Exchange], float]:
    """The replies, and the time until the last of them."""
    requests = [server.encode(request) for request in load.requests]
    started = time.perf_counter()
    replies = list(exchanges(live.port, _cycled(requests, seconds), connections))
    return replies, time.perf_counter() - started


def _time_directly(work: Work, load: Workload, seconds: float) -> Figures:
    times = []
    for _, request in _cycled(load.requests, seconds):
        started = time.perf_counter()
        work.answer(request)
        times.append(time.perf_counter() - started)
    return _speeds(times, sum(times))


def _cycled(requests: Sequence[Any], seconds: float) -> Iterator[tuple[int, Any]]:
    deadline = time.perf_counter() + seconds
    return itertools.takewhile(lambda _: time.perf_counter() < deadline, itertools.cycle(enumerate(requests)))


def _speeds(times: Sequence[float], elapsed: float) -> Figures:
    p50, p99 = 1000 * np.percentile(times or [math.nan], [50, 99])
    return {"rate": len(times) / elapsed, "p50": p50, "p99": p99}


def agree(reply: Any, expected: Any) -> bool:
    """The same structure and labels, and the same numbers but for rounding."""
    if reply == expected:
        return True
    if isinstance(expected, dict) and isinstance(reply, dict):
        return reply.keys() == expected.keys() and all(agree(reply[key], expected[key]) for key in expected)
    if isinstance(expected, list) and isinstance(reply, list):
        return len(reply) == len(expected) and all(map(agree, reply, expected))
    return isinstance(expected, float) and isinstance(reply, float) and abs(reply - expected) <= TOLERANCE


def _title(name: str, connections: int) -> str:
    return f"{name}, {connections} at a time"


def _report(runs: Runs, workloads: Sequence[str]) -> Iterator[str]:
    def medians(title: str, server: str, *figures: str) -> list[str]:
        found = [median(run[figure] for run in runs[title][server]) for figure in figures]
        return [f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}" for figure in found]

    def speeds(title: str, server: str) -> str:
        return "{} ({}, {})".format(*medians(title, server, "rate", "p50", "p99")) if server in runs[title] else ""

    servers = [server.name for server in SERVERS if server.name in runs[FOOTPRINT]]
    for connections in reversed(CONNECTIONS):
        names = [*servers, DIRECT] if connections == 1 else servers
        rows = [[server, *(speeds(_title(name, connections), server) for name in workloads)] for server in names]
        yield _table([f"{connections} at a time", *map(str.capitalize, workloads)], rows)
    rows = [[server, *medians(FOOTPRINT, server, "start", "megabytes")] for server in servers]
    yield _table(["Server", "Start-up, s", "Memory, MB"], rows)
    for server in servers:
        if wrong := sum(run.get("wrong", 0) for by_server in runs.values() for run in by_server.get(server, [])):
            yield f"{server} gave {wrong:,.0f} wrong replies, which are not counted."


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---", *["--:"] * len(header[1:])], *rows))


if __name__ == "__main__":
    typer.run(main)
