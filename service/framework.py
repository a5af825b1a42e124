"""Flask, set up for private content and for requests that take well under a millisecond."""

import io
from collections.abc import Callable
from typing import IO, Any

from flask import Flask, Request, Response
from werkzeug.routing import MapAdapter

from hypersinh.settings import Settings

SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class InMemoryRequest(Request):
    def _get_file_stream(self, *args: object, **kwargs: object) -> IO[bytes]:
        return io.BytesIO()  # Werkzeug would spool a large upload to disk


class GuardedResponse(Response):
    def get_wsgi_response(self, environ: dict[str, Any]) -> tuple[Any, str, list[tuple[str, str]]]:
        """Adds the security headers that the view has not set itself."""
        if self.status_code == 200 and self.is_sequence and environ["REQUEST_METHOD"] == "POST":
            body, status, headers = self.response, self.status, list(self.headers)  # Werkzeug has nothing to adjust
        else:
            body, status, headers = super().get_wsgi_response(environ)
        given = dict(headers)
        return body, status, headers + [header for header in SECURITY_HEADERS.items() if header[0] not in given]


class PrivateFlask(Flask):
    request_class = InMemoryRequest
    response_class = GuardedResponse

    def __init__(self, settings: Settings) -> None:
        super().__init__(__name__)
        self.url_map.merge_slashes = False  # its redirect would repeat the address
        self.config.update(SETTINGS=settings, MAX_FORM_MEMORY_SIZE=settings.max_body_bytes)

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Routes depend on the path and method alone, so Flask need not parse the host."""
        if request is None:
            return None
        return MapAdapter(self.url_map, "localhost", "/", "", "http", request.path, request.method)

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        return func  # nothing here is a coroutine, and Flask would inspect every hook on every request
