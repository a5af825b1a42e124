"""What `expression` loses when FER+'s test faces come in photos, and not as crops. A missed face is wrong."""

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


class Scene(NamedTuple):
    side: int = 160
    tilt: int = 0
    blur: float = 0
    light: float = 1
    quality: int = 85
    size: tuple[int, int] = (640, 480)
    grid: tuple[int, int] = (1, 1)
    """Columns and rows of faces."""


ROWS = {
    "One face of 64 to 280 pixels, tilted up to 30°": [Scene(*s) for s in product((64, 100, 160, 280), (0, 15, 30))],
    "Blur of radius 3 on a 160-pixel face": [Scene(blur=3)],
    "A fifth of the light": [Scene(light=0.2)],
    "JPEG quality 15 on a 100-pixel face": [Scene(side=100, quality=15)],
    "20 faces, each a fortieth of 1920 pixels": [Scene(48, size=(1920, 1080), grid=(5, 4))],
    "20 faces, each a fortieth of 1280 pixels": [Scene(32, size=(1280, 960), grid=(5, 4))],
    "20 faces, each a fortieth of 640 pixels": [Scene(16, grid=(5, 4))],
}


def photograph(faces, scene, random):
    """A JPEG of the faces at random places on a mottled wall, with a sensor's noise, and the faces' centres."""
    wall = Image.fromarray(random.integers(60, 200, (9, 12), np.uint8)).resize(scene.size, Image.Resampling.BICUBIC)
    cell, centres = np.floor_divide(scene.size, scene.grid), []
    for face, place in zip(faces, np.ndindex(scene.grid), strict=False):
        enlarged = Image.fromarray(face).resize((scene.side, scene.side), Image.Resampling.BICUBIC).convert("LA")
        turned = enlarged.rotate(scene.tilt * random.choice([-1, 1]), Image.Resampling.BICUBIC, expand=True)
        corner = cell * place + random.integers(0, cell - turned.size + 1)
        wall.paste(turned.convert("L"), tuple(corner.tolist()), turned.getchannel("A"))
        centres.append(corner + np.divide(turned.size, 2))
    light = np.asarray(wall.filter(ImageFilter.GaussianBlur(scene.blur))) * scene.light
    pixels = (light + 2 * random.standard_normal(light.shape, np.float32)).clip(0, 255).astype(np.uint8)
    return saved(pixels, "JPEG", quality=scene.quality), centres


def saved(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def read_photos(analyser, faces, scenes, random):
    """Each face's label, or None if it was missed, and the number of boxes that show no face."""
    labels, extra, count = [], 0, math.prod(scenes[0].grid)
    for first, scene in zip(track(range(0, len(faces), count), "Reading"), cycle(scenes)):
        photo, centres = photograph(faces[first : first + count], scene, random)
        found = analyser.image(photo).faces
        for centre in centres:
            hit = next((face for face in found if math.dist(box_centre(*face.box), centre) < scene.side / 2), None)
            labels.append(hit and label_of(hit))
            found = [face for face in found if face is not hit]
        extra += len(found)
    return np.array(labels), extra


def box_centre(x, y, width, height):
    return x + width / 2, y + height / 2


def label_of(face):
    return face.predictions["expression"].label


def main(data: Path, every: int = 1):
    """Use each EVERY-th face."""
    voted, analyser, random = read_ferplus(data), Analyser(only=["expression"], threads=1), np.random.default_rng(0)
    rows = voted.split.test[::every]
    faces, truth = voted.pixels[rows, ..., 0], np.take(LABELS, voted.top_votes[rows].argmax(axis=1))
    crops = np.array([label_of(analyser.image(saved(face, "PNG"), detect=False).faces[0]) for face in faces])
    table = [[f"The {len(faces):,} faces as crops", "", "", np.mean(crops == truth)]]
    for title, scenes in ROWS.items():
        labels, extra = read_photos(analyser, faces, scenes, random)
        table.append([title, np.mean(labels.astype(bool)), extra, np.mean(labels == truth)])
    print(markdown_table(["Photos", "Found", "Extra boxes", "Accuracy"], table))


if __name__ == "__main__":
    typer.run(main)
