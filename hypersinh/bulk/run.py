"""A bulk job: its inputs, the models that read them, where the work is done, and how far it has got."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from hypersinh.bulk.classifier import Classifier, Outcome
from hypersinh.bulk.formats import Csv, JsonLines, is_results_file
from hypersinh.bulk.inputs import Inputs, Item, batches
from hypersinh.bulk.output import Output, open_output
from hypersinh.bulk.workers import on_cores, on_ray
from hypersinh.cores import usable_cores
from hypersinh.errors import InputError
from hypersinh.outputs import check_output
from hypersinh.results import Failure
from hypersinh.settings import Settings

SECONDS_BEFORE_WORKERS = 2


class Run:
    def __init__(
        self, inputs: Inputs, models: Sequence[str], *, detect: bool, workers: int | None, ray: str | None
    ) -> None:
        if not inputs.count:
            raise InputError("There is nothing to read: no rows in a table, and no images in a folder.")
        settings = Settings()
        self._inputs, self._ray, self._cores = inputs, ray, workers or settings.workers or usable_cores()
        self._seconds_alone = 0 if workers else SECONDS_BEFORE_WORKERS
        threads = settings.threads or min(self._cores, usable_cores())
        self._classifier = Classifier(
            settings.model_copy(update={"threads": threads}), models, inputs.kinds, detect=detect
        )
        self._saving: tuple[Csv | JsonLines, Output] | None = None
        self.count, self.done, self.failed = inputs.count, 0, 0

    @contextmanager
    def saving_to(self, path: Path, *, all_scores: bool, force: bool = False) -> Iterator[None]:
        """Write what `outcomes` yields to a file, going on from where the same job was last interrupted."""
        manifests = {name: model.manifest for name, model in self._classifier.models.items()}
        as_json = path.suffix.lower() in (".jsonl", ".ndjson")
        form = JsonLines() if as_json else Csv(self._inputs.columns, manifests, all_scores=all_scores)
        plan = self._classifier.plan
        limits = {name: value for name, value in plan.settings if name.startswith("max_")}
        identity = ascii((self._inputs.fingerprint, plan.models, plan.detect, limits, form.header))
        check_output("--out", path, partial(is_results_file, models=manifests), force=force)
        with open_output(path, hashlib.sha256(identity.encode()).hexdigest(), form.header) as output:
            self._saving, self.done, self.failed = (form, output), output.progress.done, output.progress.failed
            yield

    def outcomes(self) -> Iterator[tuple[Item, Outcome]]:
        """Each input that is still to do, in order, with its outcome."""
        work, plan = batches(self._inputs.items(skip=self.done)), self._classifier.plan
        if self._ray is None:
            finished = on_cores(self._classifier, work, self._cores, self._seconds_alone)
        else:
            finished = on_ray(plan, work, self._ray)
        with closing(finished):
            for batch, outcomes in finished:
                failed = sum(isinstance(outcome, Failure) for outcome in outcomes)
                self.done, self.failed = self.done + len(batch), self.failed + failed
                yield from zip(batch, outcomes, strict=True)
                if self._saving:
                    form, output = self._saving
                    output.write(form.lines(batch, outcomes), len(batch), failed)
