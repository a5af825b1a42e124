"""Small changes to training images that keep their labels, and the probe that tells whether mirroring is one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import Ridge

from hypersinh.arrays import Array, Floats, Integers

from ..data.splits import Split
from ..data.targets import Targets

PROBED_ROWS = 1_500
PROBED_AT_ONCE = 50
PROBED_SIDE = 32
LEAST_ROWS_A_LABEL = 20  # in the validation split; fewer could hide a difference between left and right
FILTERS = 48
PATCH = 5
CLEAR_EVIDENCE = 3.5  # standard errors


class Augmentation(NamedTuple):
    shift: int = 0
    """The most pixels that an image is moved by, each way."""
    mirror: bool = False

    def apply(self, images: Array, random: np.random.Generator) -> Array:
        count, height, width, _ = images.shape
        padded = np.pad(images, ((0, 0), (self.shift,) * 2, (self.shift,) * 2, (0, 0)), mode="edge")
        corners = random.integers(0, 2 * self.shift + 1, (count, 2))
        directions = random.choice([1, -1] if self.mirror else [1], count)
        return np.stack(
            [
                image[top : top + height, left : left + width][:, ::direction]
                for image, (top, left), direction in zip(padded, corners, directions, strict=True)
            ]
        )


def may_mirror(read: Callable[[Integers], Array], targets: Targets, split: Split) -> tuple[bool, str]:
    """Whether mirrored images would keep their labels, and the reason.

    If they do, what changes when an image is mirrored says nothing of its label. So a linear model learns the labels
    from that change alone, and any accuracy above chance on validation rows rules mirroring out.
    """
    random = np.random.default_rng(0)
    train, validation = (random.permutation(rows)[:PROBED_ROWS] for rows in (split.train, split.validation))
    values = targets.values
    if targets.task == "regression" or values[validation].sum(axis=0).min() < LEAST_ROWS_A_LABEL:
        return False, "since this data cannot show that it is safe (--mirror turns it on)"
    known, unseen = _asymmetry(read, train), _asymmetry(read, validation)
    scale = known.std(axis=0) + 1e-3
    model = Ridge(alpha=len(train) / 10, fit_intercept=False).fit(known / scale, values[train])
    # If mirroring does not affect a label, the answer is as often negative as positive.
    votes = np.sign(model.predict(unseen / scale)).reshape(len(validation), -1) * values[validation]
    evidence = votes.sum(axis=0) / np.sqrt(np.maximum(np.abs(votes).sum(axis=0), 1))
    if evidence.max() > CLEAR_EVIDENCE:
        return False, "since left and right differ in some labels' images"
    return True, "since no label's images tell left from right (--no-mirror turns it off)"


def _asymmetry(read: Callable[[Integers], Array], rows: Integers) -> Floats:
    batches = (read(rows[start : start + PROBED_AT_ONCE]) for start in range(0, len(rows), PROBED_AT_ONCE))
    return np.concatenate([_describe(images) - _describe(images[:, :, ::-1]) for images in batches])


def _describe(images: Array) -> Floats:
    """How strongly random filters respond: at most, on average, and in each quarter of the image."""
    stride = -(-max(images.shape[1:3]) // PROBED_SIDE)
    patches = sliding_window_view(images / 255, (PATCH, PATCH), axis=(1, 2))[:, ::stride, ::stride]
    patches = patches.reshape(*patches.shape[:3], -1)
    filters = np.random.default_rng(0).standard_normal((patches.shape[-1], FILTERS), np.float32)
    responses = np.maximum(patches @ (filters - filters.mean(axis=0)), 0)
    height, width = (max(1, size // 2) for size in responses.shape[1:3])
    quarters = [
        responses[:, down, across].mean(axis=(1, 2))
        for down in (slice(height), slice(-height, None))
        for across in (slice(width), slice(-width, None))
    ]
    return np.hstack([responses.max(axis=(1, 2)), responses.mean(axis=(1, 2)), *quarters])
