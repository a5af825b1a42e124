"""Finds where a series of tones changes and stays changed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hypersinh.arrays import Array
from hypersinh.timeline.readings import has_tone, tone_of
from hypersinh.timeline.results import Passage, Shift

SHORTEST_RUN = 4  # passages on each side of a change
SMALLEST_CHANGE = 0.4  # in mean tone, which spans -1 to 1
SHORTEST_SPELL = 7  # passages between a change and a change back
FALSE_ALARMS = 0.03
FALSE_SPELLS = 0.002
SHUFFLES = 2000
SHUFFLES_AT_ONCE = 100
PASSAGES_SHOWN = 2
FEW_WORDS = 5


def find_shifts(passages: Sequence[Passage]) -> list[Shift]:
    series = [passage for passage in passages if passage.counted and has_tone(passage)]
    tones = np.array([tone_of(passage) for passage in series])
    runs = pairwise([0, *change_points(tones), len(tones)])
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


def _examples(run: Sequence[Passage], middle: float, mean: float) -> list[int]:
    """The first passages of a run that lie on its side of the change, and say enough to be read alone."""

    def unsuitable(passage: Passage) -> tuple[bool, bool]:
        return (tone_of(passage) - middle) * (mean - middle) < 0, len(passage.text.split()) < FEW_WORDS

    return sorted(passage.index for passage in sorted(run, key=unsuitable)[:PASSAGES_SHOWN])


def change_points(tones: Array) -> list[int]:
    """The first position after each change. The clearest one splits the series, and each part is searched again.

    change_points(np.array([-1] * 6 + [1] * 8))  # [6]
    """
    count, point = len(tones), _clearest_change(tones, SHORTEST_RUN, FALSE_ALARMS)
    # A long spell in the middle leaves the two ends alike, so it shows only when one end is left out.
    for start, stop in ((0, 2 * count // 3), (count // 3, count)):
        if not point and (within := _clearest_change(tones[start:stop], SHORTEST_SPELL, FALSE_SPELLS)):
            point = start + within
    if not point:
        return []
    return [*change_points(tones[:point]), point, *(point + later for later in change_points(tones[point:]))]


def _clearest_change(tones: Array, shortest: int, false_alarms: float) -> int | None:
    if len(tones) < 2 * shortest:
        return None
    contrasts = _contrasts(tones)
    point = SHORTEST_RUN + int(contrasts.argmax())
    before, after = tones[:point].mean(), tones[point:].mean()
    # Otherwise the true change lies nearer to an end, where it has not yet lasted.
    starts_here = (tones[point] - tones[point - 1]) * (after - before) > 0
    lasts = starts_here and shortest <= point <= len(tones) - shortest
    if not lasts or abs(after - before) < SMALLEST_CHANGE or _could_be_chance(tones, contrasts.max(), false_alarms):
        return None
    return point


def _contrasts(tones: Array) -> Array:
    """For each split of the last axis, the gap between the two means, scaled by its standard error (CUSUM)."""
    count = tones.shape[-1]
    sizes = np.arange(SHORTEST_RUN, count - SHORTEST_RUN + 1)
    sums = np.cumsum(tones - tones.mean(axis=-1, keepdims=True), axis=-1)[..., sizes - 1]
    contrasts: Array = np.abs(sums) / np.sqrt(sizes * (count - sizes))
    return contrasts


def _could_be_chance(tones: Array, contrast: float, false_alarms: float) -> bool:
    """Whether the same tones, shuffled, often split as clearly. This holds false alarms down for any model."""
    random, matches = np.random.default_rng(0), 0  # seeded, so that a file always gives the same report
    for _ in range(SHUFFLES // SHUFFLES_AT_ONCE):
        shuffled = random.permuted(np.tile(tones, (SHUFFLES_AT_ONCE, 1)), axis=1)
        matches += int((_contrasts(shuffled).max(axis=1) >= contrast - 1e-9).sum())
        if matches > false_alarms * SHUFFLES:
            return True
    return False
