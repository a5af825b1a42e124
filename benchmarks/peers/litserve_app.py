"""LitServe: a model process for each core, behind its ZeroMQ queue."""

import os
from typing import Any

import litserve
from fastapi import Response

from benchmarks.peers.work import Request, Work


class Api(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.work = Work()

    def decode_request(self, request: Request) -> Request:
        return request

    def batch(self, requests: list[Request]) -> list[Request]:
        return requests

    def predict(self, requests: Request | list[Request]) -> str | list[str]:
        return self.work.answer_together(requests) if isinstance(requests, list) else self.work.answer(requests)

    def encode_response(self, reply: str) -> Any:
        return Response(reply, media_type="application/json")


if __name__ == "__main__":
    api = Api(max_batch_size=int(os.environ["BATCH"]), batch_timeout=float(os.environ["BATCH_WAIT"]))
    server = litserve.LitServer(
        api,
        accelerator="cpu",
        workers_per_device=int(os.environ["WORKERS"]),
        fast_queue=True,
    )
    server.run(
        "127.0.0.1",
        os.environ["PORT"],
        num_api_servers=int(os.environ["WORKERS"]),
        log_level="error",
        generate_client_file=False,
    )
