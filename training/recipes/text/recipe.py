"""Rebuilds `sentiment`, `emotion`, `topic` and `talk`, which share one encoder and so are made together."""

from collections import Counter
from pathlib import Path

from hypersinh.cores import usable_cores
from hypersinh.outputs import write_whole
from hypersinh.settings import Settings
from hypersinh.store.folders import Store, Version
from hypersinh.store.manifest import ENCODER_FILES, Provenance

from ...console import say
from ...provenance import file_record, provenance, run_identity, with_provenance
from ...publishing.saving import go_live, publish
from ...workspace import workspace
from ..sources import FIRST_MODELS
from .cards import describe
from .documents import DIALOGUE, WRITTEN, Corpus, read_corpus
from .encoding import Start, tuned_encoder
from .labels import LABELS
from .measures import CHECKS
from .models import Fitter
from .public_texts import CORPUS, SOURCES
from .targets import targets_for


def rebuild(name: str, data: Path, settings: Settings) -> None:
    say(f"{name} shares its encoder with the other text models, so all of {', '.join(LABELS)} are rebuilt.")
    store = Store(settings.models_dir)
    with workspace(settings.cache_dir, "text", "builtin", run_identity(_provenance(data, CORPUS))) as folder:
        for version in build(data, CORPUS, folder, store, settings.threads or usable_cores()):
            go_live(store, version)


def build(data: Path, labels: Path, folder: Path, store: Store, threads: int) -> list[Version]:
    """Each costly step keeps its result in `folder`, and a second call goes on from there."""
    corpus = read_corpus(data, labels)
    built, train = _provenance(data, labels, corpus), corpus.side("train").examples
    start = Start(FIRST_MODELS.locate(data), train, folder, threads)
    starting = start.scores(train)
    encoder = tuned_encoder(start, corpus, targets_for(train, starting), folder, threads)
    network = encoder.folder / ENCODER_FILES[0]
    write_whole(network, with_provenance(network.read_bytes(), built))
    fitter = Fitter(corpus, starting, encoder, store.keep_encoder(encoder.folder))
    drafts = {name: describe(fitter.fit(name, "hyper-sinh"), fitter.fit(name, "relu"), corpus, data) for name in LABELS}
    checks = {f"{check.title}, only scored": file_record(file) for check in CHECKS if (file := check.find(data))}
    for draft in drafts.values():
        draft.provenance = built.model_copy(update={"data": built.data | checks})
    return [publish(store, name, draft) for name, draft in drafts.items()]


def _provenance(data: Path, labels: Path, corpus: Corpus | None = None) -> Provenance:
    """A set's rows are the labelled examples that it gave, on any side of the split."""
    rows = Counter(example.source for example in corpus.examples) if corpus else Counter()
    records = {source.title: file_record(source.locate(data), rows[name]) for name, source in SOURCES.items()}
    records["The project's labels and model-written examples"] = file_record(labels, rows[WRITTEN] + rows[DIALOGUE])
    return provenance(records | {FIRST_MODELS.title: file_record(FIRST_MODELS.locate(data))})
