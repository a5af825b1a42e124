"""Builds the Flask app."""

from flask import Flask

from hypersinh.analyser import Analyser
from hypersinh.settings import Settings

from . import access, api_docs, metrics, page, problems
from .framework import PrivateFlask
from .gate import admit
from .openapi import Api
from .routes import add_routes
from .timeline_routes import add_timeline_routes


def create_app(settings: Settings | None = None) -> Flask:
    """The service, with its models loaded and warm."""
    analyser = Analyser(settings)
    analyser.admit = admit
    analyser.catalogue.watch()
    settings = analyser.settings

    app = PrivateFlask(settings)
    metrics.install(app)
    access.install(app, settings)
    problems.install(app, settings)
    api = Api(app)
    add_routes(api, analyser)
    add_timeline_routes(api, analyser)
    api_docs.install(api)
    page.install(app, settings)
    return app
