"""What every peer does with a request: hypersinh's own decoding, models and reply, so that only the server differs."""

import base64
from collections.abc import Sequence
from typing import Any

from hypersinh import Analyser
from hypersinh.cores import usable_cores

Request = dict[str, Any]


class Work:
    def __init__(self, **settings: Any) -> None:
        self._analyser = Analyser(workers=usable_cores(), **settings)  # so that it uses threads as hypersinh's do
        self._analyser.catalogue.watch()

    def answer(self, request: Request) -> str:
        if request.get("image"):
            return self._analyser.image(base64.b64decode(request["image"]), request["model"]).model_dump_json()
        if request.get("texts"):
            return self._analyser.texts(request["texts"]).model_dump_json()
        return self._analyser.text(request["text"]).model_dump_json()

    def answer_together(self, requests: Sequence[Request]) -> list[str]:
        """For servers that batch. Requests that arrive together are all of one kind."""
        first = requests[0]
        if first.get("image"):
            images = [base64.b64decode(request["image"]) for request in requests]
            return [result.model_dump_json() for result in self._analyser.images(images, first["model"]).results]
        if first.get("text"):
            return [result.model_dump_json() for result in self._analyser.texts([r["text"] for r in requests]).results]
        return [self.answer(request) for request in requests]
