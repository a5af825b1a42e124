"""Domain errors. No message repeats a client's words, so each is safe to show and to log."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class HypersinhError(Exception):
    """A fault that the user can put right. `status` is its HTTP status, and `field` the input at fault."""

    status = 422

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class InputError(HypersinhError):
    """Input or options that cannot be used as they are."""


class TooLargeError(HypersinhError):
    status = 413


class UnsupportedFormatError(HypersinhError):
    status = 415


class UnknownModelError(HypersinhError):
    status = 404


class BrokenModelError(HypersinhError):
    status = 503


class BusyError(HypersinhError):
    status = 503

    def __init__(self, message: str = "The service is busy. Try again shortly.", field: str | None = None) -> None:
        super().__init__(message, field)


class TrainingError(HypersinhError):
    """A run that produced no usable model."""


def check_limit(field: str, amount: float, limit: float, unit: str) -> None:
    if amount > limit:
        raise TooLargeError(f"{field} has {amount:,.10g} {unit}; the limit is {limit:,.10g}.", field)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the '{extra}' extra ({error.name} is missing). "
            f"Add it to this installation: {shlex.quote(sys.executable)} -m pip install 'hypersinh[{extra}]'"
        ) from error
