"""Offline training. These functions are the same runs as `hypersinh train`, `tune` and `evaluate`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .startup import loading_libraries

if TYPE_CHECKING:
    from .pipeline import train_image, train_text
    from .scoring.evaluation import evaluate_model
    from .tuning.run import tune_image, tune_text

__all__ = ["evaluate_model", "train_image", "train_text", "tune_image", "tune_text"]

_MODULES = {"evaluate": ".scoring.evaluation", "train": ".pipeline", "tune": ".tuning.run"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with loading_libraries():
        return getattr(import_module(_MODULES[name.split("_")[0]], __name__), name)
