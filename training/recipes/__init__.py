"""Recipes that rebuild the shipped models from public data."""

from importlib import import_module
from pathlib import Path

from hypersinh.errors import InputError, UnknownModelError
from hypersinh.settings import Settings
from hypersinh.store.folders import Store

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
MIXED_PRECISION = ("expression", "face-framer")


def rebuild(name: str, data: Path, settings: Settings | None = None, *, bfloat16: bool = False) -> None:
    from ..publishing.saving import check_writable  # it loads Keras, which `data prepare` does without

    if name not in RECIPES:
        raise UnknownModelError(f"There is no recipe for {name!r}. The recipes are: {', '.join(RECIPES)}.")
    if bfloat16 and name not in MIXED_PRECISION:
        raise InputError(f"--bfloat16 is only for {' and '.join(MIXED_PRECISION)}.")
    options = {"precision": "mixed_bfloat16"} if bfloat16 else {}
    settings = settings or Settings()
    check_writable(Store(settings.models_dir), name)
    import_module(f".{RECIPES[name]}", __name__).rebuild(name, data, settings, **options)
