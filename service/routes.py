"""The routes. Each validates, calls the analyser and returns its result."""

from flask import Response

from hypersinh.analyser import Analyser
from hypersinh.errors import BrokenModelError
from hypersinh.outcomes import each
from hypersinh.report import render_photo, render_text
from hypersinh.results import ImageBatch, ImageResult, TextBatch, TextResult
from hypersinh.timeline.corrections import edited_texts

from .api import Api
from .pages import html_reply
from .schemas import (
    Health,
    ImageBatchRequest,
    ImageOptions,
    ImageReplyOptions,
    ImageRequest,
    ImageUpload,
    ModelInfo,
    ModelList,
    ReplyOptions,
    TextBatchRequest,
    TextRequest,
    decode_image,
)


def add_routes(api: Api, analyser: Analyser) -> None:
    @api.route("/v1/text")
    def text(body: TextRequest, query: ReplyOptions) -> TextResult | Response:
        """Read a text, sentence by sentence and as a whole."""
        result = analyser.text(body.text, body.models)
        if query.format == "html":
            return html_reply(render_text(body.text, result, body.edits))
        return edited_texts([result], body.edits)[0] if body.edits else result

    @api.route("/v1/text/batch")
    def text_batch(body: TextBatchRequest) -> TextBatch:
        """Read several texts. A bad one holds `error`, and the rest succeed."""
        return analyser.texts(body.texts, body.models)

    @api.route("/v1/image")
    def image(body: ImageRequest | ImageUpload | bytes, query: ImageReplyOptions) -> ImageResult | Response:
        """Classify an image, or each face in it."""
        if not isinstance(body, bytes):
            body = body.image.data if isinstance(body, ImageUpload) else decode_image(body.image)
        result = analyser.image(body, query.model, detect=query.detect)
        if query.format == "html":
            return html_reply(render_photo(body, result, analyser.settings.max_image_megapixels))
        return result

    @api.route("/v1/image/batch")
    def image_batch(body: ImageBatchRequest, query: ImageOptions) -> ImageBatch:
        """Classify several images. A bad one holds `error`, and the rest succeed."""
        images = each(decode_image, body.images)
        # An image that is not base64 goes on as an empty one, so that it counts towards the limit.
        sent = [image if isinstance(image, bytes) else b"" for image in images]
        results = analyser.images(sent, query.model, detect=query.detect).results
        return ImageBatch(results=[r if isinstance(i, bytes) else i for i, r in zip(images, results, strict=True)])

    _add_status_routes(api, analyser)


def _add_status_routes(api: Api, analyser: Analyser) -> None:
    catalogue = analyser.catalogue

    @api.route("/v1/models")
    def models() -> ModelList:
        """List the models being served."""
        snapshot = catalogue.snapshot()
        infos = [ModelInfo.of(model, catalogue.store.versions(name)) for name, model in snapshot.models.items()]
        return ModelList(models=infos, problems=dict(snapshot.problems))

    @api.route("/v1/models/<name>")
    def model(name: str) -> ModelInfo:
        """Describe one model: its labels, versions and scores."""
        found = catalogue.snapshot().get(name, "name")
        return ModelInfo.of(found, catalogue.store.versions(found.version.name))

    @api.route("/livez")
    def livez() -> Health:
        """Check that the process answers."""
        return Health()

    @api.route("/readyz")
    def readyz() -> Health:
        """Check that models are loaded and warm."""
        if not catalogue.snapshot().models:
            raise BrokenModelError("No model could be loaded. The log says why.")
        return Health()
