"""Reads a request's body and query into validated values."""

import re
from itertools import islice
from typing import TypeVar
from urllib.parse import parse_qsl

from flask import current_app, request
from pydantic import BaseModel
from werkzeug.exceptions import RequestEntityTooLarge

from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError
from hypersinh.settings import Settings

from .schemas import ImageRequest, NoOptions, decode_image

Shape = TypeVar("Shape", bound=BaseModel)

_JSON_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]')  # a string, or the mark before any other value


def raw_body() -> bytes:
    return bytes(request.environ["wsgi.input"].read(_checked_length()))


def json_body(shape: type[Shape]) -> Shape:
    if not _is_json():
        raise UnsupportedFormatError("The body must be JSON, with 'Content-Type: application/json'.", "body")
    return _parsed(shape)


def query(shape: type[Shape]) -> Shape:
    return shape.model_validate(dict(parse_qsl(request.environ["QUERY_STRING"], keep_blank_values=True)))


def is_multipart() -> bool:
    return request.mimetype == "multipart/form-data"


def uploaded_file(field: str) -> tuple[str, bytes]:
    """The name and bytes of the one file in a multipart field."""
    _checked_length()
    uploads = request.files.getlist(field)
    if len(uploads) != 1:
        raise InputError(f"{field}: send one file in the multipart field '{field}'; there are {len(uploads)}.", field)
    return uploads[0].filename or "", uploads[0].read()


def image_body() -> bytes:
    """An image sent as JSON, as a multipart field, or as the body itself."""
    if _is_json():
        return decode_image(_parsed(ImageRequest).image)
    if not is_multipart():
        return raw_body()
    _, image = uploaded_file("image")
    NoOptions.model_validate(request.form.to_dict())
    return image


def checked_json(data: bytes, field: str) -> bytes:
    """Each value takes hundreds of bytes once parsed, so they are counted first: roughly, then if need be exactly."""
    limit = _settings().max_json_values
    if (
        len(data) > limit
        and sum(map(data.count, b",[{")) > limit // 4
        and next(islice(_JSON_VALUE.finditer(data), limit, None), None)
    ):
        raise TooLargeError(f"{field} has too many values; the limit is {limit:,}.", field)
    return data


def _is_json() -> bool:
    return request.environ.get("CONTENT_TYPE") == "application/json" or request.is_json  # which parses the header


def _checked_length() -> int:
    """The worker has read the whole body, so even a chunked one has a length."""
    environ = request.environ
    if environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise UnsupportedFormatError("Compressed bodies are not accepted. Remove Content-Encoding.", "body")
    length = int(environ.get("CONTENT_LENGTH") or 0)
    if length > _settings().max_body_bytes:
        raise RequestEntityTooLarge
    return length


def _parsed(shape: type[Shape]) -> Shape:
    return shape.model_validate_json(checked_json(raw_body().removeprefix(b"\xef\xbb\xbf"), "body"))


def _settings() -> Settings:
    settings: Settings = current_app.config["SETTINGS"]
    return settings
