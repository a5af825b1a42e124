"""The usual first deployment: Flask under gunicorn, calling Keras' `predict`."""

from flask import Flask, Response, request

from benchmarks.peers.work import Work
from hypersinh.engines import KerasNetwork

KerasNetwork.__call__ = lambda self, inputs: self._model.predict(inputs, verbose=0)  # type: ignore[method-assign]

app = Flask(__name__)
work = Work(engine="keras", only=["cifar10"])


@app.post("/predict")
def predict() -> Response:
    return Response(work.answer(request.get_json()), content_type="application/json")
