"""Packs short texts side by side into rows of one shape, so that little is spent on padding or compiling."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hypersinh.arrays import Integers
from hypersinh.text.encoder import MAX_TOKENS

SLOTS = 16
EMPTY = -1


def pack(tokens: Sequence[list[int]], order: Iterable[int], rows: int) -> Iterator[tuple[Integers, Integers]]:
    """Batches of (id, position, slot) for each token, and of the text in each slot."""
    waiting = iter(order)
    text = next(waiting, None)
    while text is not None:
        packed = np.zeros((rows, MAX_TOKENS, 3), np.int32)
        packed[..., 2] = EMPTY
        members = np.full((rows, SLOTS), EMPTY)
        used, filled = np.zeros(rows, int), np.zeros(rows, int)
        while text is not None:
            row, ids = int(used.argmin()), tokens[text][:MAX_TOKENS]
            if used[row] + len(ids) > MAX_TOKENS:
                break
            place = packed[row, used[row] : used[row] + len(ids)]
            place[:, 0], place[:, 1], place[:, 2] = ids, np.arange(len(ids)), filled[row]
            members[row, filled[row]] = text
            filled[row] += 1
            used[row] = MAX_TOKENS if filled[row] == SLOTS else used[row] + len(ids)
            text = next(waiting, None)
        yield packed, members
