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
from ..data.examples import Examples, Picture
from ..data.face_examples import face_shape
from ..data.gathering import gather
from ..data.splits import TRAIN, Split, split_rows, text_contents
from ..data.targets import Targets, check_counts, doubts, infer_targets, rare_labels, without_labels
from ..options import ImageOptions, Options, TextOptions
from .backbones import PINNED, DownloadError, baseline_backbone, best_backbone, load_backbone
from .base import Dataset, Features
from .feature_maps import FeatureMaps
from .pixels import MAX_DEFAULT_SIDE, PixelGrids, choose_shape, sampled_shapes
from .texts import TextVectors, WordBags

MAX_ENCODER_WORDS = 1_000_000
MIN_ENGLISH_SHARE = 0.8
MIN_ENCODER_SIDE = 32  # what a ResNet shrinks to one cell
ENCODER_SIDES = (128, 224)
MIN_PICTURE_SIDE = 28  # as in Fashion-MNIST, whose pictures are still worth enlarging
MANY_IMAGES, MANY_TINY_IMAGES = 5_000, 1_000
AS_ASKED = "as asked"


def text_dataset(data: Path, options: TextOptions, catalogue: Catalogue) -> Dataset:
    examples, sides, targets = _labelled(data, options)
    contents = text_contents(examples.inputs)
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
    examples, sides, targets = _labelled(data, options)
    features = _image_features(examples.inputs, options, folder)
    split = _split(targets, features.digests, examples.groups, sides)
    features.choose_augmentation(targets, split, options.mirror)
    return Dataset(options.input, features, targets, split, examples, features.digests)


def _image_features(pictures: Sequence[Picture], options: ImageOptions, folder: Path) -> PixelGrids:
    own_side = max(max(shape[:2]) for shape in sampled_shapes(pictures))
    kind, reason = choose_image_features(options, len(pictures), own_side)
    if kind == "encoder":
        side = options.image_size or int(np.clip(2 * own_side, *ENCODER_SIDES))
        # Faces have been cropped already, and the service must crop them in the same way.
        shape = face_shape(options.image_size) if options.faces else (side, side, 3)
        try:
            backbone = load_backbone(options.backbone) if options.backbone else best_backbone()
        except DownloadError as error:
            if reason == AS_ASKED:
                raise
            say(str(error))
            reason = "since there is no pretrained network. Expect far lower scores without one"
        else:
            say(f"Features: encoder, a pretrained {backbone.title} at {side} x {side} pixels, {reason}.")
            # One who gives a folder may not want the hub to be asked.
            baseline = baseline_backbone(backbone, download=options.backbone in (None, *PINNED))
            return FeatureMaps(pictures, shape, side, folder, backbone, baseline)
    height, width, channels = shape = choose_shape(pictures, options.image_size)
    say(f"Features: {width} x {height} pixels, {'grey' if channels == 1 else 'colour'}, {reason}.")
    return PixelGrids(pictures, shape, folder)


def choose_image_features(options: ImageOptions, count: int, side: int) -> tuple[str, str]:
    """`side` is the longest side among the images."""
    if options.features != "auto":
        return options.features, AS_ASKED
    if options.backbone:
        return "encoder", AS_ASKED
    if side < MIN_PICTURE_SIDE or (options.image_size or MIN_ENCODER_SIDE) < MIN_ENCODER_SIDE:
        return "pixels", "since the images are too small for a pretrained network"
    side = min(side, options.image_size or side)
    if side <= MAX_DEFAULT_SIDE and count > (MANY_TINY_IMAGES if side < MIN_ENCODER_SIDE else MANY_IMAGES):
        return "pixels", f"since {count:,} small images are enough to learn from"
    return "encoder", "since it needs far fewer images than learning from pixels"


def _labelled(data: Path, options: Options) -> tuple[Examples[Any], Integers, Targets]:
    examples, sides = gather(data, options)
    targets = infer_targets(examples, options.task, options.label_column)
    if options.drop_rare and targets.task != "regression":
        rare = rare_labels(targets.labels, targets.values * (sides == TRAIN)[:, None], examples.places)
        examples, rows = without_labels(examples, rare, targets.task)
        task = "multilabel" if targets.task == "multilabel" else options.task
        sides, targets = sides[rows], infer_targets(examples, task, options.label_column)
    if targets.task != "regression":
        check_counts(targets.labels, targets.values, examples.places)
    say(f"Task: {targets.describe()}{'' if options.task else ', inferred from the labels'}.")
    for doubt in doubts(examples, targets):
        say(doubt)
    return examples, sides, targets


def _split(targets: Targets, contents: Sequence[str | bytes], groups: list[str], sides: Integers) -> Split:
    split = split_rows(targets, contents, groups, sides)
    say("Rows: {:,} to train, {:,} to validate, {:,} to test.".format(*map(len, split)))
    return split


def _choose_features(options: TextOptions, texts: Sequence[str], encoder: str | None) -> tuple[str, str]:
    if options.features == "encoder" and not encoder:
        raise InputError("No encoder is installed. Reinstall hypersinh, or use --features words.")
    if options.features != "auto":
        return options.features, AS_ASKED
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
