"""The paper's image networks, shipped as examples."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hypersinh.settings import Settings

from ..features.augmentation import Augmentation
from ..features.base import Dataset
from ..features.datasets import image_dataset
from ..features.pixels import PixelGrids
from ..options import Hyperparameters, ImageOptions
from ..pipeline import release
from ..provenance import file_record, provenance, run_identity
from ..supervised import Fit, finish, fit_dataset
from ..workspace import workspace
from . import paper_networks
from .sources import CIFAR10, FASHION_MNIST, MNIST, Source, credits


class Recipe(NamedTuple):
    source: Source
    labels: str
    epochs: int
    augmentation: Augmentation
    expects: str


RECIPES = {
    "mnist": Recipe(MNIST, "0,1,2,3,4,5,6,7,8,9", 20, Augmentation(shift=1), "one light digit, centred on black"),
    "fashion-mnist": Recipe(
        FASHION_MNIST,
        "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot",
        25,
        Augmentation(),  # a network without convolutions only loses by shifts
        "one light garment, shoe or bag, centred on black",
    ),
    "cifar10": Recipe(
        CIFAR10,
        "airplane,automobile,bird,cat,deer,dog,frog,horse,ship,truck",
        60,
        Augmentation(shift=2, mirror=True),
        "one of its ten subjects, filling the picture",
    ),
}


def rebuild(name: str, data: Path, settings: Settings) -> None:
    recipe = RECIPES[name]
    built = provenance({recipe.source.title: file_record(recipe.source.locate(data))})
    with workspace(settings.cache_dir, name, "builtin", run_identity(built)) as folder:
        dataset, fit = fit_recipe(name, data, folder)
        draft = finish(dataset, fit)
        counted = built.data[recipe.source.title].model_copy(update={"rows": len(dataset.examples)})
        draft.provenance = built.model_copy(update={"data": {recipe.source.title: counted}})
        for unused in ("layers", "units", "dropout"):
            del draft.manifest.training[unused]
        draft.manifest.training.update(recipe.augmentation._asdict())
        draft.sections["Data"] += "\n\n" + credits([recipe.source])
        draft.sections["Limits"] = (
            "This is the network of Parisi et al. (arXiv:2011.07661), trained for longer and at a falling rate. "
            f"It is an example: it expects {recipe.expects}, and gives one of its labels to anything else."
        )
        release(draft, name, settings)


def fit_recipe(name: str, data: Path, folder: Path) -> tuple[Dataset, Fit]:
    recipe = RECIPES[name]
    dataset = image_dataset(
        recipe.source.locate(data), ImageOptions(features="pixels", mirror=recipe.augmentation.mirror), folder
    )
    dataset = replace(dataset, targets=replace(dataset.targets, labels=recipe.labels.split(",")))
    assert isinstance(dataset.features, PixelGrids)
    dataset.features.augmentation = recipe.augmentation
    choices = Hyperparameters(weight_decay=0.05, learning_rate=0.002, batch_size=128, epochs=recipe.epochs)
    return dataset, fit_dataset(dataset, choices, folder, build=lambda: paper_networks.IMAGES[name]("hyper-sinh"))
