"""What `expression` loses when FER+'s validation faces come in photos, and not as crops. A missed face is wrong."""

import io
import math
from itertools import cycle, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from PIL import Image, ImageFilter

from hypersinh import Analyser
from hypersinh.training.console import markdown_table, track
from hypersinh.training.recipes.faces.expression_data import LABELS, read_ferplus

SIZE = (640, 480)
SIDES = (64, 100, 160, 280)
TILTS = (0, 15, 30)


class Scene(NamedTuple):
    side: int = 160
    tilt: int = 0
    blur: float = 0
    light: float = 1
    quality: int = 85


FAULTS = {
    "Blur of radius 3 on a 160-pixel face": Scene(blur=3),
    "A fifth of the light": Scene(light=0.2),
    "JPEG quality 15 on a 100-pixel face": Scene(side=100, quality=15),
}


def photograph(face, scene, random):
    """A JPEG of the face at a random place on a mottled wall, with a sensor's noise, and the face's centre."""
    wall = Image.fromarray(random.integers(60, 200, (9, 12), np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    enlarged = Image.fromarray(face).resize((scene.side, scene.side), Image.Resampling.BICUBIC).convert("LA")
    turned = enlarged.rotate(scene.tilt * random.choice([-1, 1]), Image.Resampling.BICUBIC, expand=True)
    left, top = (int(random.integers(0, room - side + 1)) for room, side in zip(SIZE, turned.size, strict=True))
    wall.paste(turned.convert("L"), (left, top), turned.getchannel("A"))
    light = np.asarray(wall.filter(ImageFilter.GaussianBlur(scene.blur))) * scene.light
    pixels = (light + 2 * random.standard_normal(light.shape, np.float32)).clip(0, 255).astype(np.uint8)
    return saved(pixels, "JPEG", quality=scene.quality), (left + turned.width / 2, top + turned.height / 2)


def saved(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def trial(analyser, face, label, scene, random):
    """Whether the face was found, how many others were, and whether the photo and the crop were read rightly."""
    photo, centre = photograph(face, scene, random)
    faces = analyser.image(photo).faces
    hits = [one for one in faces if math.dist(np.add(one.box[:2], np.divide(one.box[2:], 2)), centre) < scene.side / 2]
    [crop] = analyser.image(saved(face, "PNG"), detect=False).faces
    in_photo, as_crop = (
        any(one.predictions["expression"].label == label for one in read) for read in (hits[:1], [crop])
    )
    return bool(hits), len(faces) - bool(hits), in_photo, as_crop


def summary(title, trials):
    found, others, in_photo, as_crop = np.array(trials, float).T
    lost = f"{100 * (as_crop.mean() - in_photo.mean()):.1f}"
    return [title, len(trials), found.mean(), int(others.sum()), in_photo.mean(), as_crop.mean(), lost]


def main(data: Path, every: int = 1):
    """Use each EVERY-th face."""
    voted, analyser, random = read_ferplus(data), Analyser(only=["expression"], threads=1), np.random.default_rng(0)
    rows = voted.split.validation[::every]
    faces = list(zip(voted.pixels[rows, ..., 0], np.take(LABELS, voted.top_votes[rows].argmax(axis=1)), strict=True))

    def run(chosen, scenes):
        pairs = list(zip(chosen, cycle(scenes)))
        return [(scene, trial(analyser, *face, scene, random)) for face, scene in track(pairs, "Reading")]

    results = run(faces, [Scene(*pair) for pair in product(SIDES, TILTS)])
    table = [summary("All sizes and tilts", [result for _, result in results])]
    table += [summary(f"{side} pixels", [one for scene, one in results if scene.side == side]) for side in SIDES]
    table += [summary(f"Tilted {tilt}°", [one for scene, one in results if scene.tilt == tilt]) for tilt in TILTS]
    table += [summary(title, [one for _, one in run(faces[::3], [scene])]) for title, scene in FAULTS.items()]
    print(markdown_table(["Photos", "Faces", "Found", "Extra boxes", "Accuracy", "As crops", "Points lost"], table))


if __name__ == "__main__":
    typer.run(main)
