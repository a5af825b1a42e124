"""The HTML that the service sends: the web page at `/`, Swagger UI at `/docs`, and reports. All work offline."""

from importlib.resources import files

from flask import Flask, Response, render_template, send_from_directory

from hypersinh.report import POLICY, STYLE, STYLE_HASH
from hypersinh.report.saving import Saved
from hypersinh.settings import Settings

PAGE_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {STYLE_HASH}; img-src 'self' data:; media-src blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
DOCS_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


def html_reply(html: str, policy: str = f"{POLICY}; frame-ancestors 'none'") -> Response:
    return Response(html, content_type="text/html; charset=utf-8", headers={"Content-Security-Policy": policy})


def file_reply(saved: Saved) -> Response:
    """A page opens where it is. Anything else is a download."""
    is_page = saved.media_type.startswith("text/html")
    reply = html_reply(saved.data.decode()) if is_page else Response(saved.data, content_type=saved.media_type)
    reply.headers.set("Content-Disposition", "inline" if is_page else "attachment", filename=saved.name)
    return reply


def install(app: Flask, settings: Settings) -> None:
    @app.get("/")
    def page() -> Response:
        return html_reply(render_template("page.html", style=STYLE, settings=settings), PAGE_POLICY)

    @app.get("/docs")
    def docs() -> Response:
        return html_reply(render_template("docs.html"), DOCS_POLICY)

    @app.get("/docs/<name>")
    def docs_asset(name: str) -> Response:
        return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)
