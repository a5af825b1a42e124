"""From a user's files to a dataset: read, check, split, and only then prepare."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hypersinh.arrays import Integers
from hypersinh.errors import InputError
from hypersinh.inference.catalogue import Catalogue
from hypersinh.preparers import VectorPreparer
from hypersinh.store.manifest import EncoderFeatures
from hypersinh.text.language import is_english

from ..console import say
from ..data.examples import Examples
from ..data.gathering import gather
from ..data.splits import Split, split_rows, text_contents
from ..data.targets import Targets, check_counts, infer_targets
from ..options import ImageOptions, Options, TextOptions
from .base import Dataset, Features
from .pixels import PixelGrids, choose_shape
from .texts import TextVectors, WordBags

MAX_ENCODER_WORDS = 1_000_000
MIN_ENGLISH_SHARE = 0.8


def text_dataset(data: Path, options: TextOptions, catalogue: Catalogue) -> Dataset:
    examples, sides = gather(data, options)
    targets, contents = _targets(examples, options), text_contents(examples.inputs)
    split = _split(targets, contents, examples.groups, sides)

    encoder = catalogue.store.shipped_encoder()
    kind, reason = _choose_features(options, [examples.inputs[row] for row in split.train], encoder)
    say(f"Features: {kind}, {reason}.")
    features: Features
    if kind == "encoder" and encoder:
        features = TextVectors(
            examples.inputs, VectorPreparer(EncoderFeatures(encoder=encoder), catalogue.encoder(encoder))
        )
    else:
        features = WordBags(examples.inputs, targets, split)
    return Dataset("text", features, targets, split, examples, contents)


def image_dataset(data: Path, options: ImageOptions, folder: Path) -> Dataset:
    examples, sides = gather(data, options)
    targets = _targets(examples, options)
    features = PixelGrids(examples.inputs, choose_shape(examples.inputs, options.image_size), folder)
    height, width, channels = features.shape
    say(f"Features: {width} x {height} pixels, {'grey' if channels == 1 else 'colour'}.")
    split = _split(targets, features.digests, examples.groups, sides)
    features.choose_augmentation(targets, split, True if options.faces and options.mirror is None else options.mirror)
    return Dataset(options.input, features, targets, split, examples, features.digests)


def _targets(examples: Examples[Any], options: Options) -> Targets:
    targets = infer_targets(examples, options.task, options.label_column)
    if targets.task != "regression":
        check_counts(targets.labels, targets.values)
    say(f"Task: {targets.describe()}{'' if options.task else ', inferred from the labels'}.")
    return targets


def _split(targets: Targets, contents: Sequence[str | bytes], groups: list[str], sides: Integers) -> Split:
    split = split_rows(targets, contents, groups, sides)
    say("Rows: {:,} to train, {:,} to validate, {:,} to test.".format(*map(len, split)))
    return split


def _choose_features(options: TextOptions, texts: Sequence[str], encoder: str | None) -> tuple[str, str]:
    if options.features == "encoder" and not encoder:
        raise InputError("No encoder is installed. Reinstall hypersinh, or use --features words.")
    if options.features != "auto":
        return options.features, "as asked"
    if not encoder:
        return "words", "since no encoder is installed"
    if (words := sum(len(text.split()) for text in texts)) > MAX_ENCODER_WORDS:
        return "words", f"since {words:,} words are enough to learn from, and slow to encode"
    # Texts are judged ten at a time, since a short one is too little to tell from.
    sample = texts[:: max(1, len(texts) // 1_000)]
    english = [is_english(" ".join(sample[start : start + 10]), guess=True) for start in range(0, len(sample), 10)]
    if np.mean(english) < MIN_ENGLISH_SHARE:
        return "words", "since much of the text is not English"
    return "encoder", "since the text is English"
