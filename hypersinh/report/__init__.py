"""The one renderer. The web page shows what it returns, and a saved report or note is the same file."""

from hypersinh.report.rendering import POLICY, STYLE, STYLE_HASH, render, render_note, render_photo, render_text
from hypersinh.report.saving import save

__all__ = ["POLICY", "STYLE", "STYLE_HASH", "render", "render_note", "render_photo", "render_text", "save"]
