"""A whole training run, from a user's files to a live model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hypersinh.inference.catalogue import Catalogue
from hypersinh.settings import Settings
from hypersinh.store.folders import Store, Version
from hypersinh.store.manifest import Provenance

from .console import show_markdown
from .data.gathering import read_check, separated
from .data.targets import encode_targets
from .features.base import Dataset
from .features.datasets import image_dataset, text_dataset
from .fitting.recall import wanted_recalls
from .options import Hyperparameters, ImageOptions, Options, TextOptions
from .provenance import provenance, user_data
from .publishing.drafts import TEST_SECTION, Draft
from .publishing.promotion import PromotionRows, name_lock, promote
from .publishing.saving import check_writable, publish
from .retraining.run import retrain
from .scoring.scores import Scores
from .supervised import Fit, finish, fit_dataset
from .workspace import file_stamps, workspace

NO_ROWS = PromotionRows()


@dataclass(frozen=True)
class Trained:
    version: Version
    scores: Scores
    """On the test rows."""
    live: bool


@dataclass(frozen=True)
class Run:
    """Data that has been checked and prepared, and the private folder that holds what is made from it."""

    dataset: Dataset
    options: Options
    promotion_rows: PromotionRows
    folder: Path
    recall: dict[str, float]
    provenance: Provenance

    @property
    def choices(self) -> Hyperparameters:
        return self.options.overriding(self.dataset.features.defaults(len(self.dataset.split.train)))

    def finish(self, fit: Fit) -> Draft:
        draft = finish(self.dataset, fit, self.recall)
        draft.provenance = self.provenance
        draft.manifest.training.update(self.options.named_columns)
        return draft


def train_text(data: str | Path, name: str, *, settings: Settings | None = None, **options: Any) -> Trained:
    """Train on a table of texts. The options are those of `hypersinh train text`, with `from_` for `--from`.

    train_text("notes.csv", "concerns", epochs=20).scores.summary["accuracy"]
    """
    return _train(Path(data), name, TextOptions(**options), settings or Settings())


def train_image(data: str | Path, name: str, *, settings: Settings | None = None, **options: Any) -> Trained:
    """Train on a folder per class, a table of files or an .npz file. The options are those of `train image`."""
    return _train(Path(data), name, ImageOptions(**options), settings or Settings())


@contextmanager
def prepare(data: Path, name: str, options: TextOptions | ImageOptions, settings: Settings) -> Iterator[Run]:
    check_writable(Store(settings.models_dir), name)
    stamps = file_stamps(data, options.validation, options.test)
    with workspace(settings.cache_dir, name, options, stamps) as folder:
        check = read_check(options)
        if isinstance(options, TextOptions):
            dataset = text_dataset(data, options, Catalogue(settings))
        else:
            dataset = image_dataset(data, options, folder)
        if check:  # a label that it cannot be scored on is found before training, not after
            check = separated(check, dataset.targets.task, dataset.targets.labels)
            encode_targets(check, dataset.targets.task, dataset.targets.labels)
        recall = wanted_recalls(options.recall, dataset.targets.task, dataset.targets.labels)
        splits = {name: dataset.examples.take(rows) for name, rows in dataset.split._asdict().items()}
        built = provenance(user_data(data, options, **splits))
        yield Run(dataset, options, PromotionRows(splits["test"], check), folder, recall, built)


def release(draft: Draft, name: str, settings: Settings, promotion_rows: PromotionRows = NO_ROWS) -> Trained:
    """Show a draft's scores, publish it, and put it live if it may go."""
    assert draft.scores
    catalogue = Catalogue(settings)
    show_markdown(draft.sections[TEST_SECTION])
    version = publish(catalogue.store, name, draft)
    return Trained(version, draft.scores, promote(catalogue, version, promotion_rows))


def _train(data: Path, name: str, options: TextOptions | ImageOptions, settings: Settings) -> Trained:
    if options.from_:
        catalogue = Catalogue(settings)
        check_writable(catalogue.store, name)
        # A second run waits, and then corrects the first one's version, so that neither's corrections are lost.
        with name_lock(catalogue.store, name):
            draft, promotion_rows = retrain(data, name, options, catalogue)
            return release(draft, name, settings, promotion_rows)
    with prepare(data, name, options, settings) as run:
        return release(
            run.finish(fit_dataset(run.dataset, run.choices, run.folder)), name, settings, run.promotion_rows
        )
