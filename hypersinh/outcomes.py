"""Batches in which a bad item fails alone and keeps its place."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from hypersinh.errors import HypersinhError
from hypersinh.results import Failure

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def each(step: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome | Failure]:
    outcomes: list[Outcome | Failure] = []
    for item in items:
        try:
            outcomes.append(step(item))
        except HypersinhError as error:
            outcomes.append(Failure.of(error))
    return outcomes


def good(outcomes: Sequence[Outcome | Failure]) -> list[Outcome]:
    return [outcome for outcome in outcomes if not isinstance(outcome, Failure)]


def fill(earlier: Sequence[object], outcomes: Sequence[Outcome]) -> list[Outcome | Failure]:
    """Put the outcomes for the good items back among the earlier failures."""
    remaining = iter(outcomes)
    return [item if isinstance(item, Failure) else next(remaining) for item in earlier]
