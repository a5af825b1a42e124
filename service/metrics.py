"""Prometheus metrics. Labels come from the app's own routes, never from a request."""

import os
import time
from functools import cache

from flask import Flask, Response, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from .lanes import current_job

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)


def install(app: Flask) -> None:
    registry = CollectorRegistry()
    requests = Counter("hypersinh_requests", "Requests answered.", ["route", "status"], registry=registry)
    seconds = Histogram(
        "hypersinh_request_seconds", "Time to answer, with any wait.", ["route"], buckets=BUCKETS, registry=registry
    )
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # under gunicorn, report the sum over all workers, dead or alive
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]

    @cache
    def series(route: str, status: int) -> tuple[Counter, Histogram]:
        return requests.labels(route, status), seconds.labels(route)

    @app.before_request
    def start_clock() -> None:
        current_job()

    @app.after_request
    def record(response: Response) -> Response:
        rule = request.url_rule
        count, durations = series(rule.rule if rule else "other", response.status_code)
        count.inc()
        durations.observe(time.monotonic() - current_job().arrived)
        return response

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
