"""Keeps users' text from being run as a formula when a table is opened."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?")


def as_text(cell: str) -> str:
    """as_text("=1+1")  # "'=1+1" """
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
