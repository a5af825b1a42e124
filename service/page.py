"""The web page at `/`. It shows the renderer's reports, and its scripts add only interaction."""

from flask import Flask, Response, render_template

from hypersinh.readers.documents import PROSE, SUBTITLES, TABLES
from hypersinh.report import STYLE, STYLE_HASH
from hypersinh.settings import Settings

POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {STYLE_HASH}; img-src 'self' data:; media-src blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def install(app: Flask, settings: Settings) -> None:
    @app.get("/")
    def page() -> Response:
        accepts = {"transcript": SUBTITLES + PROSE + TABLES, "journal": PROSE + TABLES}
        html = render_template("page.html", style=STYLE, settings=settings, accepts=accepts)
        return Response(html, content_type="text/html; charset=utf-8", headers={"Content-Security-Policy": POLICY})
