"""BentoML, with its metrics and access log off."""

import os

import bentoml

from benchmarks.peers.work import load


@bentoml.service(
    workers=int(os.environ["WORKERS"]),
    traffic={"timeout": 600},
    metrics={"enabled": False},
    logging={"access": {"enabled": False}},
)
class Service:
    def __init__(self) -> None:
        self.work = load()

    @bentoml.api
    async def predict(self, text: str = "", turns: list[dict] | None = None, image: str = "") -> str:
        # On the event loop, which is quicker here than its pool of threads.
        return self.work([{"text": text, "turns": turns, "image": image}])[0]
