"""Real photos for tests, from the sample data that matplotlib and scikit-learn install."""

import io
from functools import cache
from importlib.metadata import distribution

from PIL import Image

FACE_CENTRE = (265, 212)
FACE_SIDE = 220


def portrait():
    """A public-domain US Navy photo of Grace Hopper, 512 x 600."""
    return _sample("matplotlib", "matplotlib/mpl-data/sample_data/grace_hopper.jpg").copy()


def scenery(size=(640, 480)):
    """A temple and trees, with no face."""
    return _sample("scikit-learn", "sklearn/datasets/images/china.jpg").resize(size)


def head(side, room=1.5, tilt=0):
    """A square around the portrait's face, which comes out `side` pixels wide."""
    (x, y), reach = FACE_CENTRE, room * FACE_SIDE / 2
    turned = portrait().rotate(tilt, Image.Resampling.BICUBIC, center=FACE_CENTRE)
    return turned.resize((round(side * room),) * 2, box=(x - reach, y - reach, x + reach, y + reach))


def group(faces, size=(640, 480), **options):
    """Scenery with a face at each (x, y, side)."""
    picture = scenery(size)
    for x, y, side in faces:
        one = head(side, **options)
        picture.paste(one, (x - one.width // 2, y - one.height // 2))
    return picture


def saved(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **({"quality": 92} if format in ("JPEG", "WEBP", "AVIF", "HEIF") else {}) | options)
    return file.getvalue()


@cache
def _sample(package, path):
    with Image.open(distribution(package).locate_file(path)) as image:
        return image.convert("RGB")
