"""A whole training run, from a user's files to a live model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hypersinh.settings import Settings
from hypersinh.store.catalogue import Catalogue
from hypersinh.store.folders import Store, Version, check_name

from .console import show_markdown
from .datasets import image_dataset, text_dataset
from .features import Dataset
from .finishing import Finished, finish
from .fitting import fit_dataset
from .options import ImageOptions, Options, TextOptions
from .publishing import go_live, publish
from .scoring import Scores
from .workspace import file_stamps, workspace


@dataclass(frozen=True)
class Trained:
    version: Version
    scores: Scores
    """On the test rows."""
    live: bool


def train_text(data: str | Path, name: str, *, settings: Settings | None = None, **options: Any) -> Trained:
    """Train on a table of texts. The options are those of `hypersinh train text`.

    train_text("notes.csv", "concerns", epochs=20).scores.summary["accuracy"]
    """
    settings, chosen, data = settings or Settings(), TextOptions(**options), Path(data)
    with _workspace(settings, name, data, chosen) as folder:
        return _train(text_dataset(data, chosen, Catalogue(settings)), name, chosen, settings, folder)


def train_image(data: str | Path, name: str, *, settings: Settings | None = None, **options: Any) -> Trained:
    """Train on a folder per class, a table of files or an .npz file. The options are those of `train image`."""
    settings, chosen, data = settings or Settings(), ImageOptions(**options), Path(data)
    with _workspace(settings, name, data, chosen) as folder:
        return _train(image_dataset(data, chosen, folder), name, chosen, settings, folder)


def release(finished: Finished, name: str, settings: Settings) -> Trained:
    """Show a finished model's scores, publish it, and put it live if it may go."""
    store = Store(settings.models_dir)
    show_markdown(finished.card.sections["Test scores"])
    version = publish(store, name, finished.network, finished.manifest, finished.card, finished.sample)
    return Trained(version, finished.scores, go_live(store, version))


def _workspace(settings: Settings, name: str, data: Path, options: Options) -> Any:
    return workspace(settings.cache_dir, check_name(name), options, file_stamps(data, options.validation, options.test))


def _train(dataset: Dataset, name: str, options: Options, settings: Settings, folder: Path) -> Trained:
    choices = options.over(dataset.features.defaults(len(dataset.split.train)))
    return release(finish(dataset, fit_dataset(dataset, choices, folder)), name, settings)
