"""`?format=html`: a result as the report that the web page shows."""

from typing import Literal

from flask import Response

from hypersinh.report import POLICY

from .schemas import Schema


class ReplyOptions(Schema):
    format: Literal["json", "html"] = "json"
    """html gives the report, as one self-contained file."""


def html_reply(report: str) -> Response:
    headers = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'"}
    return Response(report, content_type="text/html; charset=utf-8", headers=headers)
