"""The largest requests that the default limits allow, sent to one worker while short ones keep arriving."""

import dataclasses
import io
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Annotated

import typer
from PIL import Image

from benchmarks import inputs
from benchmarks.load import Exchange, exchanges
from benchmarks.servers import HYPERSINH, call, running

SHORT_EVERY_SECONDS = 0.1


def _image(mode: str, megapixels: float, form: str) -> bytes:
    side, file = int((megapixels * 1e6) ** 0.5), io.BytesIO()
    Image.open(io.BytesIO(inputs.face_photo(random.Random(0)))).convert(mode).resize((side, side), 0).save(file, form)
    return file.getvalue()


def _transcript() -> bytes:
    chance = random.Random(0)
    turns = [turn | {"text": turn["text"][:100]} for turn in inputs.turns(chance, 10_000)]
    frames = [{"time": n, "image": inputs.encoded(inputs.face_photo(chance, (320, 240)))} for n in range(1_000)]
    return call("/v1/transcript?format=html", {"turns": turns, "frames": frames})


def _texts(make: Callable[[random.Random], str]) -> bytes:
    return call("/v1/text/batch", {"texts": [make(random.Random(seed))[:200_000] for seed in range(5)]})


CASES: dict[str, Callable[[], bytes]] = {
    "prose": lambda: _texts(lambda chance: inputs.entry(chance, 50_000)),
    "sentences": lambda: _texts(lambda chance: " ".join(f"It is {chance.randrange(10**6)}." for _ in range(8_000))),
    "tokens": lambda: _texts(lambda chance: ",".join(chance.choices("abcdef", k=100_000))),
    "transcript": _transcript,
    "png": lambda: call("/v1/image", _image("RGBA", 60, "PNG")),
    "photos": lambda: call("/v1/image/batch", {"images": [inputs.encoded(_image("RGB", 50, "JPEG"))] * 5}),
}


def main(case: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(CASES)}.")] = None) -> None:
    """Print, for each: its time, the worker's peak memory, and the slowest of the short requests beside it."""
    server = dataclasses.replace(HYPERSINH, command=f"{HYPERSINH.command} --workers 1")
    short = call("/v1/text", {"text": "Work has been a lot lately."})
    typer.echo("| Request | Status | Time, s | Peak, MB | Slowest short request, ms |\n|---|--:|--:|--:|--:|")
    for name in case or CASES:
        request, shorts = CASES[name](), []
        with running(server) as live, ThreadPoolExecutor() as pool:
            large = pool.submit(_exchange, live.port, request)
            while wait([large], SHORT_EVERY_SECONDS).not_done:
                shorts.append(_exchange(live.port, short))
            reply, peak = large.result(), live.peak_megabytes()
        slowest = max((1000 * s.seconds if s.status == 200 else float("inf") for s in shorts), default=0)
        typer.echo(f"| {name} | {reply.status} | {reply.seconds:.1f} | {peak:.0f} | {slowest:.0f} |")


def _exchange(port: int, request: bytes) -> Exchange:
    (reply,) = exchanges(port, iter([(0, request)]), 1)
    return reply


if __name__ == "__main__":
    typer.run(main)
