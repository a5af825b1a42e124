"""`/openapi.json`, and Swagger UI at `/docs`, served from an installed package so that it works offline."""

import json
from functools import cache
from importlib.resources import files

from flask import Response, send_from_directory

from .openapi import Api

POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


def install(api: Api) -> None:
    app, description = api.app, cache(lambda: json.dumps(api.describe()))

    @app.get("/openapi.json")
    def openapi() -> Response:
        return Response(description(), content_type="application/json")

    @app.get("/docs")
    def docs() -> Response:
        page = app.send_static_file("docs.html")
        page.headers["Content-Security-Policy"] = POLICY
        return page

    @app.get("/docs/<name>")
    def docs_asset(name: str) -> Response:
        return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)
