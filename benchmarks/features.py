"""Times each feature through Python, the command line and HTTP, at its usual size and ten times it."""

import csv
import io
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer

from benchmarks import inputs
from benchmarks.load import exchanges
from benchmarks.servers import HYPERSINH, call, running
from hypersinh import Analyser
from hypersinh.report import render


class Case(NamedTuple):
    name: str
    python: Callable[[Analyser], object]
    command: str
    files: Mapping[str, bytes]
    request: bytes


def cases(times: int, chance: random.Random) -> Iterator[Case]:
    text = inputs.entry(chance, 300 * times)
    yield Case(
        f"A text of {300 * times:,} words",
        lambda analyser: analyser.text(text),
        "classify a.txt --json",
        {"a.txt": text.encode()},
        call("/v1/text", {"text": text}),
    )
    texts = [inputs.sentence(chance) for _ in range(25 * times)]
    yield Case(
        f"{len(texts)} sentences",
        lambda analyser: analyser.texts(texts),
        "classify a.csv --out out.csv",
        {"a.csv": _table([{"text": text} for text in texts])},
        call("/v1/text/batch", {"texts": texts}),
    )
    width = int(1280 * times**0.5)
    photo = inputs.face_photo(chance, (width, width * 3 // 4))
    yield Case(
        f"A {width * width * 0.75e-6:.0f}-megapixel face photo",
        lambda analyser: analyser.image(photo),
        "classify a.jpg --json",
        {"a.jpg": photo},
        call("/v1/image", photo),
    )
    images = [inputs.small_image(chance) for _ in range(25 * times)]
    yield Case(
        f"{len(images)} small images",
        lambda analyser: analyser.images(images, "cifar10"),
        "classify . --model cifar10 --json",
        {f"{row}.png": image for row, image in enumerate(images)},
        call("/v1/image/batch?model=cifar10", {"images": list(map(inputs.encoded, images))}),
    )
    turns = inputs.turns(chance, 100 * times)
    yield Case(
        f"The report of {len(turns):,} turns",
        lambda analyser: render(analyser.transcript(turns)),
        "report a.csv --out out.html",
        {"a.csv": _table(turns)},
        call("/v1/transcript?format=html", {"turns": turns}),
    )
    entries = inputs.entries(chance, 30 * times)
    yield Case(
        f"The report of {len(entries)} entries",
        lambda analyser: render(analyser.journal(entries)),
        "report a.csv --out out.html",
        {"a.csv": _table(entries)},
        call("/v1/journal?format=html", {"entries": entries}),
    )


def main(runs: Annotated[int, typer.Option(help="Runs of each, of which the median is given.")] = 3) -> None:
    """Print milliseconds, as Markdown. Each command starts from cold; Python and the server are warm."""

    def timed(action: Callable[..., object], *arguments: object) -> str:
        times = []
        for _ in range(runs):
            started = time.perf_counter()
            action(*arguments)
            times.append(time.perf_counter() - started)
        return f"{1000 * median(times):,.0f}"

    typer.echo("| Milliseconds | Python | HTTP | Command |\n|---|--:|--:|--:|")
    for command in ("--help", "classify --text Hello."):
        typer.echo(f"| `hypersinh {command}` | | | {timed(_run, command, None)} |")
    analyser, chance = Analyser(), random.Random(1)
    analyser.catalogue.watch()
    with running(HYPERSINH) as live:
        for pair in zip(cases(1, chance), cases(10, chance), strict=True):
            for case in pair:
                with TemporaryDirectory() as folder:
                    for name, content in case.files.items():
                        Path(folder, name).write_bytes(content)
                    figures = [
                        timed(case.python, analyser),
                        timed(_send, live.port, case.request),
                        timed(_run, case.command, folder),
                    ]
                typer.echo(f"| {case.name} | {' | '.join(figures)} |")


def _run(command: str, folder: str | None) -> None:
    subprocess.run([sys.executable, "-m", "hypersinh", *command.split()], cwd=folder, check=True, capture_output=True)


def _send(port: int, request: bytes) -> None:
    (reply,) = exchanges(port, iter([(0, request)]), 1)
    if reply.status != 200:
        raise RuntimeError(reply.body)


def _table(rows: Sequence[Mapping[str, object]]) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


if __name__ == "__main__":
    typer.run(main)
