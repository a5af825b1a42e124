"""Who may call the service: this machine, or whoever holds the key."""

import ipaddress
import re
from secrets import compare_digest

from flask import Flask, request
from werkzeug.exceptions import BadRequest, Unauthorized

from hypersinh.settings import Settings

GUARDED_PATHS = ("/v1", "/metrics")
HEALTH_PATHS = ("/livez", "/readyz")

_PORT = re.compile(r":\d*$")


def is_loopback(host: str) -> bool:
    try:
        return host in ("127.0.0.1", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def needs_key(settings: Settings) -> bool:
    return not all(map(is_loopback, (settings.host, *settings.allowed_hosts)))


def install(app: Flask, settings: Settings) -> None:
    key = settings.api_key.get_secret_value().encode() if settings.api_key else None
    allowed = {_host_name(host) for host in settings.allowed_hosts} if key else set()
    any_host = bool(key) and (not allowed or "*" in allowed)

    def is_allowed(header: str) -> bool:
        host = _host_name(header)
        return host in allowed or is_loopback(host)

    @app.before_request
    def check() -> None:
        environ = request.environ
        # A page on another site can point its own name at this machine, but cannot forge the Host header.
        if not (any_host or is_allowed(environ.get("HTTP_HOST", "")) or (key and request.path in HEALTH_PATHS)):
            raise BadRequest("The Host header is not allowed. Add it to HYPERSINH_ALLOWED_HOSTS.")
        if key is None:
            if any(name.startswith(("HTTP_FORWARDED", "HTTP_X_FORWARDED_")) for name in environ):
                raise BadRequest("Requests through a proxy need a key. Set HYPERSINH_API_KEY.")
        elif request.path.startswith(GUARDED_PATHS):
            scheme, _, given = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
            if scheme.lower() != "bearer" or not compare_digest(given.strip().encode("latin-1"), key):
                raise Unauthorized("The key is missing or wrong. Send it as 'Authorization: Bearer KEY'.")


def _host_name(host: str) -> str:
    return _PORT.sub("", host.lower()).strip("[]")
