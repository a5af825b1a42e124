"""The totals as a table that can leave the practice: no count under five is shown, or can be worked out.

Hiding only the small counts is not enough, since a total less the counts that are shown gives them back. So further
counts are hidden, and all hidden counts look alike.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hypersinh.inbox.results import LabelTotal, Period, Totals
from hypersinh.inference.flags import TOPIC

SMALLEST_COUNT = 5
EVERYONE = "everyone"


class Row(NamedTuple):
    model: str
    label: str
    people: list[int | None]
    """In all, then for each month. None is a hidden count."""


def count_rows(totals: Totals) -> list[Row]:
    """Everyone, then each topic and category, with nothing hidden."""
    periods: list[Period] = [totals, *totals.months]
    rows = [Row("", EVERYONE, [period.people for period in periods])]
    for model in (TOPIC, *totals.categories):
        people = [{total.label: total.people for total in _labels(period, model)} for period in periods]
        rows += [Row(model, label, [counts.get(label, 0) for counts in people]) for label in people[0]]
    return rows


def suppressed_rows(totals: Totals, exhaustive: Collection[str] = ()) -> list[Row]:
    """`exhaustive` names the models that give every message exactly one label, so that their counts add up to all.

    A label that fewer than five people have is left out, since naming it would say that someone has it.
    """
    everyone, *labels = count_rows(totals)
    shown = [row._replace(people=_hide_in_row(row.people)) for row in labels]
    unsafe = set[int]()
    for column, total in enumerate(everyone.people):
        for model in {row.model for row in shown}:
            counts = [row.people[column] for row in shown if row.model == model]
            known = [count for count in counts if count is not None]
            rests = [(total or 0) - count for count in (*known, sum(known))]
            has_hidden = len(known) < len(counts)
            if any(0 < rest < SMALLEST_COUNT for rest in rests) or (
                has_hidden and (model in exhaustive or not rests[-1])
            ):
                unsafe.add(column)
    listed = sorted((row for row in shown if row.people[0]), key=lambda row: row.model != TOPIC)
    return [everyone._replace(people=_hide_in_row(everyone.people, unsafe)), *listed]


def _hide_in_row(people: Sequence[int | None], unsafe: Collection[int] = ()) -> list[int | None]:
    """If any month is hidden, then so are others, until they are at least two and hold five people between them."""
    counts = [count or 0 for count in people]
    hidden = {at for at, count in enumerate(counts) if count < SMALLEST_COUNT or at in unsafe}
    months = sorted(set(range(1, len(counts))) - hidden, key=counts.__getitem__)

    def gives_away() -> bool:
        """Someone who writes in two months counts once in all, so the months may add up to more."""
        rest = counts[0] - sum(counts[at] for at in months)
        too_few = len(hidden) == 1 or (0 not in hidden and sum(counts[at] for at in hidden) < SMALLEST_COUNT)
        return (bool(hidden) and too_few) or (0 not in hidden and 0 < rest < SMALLEST_COUNT)

    while months and gives_away():
        hidden.add(months.pop(0))
    if len(counts) > 1 and gives_away():
        hidden.add(0)
    return [None if at in hidden else count for at, count in enumerate(counts)]


def _labels(period: Period, model: str) -> list[LabelTotal]:
    return period.topics if model == TOPIC else period.categories[model]
