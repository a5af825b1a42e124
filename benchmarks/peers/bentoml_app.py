"""BentoML: a worker for each core, with its metrics and access log off."""

import os

import bentoml

from benchmarks.peers.work import Work


@bentoml.service(workers=int(os.environ["WORKERS"]), metrics={"enabled": False}, logging={"access": {"enabled": False}})
class Service:
    def __init__(self) -> None:
        self.work = Work()

    @bentoml.api
    async def predict(self, text: str = "", texts: list[str] | None = None, image: str = "", model: str = "") -> str:
        # On the event loop, which is quicker here than its pool of threads.
        return self.work.answer({"text": text, "texts": texts, "image": image, "model": model})
