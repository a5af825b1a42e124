"""Offline training. `train_text` and `train_image` are the same runs as `hypersinh train`."""

from typing import TYPE_CHECKING, Any

from hypersinh.errors import needs_extra

if TYPE_CHECKING:
    from .pipeline import train_image, train_text

__all__ = ["train_image", "train_text"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        from . import pipeline

    return getattr(pipeline, name)
