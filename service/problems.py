"""Translates every error into RFC 9457 problem JSON, without repeating what the client sent."""

import logging
import traceback

from flask import Flask, Response, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, MethodNotAllowed, RequestEntityTooLarge, Unauthorized

from hypersinh.errors import BusyError, HypersinhError
from hypersinh.results import Problem
from hypersinh.settings import Settings

from .schemas import unknown_field

MEDIA_TYPE = "application/problem+json"
REFUSAL = "hypersinh.refusal"
"""The WSGI environ's key for an error that the server wants answered, in place of running the route."""
FAULTS_SHOWN = 5
KEYED_BY_CLIENT = ("merge", "categories")
"""Fields whose keys are content, such as speakers' names."""

log = logging.getLogger("hypersinh")


def install(app: Flask, settings: Settings) -> None:
    @app.before_request
    def refuse() -> None:
        if error := request.environ.get(REFUSAL):
            raise error

    @app.errorhandler(Exception)
    def handle(error: Exception) -> Response:
        problem = _problem(error, settings)
        response = Response(problem.model_dump_json(), problem.status, content_type=MEDIA_TYPE)
        if isinstance(error, BusyError):
            response.headers["Retry-After"] = "1"
        elif isinstance(error, Unauthorized):
            response.headers["WWW-Authenticate"] = "Bearer"
        elif isinstance(error, MethodNotAllowed):
            response.headers["Allow"] = ", ".join(error.valid_methods or [])
        return response


def _problem(error: Exception, settings: Settings) -> Problem:
    if isinstance(error, HypersinhError):
        return Problem.of(error.status, str(error), error.field)
    if isinstance(error, ValidationError):
        return _invalid(error)
    if isinstance(error, RequestEntityTooLarge):
        limit = f"{settings.max_body_bytes:,} bytes"
        if request.mimetype == "multipart/form-data":
            limit += f", in at most {request.max_form_parts:,} parts"
        return Problem.of(413, f"The body is too large; the limit is {limit}.", "body")
    if isinstance(error, HTTPException):
        return Problem.of(error.code or 500, error.description or error.name)
    # An exception's message can hold client content. Its type and place cannot.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Problem.of(500, "The service failed on this request. Its log says where.")


def _invalid(error: ValidationError) -> Problem:
    faults: list[tuple[str, str]] = []
    for fault in error.errors(include_url=False, include_input=False, include_context=False)[:FAULTS_SHOWN]:
        path, message = [str(part) for part in fault["loc"]], fault["msg"]
        if fault["type"] == "json_invalid":
            return Problem.of(400, f"{message}.", "body")
        if fault["type"] == "extra_forbidden":
            path[-1], message = unknown_field(path[-1])
        if keyed := [at for at, part in enumerate(path) if part in KEYED_BY_CLIENT]:
            path = path[: keyed[0] + 1]
        faults.append((".".join(path) or "body", message))
    return Problem.of(422, " ".join(f"{field}: {message}." for field, message in faults), faults[0][0])
