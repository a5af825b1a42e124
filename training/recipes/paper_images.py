"""The paper's image networks, shipped as examples."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hypersinh.settings import Settings

from .. import paper_networks
from ..datasets import image_dataset
from ..finishing import finish
from ..fitting import fit_dataset
from ..options import Activation, Hyperparameters, ImageOptions
from ..pipeline import release
from ..workspace import workspace
from .sources import CIFAR10, MNIST, Source, credits


class Recipe(NamedTuple):
    source: Source
    network: Callable[[Activation], Any]
    labels: str
    epochs: int
    expects: str


RECIPES = {
    "mnist": Recipe(MNIST, paper_networks.mnist, "0 1 2 3 4 5 6 7 8 9", 15, "one light digit, centred on black"),
    "cifar10": Recipe(
        CIFAR10,
        paper_networks.cifar10,
        "airplane automobile bird cat deer dog frog horse ship truck",
        20,
        "one of its ten subjects, filling the picture",
    ),
}


def rebuild(name: str, data: Path, settings: Settings) -> None:
    recipe = RECIPES[name]
    file = recipe.source.locate(data)
    choices = Hyperparameters(
        layers=0,
        units=0,
        dropout=0,
        weight_decay=0,
        learning_rate=0.001,
        batch_size=64,
        epochs=recipe.epochs,
        patience=0,
    )
    with workspace(settings.cache_dir, name, "builtin") as folder:
        dataset = image_dataset(file, ImageOptions(), folder)
        dataset = replace(dataset, targets=replace(dataset.targets, labels=recipe.labels.split()))
        finished = finish(dataset, fit_dataset(dataset, choices, folder, build=lambda: recipe.network("hyper-sinh")))
        for unused in ("layers", "units", "dropout"):
            del finished.manifest.training[unused]
        finished.card.sections["Data"] += "\n\n" + credits([recipe.source])
        finished.card.sections["Limits"] = (
            "This is the network of Parisi et al. (arXiv:2011.07661), trained with small shifts and a falling rate. "
            f"It is an example: it expects {recipe.expects}, and gives one of its labels to anything else."
        )
        release(finished, name, settings)
