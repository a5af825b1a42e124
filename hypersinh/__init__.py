"""Self-hosted text and image classification that supports counsellors."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypersinh.analyser import Analyser

__all__ = ["Analyser"]

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

# Python started in a checkout finds this folder before an installed copy, and models/ and the rest lie beside it.
_CHECKOUT = Path(__file__).parents[1]
if (_CHECKOUT / "service" / "app.py").exists() and (_CHECKOUT / "pyproject.toml").exists():
    __path__.append(str(_CHECKOUT))


def __getattr__(name: str) -> "type[Analyser]":
    if name != "Analyser":
        raise AttributeError(f"module 'hypersinh' has no attribute {name!r}")
    from hypersinh.analyser import Analyser

    return Analyser
