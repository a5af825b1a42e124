"""Builds the Flask app."""

import io
from typing import IO

from flask import Flask, Request, Response

from hypersinh.analyser import Analyser
from hypersinh.settings import Settings

from . import access, api_docs, metrics, problems
from .gate import Gate
from .openapi import Api
from .routes import add_routes

SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class InMemoryRequest(Request):
    def _get_file_stream(self, *args: object, **kwargs: object) -> IO[bytes]:
        return io.BytesIO()  # Werkzeug would spool a large upload to disk


def create_app(settings: Settings | None = None) -> Flask:
    """The service, with its models loaded and warm."""
    analyser = Analyser(settings)
    analyser.gate = Gate().admit
    analyser.catalogue.watch()
    settings = analyser.settings

    app = Flask(__name__)
    app.request_class = InMemoryRequest
    # One byte over, since Werkzeug cuts a chunked body at its limit without saying so.
    app.config.update(MAX_CONTENT_LENGTH=settings.max_body_bytes + 1, MAX_FORM_MEMORY_SIZE=settings.max_body_bytes)
    metrics.install(app)
    access.install(app, settings)
    problems.install(app, settings)
    api = Api(app)
    add_routes(api, analyser)
    api_docs.install(api)
    app.after_request(_secure)
    return app


def _secure(response: Response) -> Response:
    response.headers.extend([header for header in SECURITY_HEADERS.items() if header[0] not in response.headers])
    return response
