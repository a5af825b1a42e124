"""Rebuilds `sentiment`, `emotion`, `topic` and `talk`, which share one encoder and so are made together."""

from pathlib import Path

from hypersinh.cores import usable_cores
from hypersinh.settings import Settings
from hypersinh.store.folders import Store, Version

from ...console import say
from ...publishing.saving import go_live, publish
from ...workspace import workspace
from ..sources import FIRST_MODELS
from .cards import describe
from .documents import CORPUS, read_corpus
from .encoding import Start, tuned_encoder
from .labels import LABELS
from .models import Fitter
from .targets import targets_for


def rebuild(name: str, data: Path, settings: Settings) -> None:
    say(f"{name} shares its encoder with the other text models, so all of {', '.join(LABELS)} are rebuilt.")
    store = Store(settings.models_dir)
    with workspace(settings.cache_dir, "text", "builtin") as folder:
        for version in build(data, CORPUS, folder, store, settings.threads or usable_cores()):
            go_live(store, version)


def build(data: Path, labels: Path, folder: Path, store: Store, threads: int) -> list[Version]:
    """Each costly step keeps its result in `folder`, and a second call goes on from there."""
    corpus = read_corpus(data, labels)
    train = corpus.side("train").examples
    start = Start(FIRST_MODELS.locate(data), train, folder, threads)
    starting = start.scores(train)
    encoder = tuned_encoder(start, corpus, targets_for(train, starting), folder, threads)
    fitter = Fitter(corpus, starting, encoder, store.keep_encoder(encoder.folder))
    drafts = {name: describe(fitter.fit(name, "hyper-sinh"), fitter.fit(name, "relu"), corpus, data) for name in LABELS}
    return [publish(store, name, draft) for name, draft in drafts.items()]
