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
from benchmarks.servers import KERAS, SERVERS, Request, Running, Server, running

CONNECTIONS = (1, 16)
SMALL_IMAGE = "small image"
DIRECT = "no server"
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
    seconds: Annotated[float, typer.Option(help="The length of one run.")] = 2,
    rounds: Annotated[int, typer.Option(help="Runs of each kind. The servers take turns.")] = 3,
    server: Annotated[list[str] | None, typer.Option(help="Only servers whose names start so.")] = None,
    workload: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(RECIPES)}.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write every run's figures to this JSON file.")] = None,
) -> None:
    """Print the median figures of each server, as Markdown."""
    servers = [each for each in SERVERS if each.name.startswith(tuple(server or [""]))]
    work = Work()
    workloads = [Workload.make(name, work) for name in workload or RECIPES]
    warm_up = Workload.make(SMALL_IMAGE, work)

    runs: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        for load in workloads:
            runs[_title(load, 1)][DIRECT].append(_time_directly(work, load, seconds))
        for each in random.Random(number).sample(servers, len(servers)):
            typer.echo(f"Round {number + 1} of {rounds}: {each.name}", err=True)
            with running(each) as live:
                _drive(each, live, warm_up, 4, WARM_UP_SECONDS)
                for load, connections in itertools.product(workloads, CONNECTIONS):
                    if each is not KERAS or load.name == SMALL_IMAGE:
                        runs[_title(load, connections)][each.name].append(
                            _measure(each, live, load, connections, seconds)
                        )
                runs["footprint"][each.name].append({"start-up, s": live.start_seconds, "PSS, MB": live.megabytes()})
        if out:
            out.write_text(json.dumps(runs, indent=1))
    for title in sorted(runs, key=lambda title: title == "footprint"):
        typer.echo(_table(title, runs[title]))


def _measure(server: Server, live: Running, load: Workload, connections: int, seconds: float) -> Figures:
    _drive(server, live, load, min(connections, 2), seconds / 20)
    cpu_before = live.cpu_seconds()
    replies, elapsed = _drive(server, live, load, connections, seconds)
    cpu_seconds = live.cpu_seconds() - cpu_before
    right = [r.seconds for r in replies if r.status == 200 and agree(server.decode(r.body), load.expected[r.number])]
    return _speeds(right, elapsed) | {"CPU, ms": 1000 * cpu_seconds / len(replies), "wrong": len(replies) - len(right)}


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
    return {"requests a second": len(times) / elapsed, "p50, ms": p50, "p99, ms": p99}


def agree(reply: Any, expected: Any) -> bool:
    """The same structure and labels, and the same numbers but for rounding."""
    if reply == expected:
        return True
    if isinstance(expected, dict) and isinstance(reply, dict):
        return reply.keys() == expected.keys() and all(agree(reply[key], expected[key]) for key in expected)
    if isinstance(expected, list) and isinstance(reply, list):
        return len(reply) == len(expected) and all(map(agree, reply, expected))
    return isinstance(expected, float) and isinstance(reply, float) and abs(reply - expected) <= TOLERANCE


def _title(load: Workload, connections: int) -> str:
    return f"{load.name}, {connections} at a time"


def _table(title: str, runs: dict[str, list[Figures]]) -> str:
    names = [name for name in (*(server.name for server in SERVERS), DIRECT) if name in runs]
    columns = list(runs[names[0]][0])
    rows = [[title.capitalize(), *columns], ["---"] + ["--:"] * len(columns)]
    for name in names:
        rows.append(
            [name, *(_summary(column, [run[column] for run in runs[name] if column in run]) for column in columns)]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _summary(column: str, figures: Sequence[float]) -> str:
    if not figures:
        return ""
    figure = sum(figures) if column == "wrong" else median(figures)
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


if __name__ == "__main__":
    typer.run(main)
