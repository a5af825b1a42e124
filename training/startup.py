"""Loads the training libraries, which take seconds and are an optional extra, only when a run needs them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hypersinh.errors import needs_extra

STDERR = 2


@contextmanager
def loading_libraries() -> Iterator[None]:
    """For imports that bring in Keras. TensorFlow's C++ side writes to stderr before any log level applies."""
    sys.stderr.flush()
    terminal = os.dup(STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere, needs_extra("train"):
            os.dup2(nowhere.fileno(), STDERR)
            yield
    finally:
        os.dup2(terminal, STDERR)
        os.close(terminal)
