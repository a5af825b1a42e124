"""The routes. Each validates, calls the analyser and returns its result."""

from flask import Response, request

from hypersinh.analyser import Analyser
from hypersinh.errors import BrokenModelError
from hypersinh.outcomes import each
from hypersinh.report import render_photo, render_text
from hypersinh.results import ImageBatch, ImageResult, TextBatch, TextResult

from .bodies import image_body, json_body, query
from .openapi import Api, file_upload, raw_bytes
from .reports import ReplyOptions, html_reply
from .schemas import (
    Health,
    ImageBatchRequest,
    ImageOptions,
    ImageRequest,
    ModelInfo,
    ModelList,
    TextBatchRequest,
    TextRequest,
    decode_image,
)


class ImageReplyOptions(ImageOptions, ReplyOptions):
    pass


def add_routes(api: Api, analyser: Analyser) -> None:
    _add_text_routes(api, analyser)
    _add_image_routes(api, analyser)
    _add_status_routes(api, analyser)


def _add_text_routes(api: Api, analyser: Analyser) -> None:
    @api.post("/v1/text", TextRequest, query=ReplyOptions)
    def text() -> TextResult | Response:
        """Read a text, sentence by sentence and as a whole."""
        as_html = request.query_string and query(ReplyOptions).format == "html"
        body = json_body(TextRequest)
        result = analyser.text(body.text, body.models)
        return html_reply(render_text(body.text, result)) if as_html else result

    @api.post("/v1/text/batch", TextBatchRequest)
    def text_batch() -> TextBatch:
        """Read several texts. A bad one holds `error`, and the rest succeed."""
        body = json_body(TextBatchRequest)
        return analyser.texts(body.texts, body.models)


def _add_image_routes(api: Api, analyser: Analyser) -> None:
    limits = analyser.settings

    @api.post("/v1/image", ImageRequest, query=ImageReplyOptions, also=file_upload("image") | raw_bytes())
    def image() -> ImageResult | Response:
        """Classify an image, or each face in it."""
        options, data = query(ImageReplyOptions), image_body()
        result = analyser.image(data, options.model, detect=options.detect)
        if options.format == "html":
            return html_reply(render_photo(data, result, limits.max_image_megapixels))
        return result

    @api.post("/v1/image/batch", ImageBatchRequest, query=ImageOptions)
    def image_batch() -> ImageBatch:
        """Classify several images. A bad one holds `error`, and the rest succeed."""
        options, body = query(ImageOptions), json_body(ImageBatchRequest)
        images = each(decode_image, body.images)
        # An image that is not base64 goes on as an empty one, so that it counts towards the limit.
        sent = [image if isinstance(image, bytes) else b"" for image in images]
        results = analyser.images(sent, options.model, detect=options.detect).results
        return ImageBatch(results=[r if isinstance(i, bytes) else i for i, r in zip(images, results, strict=True)])


def _add_status_routes(api: Api, analyser: Analyser) -> None:
    catalogue = analyser.catalogue

    @api.get("/v1/models")
    def models() -> ModelList:
        """List the models being served."""
        snapshot = catalogue.snapshot()
        infos = [ModelInfo.of(model, catalogue.store.versions(name)) for name, model in snapshot.models.items()]
        return ModelList(models=infos, problems=dict(snapshot.problems))

    @api.get("/v1/models/<name>")
    def model(name: str) -> ModelInfo:
        """Describe one model: its labels, versions and scores."""
        return ModelInfo.of(catalogue.snapshot().get(name, "name"), catalogue.store.versions(name))

    @api.get("/livez")
    def livez() -> Health:
        """Check that the process answers."""
        return Health()

    @api.get("/readyz")
    def readyz() -> Health:
        """Check that models are loaded and warm."""
        if not catalogue.snapshot().models:
            raise BrokenModelError("No model could be loaded. The log says why.")
        return Health()
