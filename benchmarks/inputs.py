"""Varied, seeded inputs: model-written sentences, synthetic pictures, and views of a public-domain portrait."""

import base64
import csv
import io
import random
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from PIL import Image, ImageEnhance, ImageOps


@cache
def _corpus() -> list[str]:
    found: list[str] = []
    for name in ("everyday_events", "topics", "neutral", "messages"):
        with (files("hypersinh.training") / "corpus" / "train" / f"{name}.tsv").open(encoding="utf-8") as stream:
            found += (row["text"] for row in csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    return found


def sentence(chance: random.Random) -> str:
    return chance.choice(_corpus())


def entry(chance: random.Random, words: int = 300) -> str:
    sentences = []
    while words > 0:
        sentences.append(sentence(chance))
        words -= len(sentences[-1].split())
    return " ".join(sentences)


def turns(chance: random.Random, count: int) -> list[dict[str, Any]]:
    speakers = ("Counsellor", "Client")
    return [{"speaker": speakers[row % 2], "text": entry(chance, 15), "start": 8 * row} for row in range(count)]


def entries(chance: random.Random, count: int) -> list[dict[str, Any]]:
    return [{"date": str(date(2020, 1, 1) + timedelta(row)), "text": entry(chance, 60)} for row in range(count)]


def small_image(chance: random.Random) -> bytes:
    """A 32x32 PNG of smooth colours, which takes as long to decode as a photograph."""
    seed = Image.frombytes("RGB", (8, 8), chance.randbytes(8 * 8 * 3))
    return _saved(seed.resize((32, 32), Image.Resampling.BICUBIC), "PNG")


def face_photo(chance: random.Random, size: tuple[int, int] = (640, 480)) -> bytes:
    """A JPEG of the portrait, framed and lit differently each time."""
    left, top, width = chance.randint(0, 40), chance.randint(0, 60), chance.randint(440, 470)
    view = _portrait().resize(size, box=(left, top, left + width, top + width * size[1] // size[0]))
    return _saved(ImageEnhance.Brightness(view).enhance(chance.uniform(0.8, 1.2)), "JPEG")


def photo(chance: random.Random, faces: int) -> bytes:
    """A 640x480 JPEG with one face, four of about 85 pixels, or none: the portrait's uniform and flag."""
    if faces == 1:
        return face_photo(chance)
    part = _portrait() if faces else _portrait().crop((0, 360, 512, 600))
    sheet = Image.new("RGB", (640, 480), "grey")
    part = ImageOps.contain(part, (320, 240)) if faces else ImageOps.fit(part, (320, 240))
    for corner in ((0, 0), (320, 0), (0, 240), (320, 240)):
        sheet.paste(ImageEnhance.Brightness(part).enhance(chance.uniform(0.8, 1.2)), corner)
    return _saved(sheet, "JPEG")


@cache
def _portrait() -> Image.Image:
    """Grace Hopper (US Navy), from Matplotlib's samples."""
    with (files("matplotlib") / "mpl-data" / "sample_data" / "grace_hopper.jpg").open("rb") as stream:
        return Image.open(stream).convert("RGB")


def encoded(image: bytes) -> str:
    return base64.b64encode(image).decode()


def _saved(image: Image.Image, form: str) -> bytes:
    file = io.BytesIO()
    image.save(file, form)
    return file.getvalue()
