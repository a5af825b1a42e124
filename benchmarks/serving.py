"""hypersinh beside what a user would assemble, over HTTP on the same cores: `make bench`."""

import itertools
import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median
from typing import Annotated, Any

import typer

from benchmarks import inputs
from benchmarks.load import exchanges, wire
from benchmarks.servers import HYPERSINH, Running, Server, call, peers, running

PEER_MODELS = {"transformers": "DistilBERT", "fer": "fer", "same-model": "The same model"}
RUNS_COMPARED = 3
TOLERANCE = 0.05


@dataclass(frozen=True)
class Row:
    title: str
    path: str
    model: str
    make: Callable[[random.Random], dict[str, Any]]
    variety: int
    """How many different requests are sent in turn."""
    faces: int | None = None
    """How many hypersinh must find."""
    batching: bool = False
    """Whether a peer could gain by batching requests."""
    most_connections: int = 1_000


def _photo_row(title: str, faces: int) -> Row:
    return Row(title, "/v1/image", "fer", lambda c: {"image": inputs.encoded(inputs.photo(c, faces))}, 8, faces)


ROWS = {
    "sentence": Row(
        "A sentence", "/v1/text", "transformers", lambda c: {"text": inputs.sentence(c)}, 64, batching=True
    ),
    "entry": Row("A 300-word entry", "/v1/text", "transformers", lambda c: {"text": inputs.entry(c)}, 8),
    "transcript": Row(
        "An hour's transcript",
        "/v1/transcript",
        "transformers",
        lambda c: {"turns": inputs.turns(c, 400)},
        1,
        most_connections=2,
    ),
    "one-face": _photo_row("A photo with one face", 1),
    "four-faces": _photo_row("With four small faces", 4),
    "no-face": _photo_row("With none", 0),
    "small-model": Row(
        "A 32x32 image",
        "/v1/image?model=cifar10",
        "same-model",
        lambda c: {"image": inputs.encoded(inputs.small_image(c))},
        256,
        batching=True,
    ),
}


@dataclass
class Side:
    """One server's runs on one row."""

    name: str
    live: Running
    requests: list[bytes]
    connections: int
    faces: int | None = None
    rates: list[float] = field(default_factory=list)
    cpu_ms: float = 0

    def run(self, seconds: float) -> float:
        """Requests a second, over at least this long and at least one request for each connection."""
        cpu_before, started = self.live.cpu_seconds(), time.perf_counter()

        def sent() -> Iterator[tuple[int, bytes]]:
            for number, request in enumerate(itertools.cycle(self.requests)):
                if number >= self.connections and time.perf_counter() > started + seconds:
                    return
                yield number, request

        replies = list(exchanges(self.live.port, sent(), self.connections))
        rate = len(replies) / (time.perf_counter() - started)
        self.cpu_ms = 1000 * (self.live.cpu_seconds() - cpu_before) / len(replies)
        for reply in replies:
            if reply.status != 200 or (self.faces is not None and len(json.loads(reply.body)["faces"]) != self.faces):
                raise RuntimeError(f"{self.name} gave a wrong reply: {reply.status} {reply.body[:500]!r}")
        return rate

    @property
    def rate(self) -> float:
        return median(self.rates[-RUNS_COMPARED:])

    @property
    def spread(self) -> float:
        """How far the last few runs lie from their median, at most."""
        return max(abs(rate / self.rate - 1) for rate in self.rates[-RUNS_COMPARED:])


def main(
    row: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(ROWS)}.")] = None,
    connections: Annotated[int, typer.Option(min=1, help="Requests in flight at once.")] = 8,
    seconds: Annotated[float, typer.Option(help="The length of one run.")] = 5,
    most_runs: Annotated[int, typer.Option(min=1, help="Give up on repeating within 5% after this many.")] = 5,
) -> None:
    """Print the table for docs/performance.md. Each run's figures go to standard error."""
    if unknown := set(row or ()) - ROWS.keys():
        raise typer.BadParameter(f"No such row: {', '.join(unknown)}.")
    typer.echo(f"| Requests a second, {connections} at a time | hypersinh | Peer | Peer's rate | Ratio | Spread |")
    typer.echo("|---|--:|---|--:|--:|--:|")
    for chosen in (ROWS[name] for name in row or ROWS):
        ours, theirs = _compare(chosen, min(connections, chosen.most_connections), seconds, most_runs)
        cells = [chosen.title, _figure(ours.rate), f"{PEER_MODELS[chosen.model]}, {theirs.name}", _figure(theirs.rate)]
        spread = f"{max(ours.spread, theirs.spread):.0%}" if most_runs >= RUNS_COMPARED else ""
        typer.echo(f"| {' | '.join(cells)} | {ours.rate / theirs.rate:.1f}x | {spread} |")


def _compare(row: Row, connections: int, seconds: float, most_runs: int) -> tuple[Side, Side]:
    """Takes the peer that is fastest in a trial. It and hypersinh then take turns until their runs repeat."""
    chance = random.Random(row.title)
    bodies = [row.make(chance) for _ in range(row.variety)]
    # The first request only shows that a peer is up, so a transcript's need not be long.
    probe = wire("/predict", json.dumps({"text": "Hello."} if row.model == "transformers" else bodies[0]).encode())
    with ExitStack() as stack:

        def trial(server: Server) -> tuple[float, Side, ExitStack]:
            own = stack.enter_context(ExitStack())
            requests = [wire("/predict", json.dumps(body).encode()) for body in bodies]
            side = Side(server.name, own.enter_context(running(server, probe)), requests, connections)
            rate = side.run(seconds / 2)
            typer.echo(f"{row.title}, trial: {side.name} {_figure(rate)}", err=True)
            return rate, side, own

        trials = sorted(map(trial, peers(row.model, connections, batching=row.batching)), key=lambda each: -each[0])
        for *_, slower in trials[1:]:
            slower.close()
        requests = [call(row.path, body) for body in bodies]
        ours = Side(HYPERSINH.name, stack.enter_context(running(HYPERSINH)), requests, connections, row.faces)
        ours.run(seconds / 5)
        sides = ours, trials[0][1]
        for _, side in itertools.product(range(most_runs), sides):
            if len(side.rates) < RUNS_COMPARED or side.spread > TOLERANCE:
                side.rates.append(rate := side.run(seconds))
                typer.echo(f"{row.title}: {side.name} {_figure(rate)}, {side.cpu_ms:.2f} CPU ms each", err=True)
        return sides


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    typer.run(main)
