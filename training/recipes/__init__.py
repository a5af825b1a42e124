"""Recipes that rebuild the shipped models from public data."""

from importlib import import_module
from pathlib import Path

from hypersinh.errors import UnknownModelError
from hypersinh.settings import Settings
from hypersinh.store.folders import Store

from ..publishing.saving import check_writable

RECIPES = {
    "sentiment": "text.recipe",
    "emotion": "text.recipe",
    "topic": "text.recipe",
    "expression": "faces.expression",
    "face-detector": "faces.detector",
    "face-framer": "faces.framer",
    "mnist": "paper_images",
    "fashion-mnist": "paper_images",
    "cifar10": "paper_images",
}


def rebuild(name: str, data: Path, settings: Settings | None = None) -> None:
    if name not in RECIPES:
        raise UnknownModelError(f"There is no recipe for {name!r}. The recipes are: {', '.join(RECIPES)}.")
    settings = settings or Settings()
    check_writable(Store(settings.models_dir), name)
    import_module(f".{RECIPES[name]}", __name__).rebuild(name, data, settings)
