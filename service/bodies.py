"""Reads a request's body, in whichever form its route accepts, into validated values."""

import re
from itertools import islice
from typing import Any, NamedTuple

from flask import current_app, request
from pydantic import BaseModel
from pydantic_core import from_json
from werkzeug.exceptions import RequestEntityTooLarge

from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError

from .lanes import admit
from .schemas import File, Upload

SECONDS_PER_BYTE = 2e-8  # to parse a body

_JSON_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]')  # a string, or the mark before any other value


class Accepted(NamedTuple):
    json: type[BaseModel] | None
    form: type[Upload] | None
    raw: bool


def read_body(accepted: Accepted) -> BaseModel | bytes:
    if request.environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
        raise UnsupportedFormatError("Compressed bodies are not accepted. Remove Content-Encoding.", "body")
    data = request.get_data()
    if len(data) > current_app.config["SETTINGS"].max_body_bytes:
        raise RequestEntityTooLarge
    admit(SECONDS_PER_BYTE * len(data))
    if accepted.json and request.is_json:
        return accepted.json.model_validate_json(_counted(data.removeprefix(b"\xef\xbb\xbf"), "body"))
    if accepted.form and request.mimetype == "multipart/form-data":
        return accepted.form.model_validate(_form_fields(accepted.form))
    if accepted.raw:
        return data
    wanted = "JSON, with 'Content-Type: application/json'" if accepted.json else "multipart/form-data"
    raise UnsupportedFormatError(f"The body must be {wanted}.", "body")


def _form_fields(shape: type[Upload]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, values in request.form.lists():
        if not (values := [value for value in values if value]):
            continue
        try:
            fields[name] = from_json(_counted(values[0].encode(), name)) if name in shape.as_json else values[0]
        except ValueError:
            raise InputError(f"{name} must be written as JSON.", name) from None
        if name in shape.repeated:
            fields[name] = values
    name = shape.file_field
    files = [File(file.filename or "", file.read()) for file in request.files.getlist(name)]
    if name in shape.repeated:  # the other routes' name for it is an easy slip
        files += [File(file.filename or "", file.read()) for file in request.files.getlist(Upload.file_field)]
    if name not in shape.repeated and len(files) != 1:
        raise InputError(f"{name}: send one file in the multipart field '{name}'; there are {len(files)}.", name)
    if not files:
        raise InputError(f"{name}: send each file in a multipart field named '{name}'; there are none.", name)
    return fields | {name: files if name in shape.repeated else files[0]}


def _counted(data: bytes, field: str) -> bytes:
    """Each JSON value takes hundreds of bytes once parsed, so they are counted first: roughly, then exactly."""
    limit = current_app.config["SETTINGS"].max_json_values
    if (
        len(data) > limit
        and sum(map(data.count, b",[{")) > limit // 4
        and next(islice(_JSON_VALUE.finditer(data), limit, None), None)
    ):
        raise TooLargeError(f"{field} has too many values; the limit is {limit:,}.", field)
    return data
