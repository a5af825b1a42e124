"""Builds the Flask app, which any threaded WSGI server can run."""

import io
from typing import IO

from flask import Flask, Request, Response

from hypersinh.analyser import Analyser
from hypersinh.settings import Settings

from . import access, lanes, metrics, pages, problems
from .api import Api
from .caseload_routes import add_caseload_routes
from .routes import add_routes
from .timeline_routes import add_timeline_routes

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
    analyser.admit = lanes.admit
    analyser.catalogue.watch()
    settings = analyser.settings

    app = Flask(__name__)
    app.request_class = InMemoryRequest
    app.url_map.merge_slashes = False  # its redirect would repeat the address
    # Werkzeug cuts a chunked body short at its limit without an error, so one more byte shows that there was more.
    most_read = settings.max_body_bytes + 1
    app.config.update(SETTINGS=settings, MAX_CONTENT_LENGTH=most_read, MAX_FORM_MEMORY_SIZE=most_read)
    app.after_request(_add_security_headers)

    lanes.install(app, settings.hang_seconds)
    metrics.install(app)
    access.install(app, settings)
    problems.install(app, settings)
    pages.install(app, settings)
    api = Api(app)
    add_routes(api, analyser)
    add_timeline_routes(api, analyser)
    add_caseload_routes(api, analyser)
    return app


def _add_security_headers(response: Response) -> Response:
    given = set(response.headers.keys())
    response.headers.extend([header for header in SECURITY_HEADERS.items() if header[0] not in given])
    return response
