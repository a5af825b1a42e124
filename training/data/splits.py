"""Stratified splits that keep duplicates, and each client's rows, on one side."""

from collections.abc import Hashable, Sequence
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hypersinh.arrays import Floats, Integers
from hypersinh.errors import InputError
from hypersinh.text.normalise import normalise
from hypersinh.text.words import split_words

from ..console import say
from .targets import Targets, check_counts, listed

TRAIN, VALIDATION, TEST = range(3)
MAX_HELD_OUT = 5_000  # rows in a split that we make
LEAST_TRAINING = 0.4  # of the rows
ATTEMPTS = 300


class Split(NamedTuple):
    train: Integers
    validation: Integers
    test: Integers


def split_rows(
    targets: Targets, contents: Sequence[Hashable], groups: Sequence[str], sides: Integers, seed: int = 0
) -> Split:
    """`sides` marks the rows of the user's own splits. Those that are missing are drawn from the rest.

    A row's side follows from a hash of its content. When data is sorted or grows, nearly all rows keep their side, so a
    new version is not compared with the live one on rows that the live one has learnt.
    """
    clusters = link_rows(contents, groups)
    leaked = (sides == TRAIN) & np.isin(clusters, clusters[sides != TRAIN])
    if leaked.any():
        say(f"Leaving out {leaked.sum():,} training rows that share a text, image or group with held-out rows.")
    sides = np.where(leaked, -1, sides)
    pool = np.flatnonzero(sides == TRAIN)
    if targets.task != "regression":
        check_counts(targets.labels, targets.values[pool])

    share = min(0.15 if len(pool) < 2_000 else 0.1, MAX_HELD_OUT / max(1, len(pool)))
    needed = [side for side in (VALIDATION, TEST) if side not in sides]
    if len(pool):
        hashes = np.array([_content_hash(contents[row], seed) for row in pool.tolist()])
        sides[pool] = _draw(_strata(targets, pool), clusters[pool], hashes, needed, share)
        marks = np.ones((len(pool), 1)) if targets.task == "regression" else targets.values[pool]
        sides[pool] = _mended(sides[pool], marks, clusters[pool], hashes, needed, share)
    split = Split(*(np.flatnonzero(sides == side) for side in (TRAIN, VALIDATION, TEST)))
    if not all(map(len, split)):
        raise InputError(
            f"The data has {len(set(clusters[pool]))} distinct texts, images or groups to train on, which is too few "
            "to set some aside for validation and testing. Add more, or give --validation and --test."
        )
    if (
        any(groups)
        and (fewest := min((len(split[side]) for side in needed), default=len(pool))) < share * len(pool) / 2
    ):
        say(f"The groups are so few and unequal that one side of the split has only {fewest:,} rows.")
    if targets.task != "regression":
        unlearnt = [
            label for label, rows in zip(targets.labels, targets.values[split.train].T, strict=True) if not rows.any()
        ]
        if unlearnt:
            say(f"Only held-out groups have these labels, so they cannot be learnt: {listed(unlearnt)}.")
    return split


def assign_folds(targets: Targets, clusters: Integers, count: int) -> Integers:
    """Each row's fold for cross-validation. Every label is spread evenly, and a cluster stays in one fold."""
    by_stratum = clusters[_strata(targets, np.arange(len(clusters))).argsort(kind="stable")]
    assigned = {cluster: index % count for index, cluster in enumerate(dict.fromkeys(by_stratum))}
    return np.array([assigned[cluster] for cluster in clusters])


def text_contents(texts: Sequence[str]) -> list[str]:
    """Equal for texts that differ only in capitals, spacing or punctuation."""
    return [" ".join(split_words(text)) or normalise(text) for text in texts]


def link_rows(contents: Sequence[Hashable], groups: Sequence[str]) -> Integers:
    """Each row's cluster. Rows with equal content or the same group are in one."""
    first_seen: dict[tuple[str, Hashable], int] = {}
    links = [
        (row, first_seen.setdefault(key, row))
        for row, (content, group) in enumerate(zip(contents, groups, strict=True))
        for key in [("content", content), *([("group", group)] if group else [])]
    ]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(contents), len(contents)))
    clusters: Integers = connected_components(graph, directed=False)[1]
    return clusters


def _strata(targets: Targets, rows: Integers) -> Integers:
    """Each row's rarest label, numbered from the rarest up. For regression, its quantile."""
    values = targets.values[rows]
    if targets.task == "regression":
        ranks: Integers = values[:, 0].argsort(kind="stable").argsort()
        return ranks * min(10, max(1, len(rows) // 20)) // len(rows)
    by_rarity = values[:, values.sum(axis=0).argsort(kind="stable")] > 0
    rarest: Integers = np.where(by_rarity.any(axis=1), by_rarity.argmax(axis=1), by_rarity.shape[1])
    return rarest


def _content_hash(content: Hashable, seed: int) -> float:
    return int.from_bytes(blake2b(repr((seed, content)).encode(), digest_size=6).digest()) / 2**48


def _draw(strata: Integers, clusters: Integers, hashes: Floats, needed: list[int], share: float) -> Integers:
    _, firsts, clusters, sizes = np.unique(clusters, return_index=True, return_inverse=True, return_counts=True)
    cluster_strata = np.full(len(sizes), strata.max())
    np.minimum.at(cluster_strata, clusters, strata)
    by_hash = hashes[firsts].argsort()
    sides = np.full(len(sizes), TRAIN)
    for stratum in np.unique(cluster_strata):
        members = by_hash[cluster_strata[by_hash] == stratum]
        quota = share * sizes[members].sum()
        # One cluster always trains, so that no label is held out entirely: the largest, or else the middle one.
        kept = (sizes[members] * len(members) - abs(np.arange(len(members)) - len(members) // 2)).argmax()
        spare = np.delete(members, kept)
        # Each side draws from its own end, and leaves a cluster for the side after it.
        for later, side in zip(reversed(range(len(needed))), needed, strict=True):
            order = spare if side == TEST else spare[::-1]
            sides[order[_fill(sizes[order].tolist(), quota, max(1, len(spare) - later))]] = side
            spare = spare[sides[spare] == TRAIN]
    return sides[clusters]


def _fill(sizes: list[int], quota: float, most: int) -> list[int]:
    """Which clusters make up a quota of rows, in their order. One that is too large is passed over."""
    chosen: list[int] = []
    taken = 0
    for index, size in enumerate(sizes):
        if len(chosen) < most and taken + size / 2 <= quota:
            chosen.append(index)
            taken += size
    # Too many held-out rows are better than too few to measure anything.
    if taken < quota / 2 and len(chosen) < min(most, len(sizes)):
        chosen.append(min(sorted(set(range(len(sizes))) - set(chosen)), key=sizes.__getitem__))
    return chosen


def _mended(
    sides: Integers, marks: Floats, clusters: Integers, hashes: Floats, needed: list[int], share: float
) -> Integers:
    """A few large groups can leave a side nearly empty, or a label untrained. Then the best of many draws is taken."""

    def flaws(drawn: Integers) -> tuple[int, int, float]:
        sizes = np.bincount(drawn, minlength=3) / len(drawn)
        shortage = sum(max(0, 1 - 2 * sizes[side] / share) for side in needed) + max(
            0, 1 - sizes[TRAIN] / LEAST_TRAINING
        )
        return int((sizes[needed] == 0).sum()), int(((drawn == TRAIN) @ marks == 0).sum()), round(shortage, 1)

    if not any(flaws(sides)):
        return sides
    _, firsts, owners = np.unique(clusters, return_index=True, return_inverse=True)
    random, ranks = np.random.default_rng(0), hashes[firsts].argsort().argsort()[owners]

    def draw() -> Integers:
        chance = random.uniform(share, 1 / 3)
        return random.choice([TRAIN, *needed], len(firsts), p=[1 - chance * len(needed), *[chance] * len(needed)])[
            ranks
        ]

    draws = chain([sides], (draw() for _ in range(ATTEMPTS)))
    return min(draws, key=lambda drawn: (*flaws(drawn), np.count_nonzero(drawn != TRAIN)))
