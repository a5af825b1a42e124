"""Lays out the timeline. The template draws it as SVG whose points are links, so it needs no script."""

import datetime
import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hypersinh.report.wording import clock, day
from hypersinh.timeline.readings import has_tone, tone_of
from hypersinh.timeline.results import EntryResult, Passage, Shift, TurnResult

TARGET = 18  # pixels across, within which a click is on a point
SLACK = 1.2  # room beyond the targets, so that a gap in time still shows
STRETCHES = 6
TICK_ROOM = 130  # pixels
MOST_TICKS = 7
OVERLAP_SECONDS = 90
LINE_POINTS = 60
SECOND_STEPS = (5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
DAY_STEPS = (1, 2, 7, 14, 28, 56, 91, 182)
TURN_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class Chart(NamedTuple):
    """Positions run from 0 to 100: left to right, and top (positive) to bottom (negative)."""

    width: int
    """In pixels: the least at which no point lies on another's target. A narrower screen scrolls."""
    across: list[float]
    """For each passage."""
    down: dict[int, float]
    """For each passage that has a point."""
    lines: list[str]
    """The smoothed tone, as the points of a line for each stretch between shifts."""
    shifts: list[float]
    ticks: list[tuple[float, str]]
    stretches: list[tuple[float, float, str]]
    """Equal parts of the chart to jump to: each one's left, its width and when it begins."""


def lay_out(passages: Sequence[Passage], shifts: Sequence[Shift], marked: Collection[int] = ()) -> Chart:
    """`marked` are the passages that have a mark in a lane, whether or not they have a point."""
    places, steps, name = _axis(passages)
    down = {p.index: round(50 - 50 * tone_of(p), 1) for p in passages if p.counted and has_tone(p)}
    pointed = sorted({0, *down, *marked, len(passages) - 1})
    width = round(TARGET * SLACK * (len(pointed) - 1))
    spread = _spread([places[index] for index in pointed], TARGET / max(width, TARGET))
    xs = np.interp(range(len(passages)), pointed, spread).round(3).tolist()

    edges = pairwise([0, *(shift.index for shift in shifts), len(passages)])
    runs = [[(xs[index], down[index]) for index in range(*edge) if index in down] for edge in edges]
    span, most = places[-1] - places[0], max(MOST_TICKS, width // TICK_ROOM)
    step = next((step for step in steps if span / step <= most), math.ceil(span / most))
    first = int(places[0]) if steps is DAY_STEPS else math.ceil(places[0] / step) * step
    ticks: list[tuple[float, str]] = []
    for place in range(first, int(places[-1]) + 1, step):
        x = round(float(np.interp(place, places, xs)), 3)
        if not ticks or x - ticks[-1][0] >= 60 / most:
            ticks.append((x, name(place)))
    lefts = np.linspace(0, 100, STRETCHES, endpoint=False).round(3).tolist()
    return Chart(
        width=width,
        across=xs,
        down=down,
        lines=[_smoothed(run) for run in runs if len(run) > 3],
        shifts=[round((xs[shift.index - 1] + xs[shift.index]) / 2, 3) for shift in shifts],
        ticks=ticks,
        stretches=[(x, round(100 / STRETCHES, 3), name(int(np.interp(x, xs, places)))) for x in lefts],
    )


def _spread(places: Sequence[float], gap: float) -> list[float]:
    """Each place from 0 to 100, moved only as far as keeps it a `gap` (of the whole) from the next."""
    if len(places) == 1:
        return [50]
    room = gap * np.arange(len(places))
    wanted = (np.array(places) - places[0]) / (places[-1] - places[0] or 1) - room
    pushed = np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]
    spread: list[float] = (100 * (np.clip(pushed / 2, 0, 1 - room[-1]) + room)).tolist()
    return spread


def _axis(passages: Sequence[Passage]) -> tuple[list[float], tuple[int, ...], Callable[[int], str]]:
    """Where each passage lies, the steps that suit its ticks, and how to name a tick."""
    if days := [passage.date.toordinal() for passage in passages if isinstance(passage, EntryResult)]:
        totals, seen, places = Counter(days), Counter[int](), []
        for ordinal in days:  # entries of one day lie side by side
            places.append(ordinal + seen[ordinal] / totals[ordinal])
            seen[ordinal] += 1
        with_year = days[-1] - days[0] > 300
        return places, DAY_STEPS, lambda ordinal: day(datetime.date.fromordinal(ordinal), year=with_year)
    starts = [p.start for p in passages if isinstance(p, TurnResult) and p.start is not None]
    latest = list(accumulate(starts, max))  # people talk over each other, so times may be a little out of order
    in_order = all(so_far - start <= OVERLAP_SECONDS for so_far, start in zip(latest, starts, strict=True))
    if len(starts) == len(passages) and in_order and latest[0] < latest[-1]:
        return latest, SECOND_STEPS, clock
    return [passage.index + 1 for passage in passages], TURN_STEPS, "Turn {}".format


def _smoothed(points: Sequence[tuple[float, float]]) -> str:
    xs, ys = np.array(points).T
    ranks, samples = np.arange(len(xs)), np.linspace(0, len(xs) - 1, LINE_POINTS)
    weights = np.exp(-0.5 * ((samples[:, None] - ranks) / max(2, len(xs) / 12)) ** 2)
    line = zip(np.interp(samples, ranks, xs), weights @ ys / weights.sum(axis=1), strict=True)
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in line)
