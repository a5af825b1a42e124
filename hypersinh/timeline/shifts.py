"""Finds where a series of tones changes and stays changed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hypersinh.arrays import Array
from hypersinh.timeline.readings import has_tone, tone_of
from hypersinh.timeline.results import Passage, Shift

SHORTEST_RUN = 4  # passages on each side of a change
SMALLEST_CHANGE = 0.4  # in mean tone, which spans -1 to 1
FALSE_ALARMS = 0.03
SHUFFLES = 2000
SHUFFLES_AT_ONCE = 100
PASSAGES_SHOWN = 2


def find_shifts(passages: Sequence[Passage]) -> list[Shift]:
    series = [passage for passage in passages if passage.counted and has_tone(passage)]
    tones, indices = np.array([tone_of(passage) for passage in series]), [passage.index for passage in series]
    runs = pairwise([0, *change_points(tones), len(tones)])
    shifts = []
    for (start, point), (_, end) in pairwise(runs):
        before, after = float(tones[start:point].mean()), float(tones[point:end].mean())
        shifts.append(
            Shift(
                index=indices[point],
                direction="positive" if after > before else "negative",
                before=indices[point - PASSAGES_SHOWN : point],
                after=indices[point : point + PASSAGES_SHOWN],
                tone_before=round(before, 3),
                tone_after=round(after, 3),
            )
        )
    return shifts


def change_points(tones: Array) -> list[int]:
    """The first position after each change. The clearest one splits the series, and each part is searched again.

    change_points(np.array([-1] * 6 + [1] * 8))  # [6]
    """
    if len(tones) < 2 * SHORTEST_RUN:
        return []
    contrasts = _contrasts(tones)
    point = SHORTEST_RUN + int(contrasts.argmax())
    if abs(tones[point:].mean() - tones[:point].mean()) < SMALLEST_CHANGE or _could_be_chance(tones, contrasts.max()):
        return []
    return [*change_points(tones[:point]), point, *(point + later for later in change_points(tones[point:]))]


def _contrasts(tones: Array) -> Array:
    """For each split of the last axis, the gap between the two means, scaled by its standard error (CUSUM)."""
    count = tones.shape[-1]
    sizes = np.arange(SHORTEST_RUN, count - SHORTEST_RUN + 1)
    sums = np.cumsum(tones - tones.mean(axis=-1, keepdims=True), axis=-1)[..., sizes - 1]
    contrasts: Array = np.abs(sums) / np.sqrt(sizes * (count - sizes))
    return contrasts


def _could_be_chance(tones: Array, contrast: float) -> bool:
    """Whether the same tones, shuffled, often split as clearly. This holds false alarms down for any model."""
    random, matches = np.random.default_rng(0), 0  # seeded, so that a file always gives the same report
    for _ in range(SHUFFLES // SHUFFLES_AT_ONCE):
        shuffled = random.permuted(np.tile(tones, (SHUFFLES_AT_ONCE, 1)), axis=1)
        matches += int((_contrasts(shuffled).max(axis=1) >= contrast - 1e-9).sum())
        if matches > FALSE_ALARMS * SHUFFLES:
            return True
    return False
