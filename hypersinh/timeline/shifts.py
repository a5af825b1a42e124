"""Finds where a series of tones changes and stays changed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hypersinh.arrays import Array
from hypersinh.timeline.readings import fullness, has_tone, tone_of
from hypersinh.timeline.results import Passage, Shift

SHORTEST_RUN = 4  # passages on each side of a change
SMALLEST_CHANGE = 0.4  # in mean tone, which spans -1 to 1
SHORTEST_SPELL = 7  # passages between a change and a change back
FALSE_ALARMS = 0.03
FURTHER_FALSE_ALARMS = 0.005
SHUFFLES = 2000
SHUFFLES_AT_ONCE = 100
PASSAGES_SHOWN = 2
NEARBY = 6  # passages
FULL_ENOUGH = 0.65


def find_shifts(passages: Sequence[Passage], least_share: float = 0) -> list[Shift]:
    """Each side of a shift holds at least `least_share` of the counted passages."""
    series = [passage for passage in passages if passage.counted and has_tone(passage)]
    tones = np.array([tone_of(passage) for passage in series])
    points = change_points(tones, max(SHORTEST_RUN, int(least_share * len(tones))))
    runs = pairwise([0, *points, len(tones)])
    shifts = []
    for (start, point), (_, end) in pairwise(runs):
        before, after = float(tones[start:point].mean()), float(tones[point:end].mean())
        middle = (before + after) / 2
        shifts.append(
            Shift(
                index=series[point].index,
                direction="positive" if after > before else "negative",
                before=_examples(series[start:point][::-1], middle, before),
                after=_examples(series[point:end], middle, after),
                tone_before=round(before, 3),
                tone_after=round(after, 3),
            )
        )
    return shifts


def mean_tone(passages: Sequence[Passage]) -> float | None:
    tones = [tone_of(passage) for passage in passages if passage.counted and has_tone(passage)]
    return round(sum(tones) / len(tones), 3) if tones else None


def _examples(run: Sequence[Passage], middle: float, mean: float) -> list[int]:
    """The first passages of a run that lie on its side of the change, and say enough to be read alone."""

    def unsuitable(passage: Passage) -> tuple[bool, bool]:
        return (tone_of(passage) - middle) * (mean - middle) < 0, fullness(passage.text) < FULL_ENOUGH

    return sorted(passage.index for passage in sorted(run[:NEARBY], key=unsuitable)[:PASSAGES_SHOWN])


def change_points(tones: Array, run: int = SHORTEST_RUN, false_alarms: float = FALSE_ALARMS) -> list[int]:
    """The first position after each change. The clearest one splits the series, and each part is searched again.

    change_points(np.array([-1] * 6 + [1] * 8))  # [6]
    """
    if point := _clearest_change(tones, run, false_alarms):
        return _split(tones, run, point)
    # A long spell in the middle leaves the two ends alike, so it shows only when one end is left out.
    third = len(tones) // 3
    for start, stop in ((0, 2 * third), (third, len(tones))):
        if point := _clearest_change(tones[start:stop], run, FURTHER_FALSE_ALARMS):
            points = _split(tones, run, start + point)
            if len(points) > 1 and min(np.diff(points)) >= SHORTEST_SPELL:
                return points
    return []


def _split(tones: Array, run: int, point: int) -> list[int]:
    earlier, later = (change_points(part, run, FURTHER_FALSE_ALARMS) for part in (tones[:point], tones[point:]))
    return [*earlier, point, *(point + position for position in later)]


def _clearest_change(tones: Array, run: int, false_alarms: float) -> int | None:
    if len(tones) < 2 * run:
        return None
    point = run + int(_contrasts(tones, run).argmax())
    before, after = tones[:point].mean(), tones[point:].mean()
    # If the tone does not step here, it changed nearer to an end, and has not yet lasted.
    onwards = (tones - (before + after) / 2) * (after - before)
    steps_here = onwards[point - run // 2 : point].sum() < 0 < onwards[point : point + run // 2].sum()
    if abs(after - before) < SMALLEST_CHANGE or not steps_here or _could_be_chance(tones, run, false_alarms):
        return None
    return point


def _contrasts(tones: Array, run: int) -> Array:
    """For each split of the last axis, the gap between the two means, scaled by its standard error (CUSUM)."""
    count = tones.shape[-1]
    sizes = np.arange(run, count - run + 1)
    sums = np.cumsum(tones - tones.mean(axis=-1, keepdims=True), axis=-1)[..., sizes - 1]
    contrasts: Array = np.abs(sums) / np.sqrt(sizes * (count - sizes))
    return contrasts


def _could_be_chance(tones: Array, run: int, false_alarms: float) -> bool:
    """Whether the same tones, shuffled, often split as clearly. This holds false alarms down for any model."""
    random, matches = np.random.default_rng(0), 0  # seeded, so that a file always gives the same report
    clearest = _contrasts(tones, run).max() - 1e-9
    for _ in range(SHUFFLES // SHUFFLES_AT_ONCE):
        shuffled = random.permuted(np.tile(tones, (SHUFFLES_AT_ONCE, 1)), axis=1)
        matches += int((_contrasts(shuffled, run).max(axis=1) >= clearest).sum())
        if matches > false_alarms * SHUFFLES:
            return True
    return False
