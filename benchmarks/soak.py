"""Many mixed requests, good and bad, while the server's memory is watched: `make soak`."""

import json
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from benchmarks import inputs
from benchmarks.load import exchanges
from benchmarks.servers import HYPERSINH, call, running

CONNECTIONS = 8
READINGS = 10
FACES = 40  # reused, since making a photo takes longer than reading it


def recipes(chance: random.Random) -> list[tuple[float, int, Callable[[], bytes]]]:
    """Each kind of request: how many in a hundred, the right status, and how to make one."""
    faces = [inputs.face_photo(chance, (width, width * 3 // 4)) for width in chance.sample(range(200, 1600), FACES)]

    def small() -> str:
        return inputs.encoded(inputs.small_image(chance))

    def some(make: Callable[[], str]) -> list[str]:
        return [make() for _ in range(chance.randint(1, 16))]

    def words(most: int) -> str:
        return " ".join(inputs.entry(chance, most).split()[: chance.randint(1, most)])

    return [
        (45, 200, lambda: call("/v1/image?model=cifar10", {"image": small()})),
        (5, 200, lambda: call(f"/v1/image?model={chance.choice(['mnist', 'fashion-mnist'])}", {"image": small()})),
        (2, 200, lambda: call("/v1/image/batch?model=cifar10", {"images": some(small)})),
        (1, 200, lambda: call("/v1/image", chance.choice(faces))),
        (25, 200, lambda: call("/v1/text", {"text": words(25)})),
        (0.3, 200, lambda: call("/v1/text?format=html", {"text": words(400)})),
        (0.5, 200, lambda: call("/v1/text/batch", {"texts": some(lambda: words(15))})),
        (0.1, 200, lambda: call("/v1/transcript", {"turns": inputs.turns(chance, chance.randint(2, 20))})),
        (0.1, 200, lambda: call("/v1/journal?format=html", {"entries": inputs.entries(chance, chance.randint(2, 9))})),
        (8, 200, lambda: call(chance.choice(["/livez", "/readyz"]))),
        (1, 200, lambda: call(chance.choice(["/metrics", "/v1/models"]))),
        (3, 422, lambda: call("/v1/text", {"txet": words(25)})),
        (3, 404, lambda: call(f"/v1/models/m{chance.random()}")),
        (3, 415, lambda: call("/v1/image", b"?" + chance.randbytes(chance.randint(1, 100_000)))),
        (3, 400, lambda: json.dumps(words(9)).encode() + b"\r\n\r\n"),
    ]


def main(requests: Annotated[int, typer.Option(help="How many to send.")] = 100_000) -> None:
    """Print the memory after each tenth of the requests. Fail if any gets the wrong status."""
    chance = random.Random(0)
    kinds = recipes(chance)

    def mixed() -> Iterator[tuple[int, bytes]]:
        for _, status, make in chance.choices(kinds, [share for share, _, _ in kinds], k=requests):
            yield status, make()

    statuses: Counter[int] = Counter()
    wrong, started = 0, time.perf_counter()
    with running(HYPERSINH) as live:
        for count, reply in enumerate(exchanges(live.port, mixed(), CONNECTIONS), 1):
            statuses[reply.status] += 1
            wrong += reply.status != reply.number
            if count % max(1, requests // READINGS) == 0:
                typer.echo(f"{count:>9,} requests {time.perf_counter() - started:5.0f} s {live.megabytes():6.0f} MB")
    typer.echo(f"Statuses: {dict(sorted(statuses.items()))}. Wrong: {wrong}.")
    raise typer.Exit(wrong > 0)


if __name__ == "__main__":
    typer.run(main)
