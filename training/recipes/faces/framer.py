"""Rebuilds the framer, which is part of the package and not a listed model."""

from pathlib import Path

import numpy as np

from hypersinh.settings import Settings
from hypersinh.vision.framing import FRAMER_FILE

from ...console import say
from ...fitting.loop import seed_everything
from ...publishing.saving import export_onnx
from ...workspace import workspace
from ..sources import CIFAR10
from .expression_data import read_ferplus
from .framer_network import FramerLesson, framer_examples, framer_network
from .lessons import resumable

EPOCHS = 150


def rebuild(name: str, data: Path, settings: Settings) -> None:
    faces = read_ferplus(data)
    with np.load(CIFAR10.locate(data)) as arrays:
        examples = framer_examples(faces.pixels[faces.split.train, ..., 0], arrays["x_train"])
    seed_everything(0)
    network = framer_network()
    with workspace(settings.cache_dir, name, "builtin") as folder:
        FramerLesson(network).teach(*examples, EPOCHS, resumable(folder / "backup", EPOCHS))
        settings.models_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        export_onnx(network, file := settings.models_dir / FRAMER_FILE.name)
    say(f"Saved {file}. To use it, copy it over {FRAMER_FILE}")
