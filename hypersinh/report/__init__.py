"""The one HTML renderer. The web page shows what it returns, and a saved report is the same file."""

from hypersinh.report.rendering import POLICY, STYLE, STYLE_HASH, render, render_photo, render_text

__all__ = ["POLICY", "STYLE", "STYLE_HASH", "render", "render_photo", "render_text"]
