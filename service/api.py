"""Declares the API's routes. A view's annotations are both checked on each request and given to SpecTree to describe.

`body` is annotated with what the route takes: a JSON `Schema`, an `Upload` form, `bytes`, or a union of them. `query`
is its options. It returns a pydantic model or, as `Model | Response`, a report.
"""

import json
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any, get_args, get_type_hints

import spectree
from flask import Flask, Response, request
from pydantic import BaseModel
from spectree.plugins.flask_plugin import FlaskPlugin

from hypersinh.report.saving import WORD
from hypersinh.results import Problem

from .access import GUARDED_PATHS
from .bodies import Accepted, read_body
from .problems import MEDIA_TYPE
from .schemas import NoOptions, Upload

View = Callable[..., BaseModel | Response]

DESCRIPTION = (
    "Sentiment, emotion, topic and facial expression, to support a counsellor's judgement. "
    "It does not diagnose or assess risk, and a label that is absent never means that someone is safe."
)
REPORT_TYPES = {"html": "text/html", "docx": WORD, "csv": "text/csv"}


class DescribeOnly(FlaskPlugin):
    """SpecTree's own checks would log and repeat what a client sent."""

    def validate(self, func: Callable[..., Response], *_: Any, **path: Any) -> Response:
        return func(**path)


class Api:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._also: dict[str, tuple[bool, list[str]]] = {}
        """By operation: whether it takes raw bytes, and its reports' media types. SpecTree knows neither."""
        self._tree = spectree.SpecTree(
            backend=DescribeOnly,
            title="hypersinh",
            version=version("hypersinh"),
            description=DESCRIPTION,
            mode="strict",
            annotations=False,
            naming_strategy=lambda model: model.__name__,
            nested_naming_strategy=lambda _, name: name,
            validation_error_model=Problem,
            security_schemes=[{"name": "key", "data": {"type": "http", "scheme": "bearer"}}],
        )
        as_json = cache(lambda: json.dumps(self._describe()))
        app.add_url_rule("/openapi.json", "openapi", lambda: Response(as_json(), content_type="application/json"))

    def route(self, path: str) -> Callable[[View], None]:
        """A POST if the view takes a body, and otherwise a GET."""
        return lambda view: self._add(path, view)

    def _add(self, path: str, view: View) -> None:
        hints = get_type_hints(view)
        bodies, (reply, *reports) = _members(hints.get("body")), _members(hints["return"])
        accepted = Accepted(
            json=next((shape for shape in bodies if shape is not bytes and not issubclass(shape, Upload)), None),
            form=next((shape for shape in bodies if issubclass(shape, Upload)), None),
            raw=bytes in bodies,
        )

        def respond(**arguments: Any) -> Response:
            if bodies:
                options = hints.get("query", NoOptions).model_validate(request.args.to_dict())
                arguments |= {"query": options} if "query" in hints else {}
            try:
                result = view(**arguments, body=read_body(accepted)) if bodies else view(**arguments)
            except (Exception, KeyboardInterrupt, SystemExit):
                raise
            except BaseException as panic:  # from a Rust library: Flask would pass it, with its message, to the log
                raise RuntimeError().with_traceback(panic.__traceback__) from None
            if isinstance(result, Response):
                return result
            return Response(result.model_dump_json(), content_type="application/json")

        guarded, respond.__doc__ = path.startswith(GUARDED_PATHS), view.__doc__
        errors = [400, *([401, 404] if guarded else []), *([408, 413, 415, 422] if bodies else []), 503]
        describe = self._tree.validate(
            query=hints.get("query"),
            json=accepted.json,
            form=accepted.form,
            resp=spectree.Response(HTTP_200=reply, **{f"HTTP_{status}": Problem for status in errors}),
            tags=[path.split("/")[2] if guarded else "health"],
            security=[{"key": []}, {}] if guarded else None,
            operation_id=view.__name__,
        )
        formats = get_args(hints["query"].model_fields["format"].annotation) if reports else ()
        self._also[view.__name__] = accepted.raw, [REPORT_TYPES[name] for name in formats if name in REPORT_TYPES]
        self._app.add_url_rule(path, view.__name__, describe(respond), methods=["POST" if bodies else "GET"])

    def _describe(self) -> dict[str, Any]:
        """SpecTree's description, with the media types that are neither plain JSON nor forms."""
        description: dict[str, Any] = self._tree.spec
        for operation in (operation for path in description["paths"].values() for operation in path.values()):
            takes_bytes, report_types = self._also[operation["operationId"]]
            binary = {"schema": {"type": "string", "format": "binary"}}
            if takes_bytes:
                operation["requestBody"]["content"]["application/octet-stream"] = binary
            for status, response in operation["responses"].items():
                if status != "200":
                    response["content"] = dict.fromkeys([MEDIA_TYPE], *response["content"].values())
                else:
                    response["content"] |= dict.fromkeys(report_types, binary)
        return description


def _members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) or ((annotation,) if annotation else ())
