"""Registers routes, and describes them in OpenAPI from the pydantic models that they use."""

import re
from collections.abc import Callable
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, NamedTuple, get_args, get_type_hints

from flask import Flask, Response, request
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from hypersinh.results import Problem

from .access import GUARDED_PATHS
from .problems import MEDIA_TYPE
from .schemas import NoOptions

Json = dict[str, Any]
View = Callable[..., BaseModel | Response]

DESCRIPTION = (
    "Sentiment, emotion, topic and facial expression, to support a counsellor's judgement. "
    "It does not diagnose or assess risk, and a label that is absent never means that someone is safe."
)
_BINARY = {"type": "string", "format": "binary"}
_SCHEMAS = "#/components/schemas/{model}"


class Route(NamedTuple):
    method: str
    path: str
    view: View
    body: type[BaseModel] | None
    query: type[BaseModel] | None
    other_bodies: Json

    @property
    def replies(self) -> tuple[type, ...]:
        annotation = get_type_hints(self.view)["return"]
        return get_args(annotation) or (annotation,)


def file_upload(field: str, **other_fields: Json) -> Json:
    schema = {"type": "object", "properties": {field: _BINARY, **other_fields}, "required": [field]}
    return {"multipart/form-data": {"schema": schema}}


def raw_bytes() -> Json:
    return {"application/octet-stream": {"schema": _BINARY}}


class Api:
    """A view returns the pydantic model that it is annotated with or, as `Model | Response`, an HTML page."""

    def __init__(self, app: Flask) -> None:
        self.app = app
        self._routes: list[Route] = []

    def get(self, path: str) -> Callable[[View], None]:
        return lambda view: self._add(Route("get", path, view, None, None, {}))

    def post(
        self,
        path: str,
        body: type[BaseModel],
        *,
        query: type[BaseModel] | None = None,
        also: Json | None = None,
    ) -> Callable[[View], None]:
        return lambda view: self._add(Route("post", path, view, body, query, also or {}))

    def describe(self) -> Json:
        shapes: list[Any] = [
            Problem,
            *(shape for r in self._routes for shape in (r.body, r.replies[0]) if shape),
        ]
        _, schemas = models_json_schema(
            [(shape, "validation") for shape in dict.fromkeys(shapes)], ref_template=_SCHEMAS
        )
        return {
            "openapi": "3.1.0",
            "info": {"title": "hypersinh", "version": version("hypersinh"), "description": DESCRIPTION},
            "paths": {re.sub(r"<(\w+)>", r"{\1}", r.path): {r.method: _operation(r)} for r in self._routes},
            "components": {
                "schemas": schemas["$defs"],
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            },
        }

    def _add(self, route: Route) -> None:
        def respond(**arguments: str) -> Response:
            if route.body and not route.query and request.query_string:
                NoOptions.model_validate(request.args.to_dict())
            reply = route.view(**arguments)
            if isinstance(reply, Response):
                return reply
            return Response(reply.model_dump_json(), content_type="application/json")

        self._routes.append(route)
        self.app.add_url_rule(route.path, route.view.__name__, respond, methods=[route.method])


def _operation(route: Route) -> Json:
    guarded = route.path.startswith(GUARDED_PATHS)
    errors = [400, *([401, 404] if guarded else []), *([413, 415, 422] if route.body else []), 503]
    page: Json = {"text/html": {"schema": {"type": "string"}}} if Response in route.replies else {}
    queries = route.query.model_json_schema()["properties"] if route.query else {}
    operation: Json = {
        "operationId": route.view.__name__,
        "summary": route.view.__doc__,
        "tags": [route.path.split("/")[2] if guarded else "health"],
        "parameters": [
            *(
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in re.findall(r"<(\w+)>", route.path)
            ),
            *(
                {"name": name, "in": "query", "description": s.get("description", ""), "schema": s}
                for name, s in queries.items()
            ),
        ],
        "responses": {
            "200": {"description": "OK", "content": _content("application/json", route.replies[0]) | page},
            **{
                str(code): {"description": HTTPStatus(code).phrase, "content": _content(MEDIA_TYPE, Problem)}
                for code in errors
            },
        },
    }
    if route.body:
        operation["requestBody"] = {
            "required": True,
            "content": route.other_bodies | _content("application/json", route.body),
        }
    if guarded:
        operation["security"] = [{"key": []}, {}]
    return operation


def _content(media_type: str, shape: type) -> Json:
    return {media_type: {"schema": {"$ref": _SCHEMAS.format(model=shape.__name__)}}}
