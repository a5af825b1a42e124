"""LitServe: model processes behind its ZeroMQ queue."""

import os
from typing import Any

import litserve
from fastapi import Response

from benchmarks.peers.work import Request, load


class Api(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.work = load()

    def decode_request(self, request: Request) -> Request:
        return request

    def batch(self, requests: list[Request]) -> list[Request]:
        return requests

    def predict(self, requests: Request | list[Request]) -> str | list[str]:
        return self.work(requests) if isinstance(requests, list) else self.work([requests])[0]

    def encode_response(self, reply: str) -> Any:
        return Response(reply, media_type="application/json")


if __name__ == "__main__":
    batch = int(os.environ["BATCH"])
    api = Api(max_batch_size=batch, batch_timeout=0.001 if batch > 1 else 0)
    server = litserve.LitServer(
        api,
        accelerator="cpu",
        workers_per_device=int(os.environ["WORKERS"]),
        fast_queue=True,
        timeout=False,
    )
    server.run(
        "127.0.0.1",
        os.environ["PORT"],
        num_api_servers=int(os.environ["WORKERS"]),
        log_level="error",
        generate_client_file=False,
    )
