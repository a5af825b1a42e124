"""The peers' models. Each turns a batch of requests, which are the same JSON as hypersinh's, into JSON replies."""

import base64
import json
import os
from collections.abc import Callable
from typing import Any

from benchmarks.peers.text_models import DISTILBERT, REVISIONS

Request = dict[str, Any]
Work = Callable[[list[Request]], list[str]]

TURNS_A_BATCH = 16


def load() -> Work:
    return {"transformers": _pipeline, "fer": _fer, "same-model": _same_model}[os.environ["MODEL"]]()


def _pipeline() -> Work:
    """Sentiment alone, of each whole text or turn. Turns are sorted by length, so that little is padding."""
    from transformers import pipeline

    classify = pipeline("sentiment-analysis", DISTILBERT, revision=REVISIONS[DISTILBERT])

    def work(requests: list[Request]) -> list[str]:
        if not requests[0].get("turns"):
            return list(map(json.dumps, classify([r["text"] for r in requests], batch_size=len(requests))))
        by_request = (sorted((turn["text"] for turn in request["turns"]), key=len) for request in requests)
        return [json.dumps(classify(texts, batch_size=TURNS_A_BATCH)) for texts in by_request]

    return work


def _fer() -> Work:
    import cv2
    import numpy as np
    from fer.fer import FER

    cv2.setNumThreads(int(os.environ["OMP_NUM_THREADS"]))
    detector = FER()

    def read(request: Request) -> str:
        pixels = cv2.imdecode(np.frombuffer(base64.b64decode(request["image"]), np.uint8), cv2.IMREAD_COLOR)
        return json.dumps(detector.detect_emotions(pixels), default=lambda value: value.tolist())

    return lambda requests: list(map(read, requests))


def _same_model() -> Work:
    """hypersinh's own decoding, model and reply, so that only the server differs."""
    from hypersinh import Analyser

    analyser = Analyser(only=["cifar10"], threads=1)
    analyser.catalogue.watch()

    def work(requests: list[Request]) -> list[str]:
        images = [base64.b64decode(request["image"]) for request in requests]
        return [result.model_dump_json() for result in analyser.images(images, "cifar10").results]

    return work
