"""Reads a request's body and query into validated values."""

from typing import TypeVar

from flask import current_app, request
from pydantic import BaseModel
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from hypersinh.errors import InputError, UnsupportedFormatError

from .schemas import ImageRequest, decode_image

Shape = TypeVar("Shape", bound=BaseModel)


def raw_body() -> bytes:
    if request.environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise UnsupportedFormatError("Compressed bodies are not accepted. Remove Content-Encoding.", "body")
    try:
        body = request.get_data()
    except OSError:
        raise BadRequest("The body stalled, or its chunks are malformed.") from None
    if len(body) >= current_app.config["MAX_CONTENT_LENGTH"]:
        raise RequestEntityTooLarge
    return body


def json_body(shape: type[Shape]) -> Shape:
    if not request.is_json:
        raise UnsupportedFormatError("The body must be JSON, with 'Content-Type: application/json'.", "body")
    return shape.model_validate_json(raw_body().removeprefix(b"\xef\xbb\xbf"))


def query(shape: type[Shape]) -> Shape:
    return shape.model_validate(request.args.to_dict())


def is_multipart() -> bool:
    return request.mimetype == "multipart/form-data"


def uploaded_file(field: str) -> tuple[str, bytes]:
    """The name and bytes of the one file in a multipart field."""
    raw_body()
    uploads = request.files.getlist(field)
    if len(uploads) != 1:
        raise InputError(f"{field}: send one file in the multipart field '{field}'; there are {len(uploads)}.", field)
    return uploads[0].filename or "", uploads[0].read()


def image_body() -> bytes:
    """An image sent as JSON, as a multipart field, or as the body itself."""
    if request.is_json:
        return decode_image(json_body(ImageRequest).image)
    return uploaded_file("image")[1] if is_multipart() else raw_body()
