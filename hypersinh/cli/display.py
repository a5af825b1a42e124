"""Shows results and progress in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from hypersinh.bulk.classifier import Outcome
from hypersinh.bulk.run import Run
from hypersinh.results import Failure, ImageResult, Prediction


def describe(origin: str, outcome: Outcome) -> str:
    lines = list(_lines(outcome))
    return "\n  ".join([typer.style(typer.format_filename(origin), bold=True), *lines]) if origin else "\n".join(lines)


@contextmanager
def progress_bar(run: Run, printing: bool) -> Iterator[Callable[[], None]]:
    """A bar, unless the results are printed on the same terminal. Call what it yields as the job advances."""
    with counting_bar(run.count, run.done, hidden=printing and sys.stdout.isatty()) as advance:
        yield lambda: advance(run.done)


@contextmanager
def counting_bar(total: int | None, done: int = 0, *, hidden: bool = False) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. Tell what it yields how many are done."""
    if hidden or not sys.stderr.isatty() or total == 1:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=total, completed=done)
        yield lambda count: bar.update(task, completed=count)


def _lines(outcome: Outcome) -> Iterator[str]:
    if isinstance(outcome, Failure):
        yield f"error: {outcome.error.detail}"
        return
    for name, prediction in outcome.predictions.items():
        yield f"{name}: {_in_words(prediction)}"
    if isinstance(outcome, ImageResult):
        for face in outcome.faces:
            for name, prediction in face.predictions.items():
                yield f"{name} at {list(face.box)}: {_in_words(prediction)}"
        if not (outcome.faces or outcome.predictions):
            yield "no face found"


def _in_words(prediction: Prediction) -> str:
    if prediction.scores is None:
        return prediction.answer()
    labels = [prediction.label] if prediction.label else prediction.labels or []
    scores = prediction.scores
    described = ", ".join(f"{label} {scores[label]:.2f}" if label in scores else label for label in labels)
    return (described or "no label") + (" (uncertain)" if prediction.uncertain else "")
