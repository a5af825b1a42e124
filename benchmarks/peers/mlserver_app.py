"""MLServer, with its metrics, logs and compression off. The request and the reply are each one string of JSON."""

import asyncio
import json
import os

from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.types import InferenceRequest, InferenceResponse, ResponseOutput
from mlserver.utils import install_uvloop_event_loop

from benchmarks.peers.work import Work


class Model(MLModel):
    async def load(self) -> bool:
        self.work = Work()
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        requests = [json.loads(request) for request in payload.inputs[0].data]
        replies = self.work.answer_together(requests) if len(requests) > 1 else [self.work.answer(requests[0])]
        output = ResponseOutput(name="reply", shape=[len(replies)], datatype="BYTES", data=replies)
        return InferenceResponse(model_name=self.name, outputs=[output])


async def serve() -> None:
    settings = Settings(
        host="127.0.0.1",
        http_port=int(os.environ["PORT"]),
        grpc_port=0,
        parallel_workers=int(os.environ["WORKERS"]),
        debug=False,
        metrics_endpoint=None,
        gzip_enabled=False,
    )
    model = ModelSettings(
        name="work",
        implementation="benchmarks.peers.mlserver_app.Model",
        max_batch_size=int(os.environ["BATCH"]),
        max_batch_time=float(os.environ["BATCH_WAIT"]),
    )
    await MLServer(settings).start([model])


if __name__ == "__main__":
    install_uvloop_event_loop()
    asyncio.run(serve())
