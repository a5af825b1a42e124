"""Self-hosted text and image classification that supports counsellors."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypersinh.analyser import Analyser

__all__ = ["Analyser"]

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

_CHECKOUT = Path(__file__).parents[1]


class _CheckoutFinder:
    """Python started in a checkout finds this folder before an installed copy, and three subpackages lie beside it."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        beside = name in ("hypersinh.models", "hypersinh.service", "hypersinh.training")
        return PathFinder.find_spec(name, [str(_CHECKOUT)]) if beside else None


if (_CHECKOUT / "service" / "app.py").exists() and (_CHECKOUT / "pyproject.toml").exists():
    sys.meta_path.insert(0, _CheckoutFinder)


def __getattr__(name: str) -> "type[Analyser]":
    if name != "Analyser":
        raise AttributeError(f"module 'hypersinh' has no attribute {name!r}")
    from hypersinh.analyser import Analyser

    return Analyser
