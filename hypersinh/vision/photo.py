"""Turns image bytes into upright 8-bit pixels, whatever form they were saved in."""

import io
import math
import warnings

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from hypersinh.arrays import Pixels
from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError, check_limit

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".gif", ".bmp", ".tif", ".tiff"}
)
MAX_SIDE = 65_535  # as in JPEG. Decoding and resizing take memory for each row and column, however thin the image
STRIP_PIXELS = 2_000_000
LEAST_SHRUNK_SIDE = 256  # shrinking rounds the size up, which would stretch a smaller picture noticeably
# What undoes each EXIF orientation. Pillow's own function also rewrites the metadata, and can fail on a camera's.
_TURNS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)

register_heif_opener()
# Our own limit comes first, and Pillow's warnings can quote a file's metadata.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Photo:
    """An image whose header has been checked. No pixel is decoded until `decode`, and none is kept afterwards."""

    def __init__(self, data: bytes, max_megapixels: float = 60) -> None:
        self._data, self._max_megapixels = data, max_megapixels
        image = self._open()
        self._unread: Image.Image | None = image
        self.megapixels = image.width * image.height / 1e6
        check_limit("image", self.megapixels, max_megapixels, "megapixels")
        check_limit("image", max(image.size), MAX_SIDE, "pixels on one side")
        self.is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
        self.stored_size = image.size
        """Width and height before turning upright."""
        self.size = image.size
        """Upright width and height, known once it is decoded."""

    def decode(self, *, grey: bool, scale: float = 1) -> Image.Image:
        """The upright picture on white, at no less than `scale` of its size. A small scale saves time."""
        image, self._unread = self._unread or self._open(), None
        mode, wanted = "L" if grey else "RGB", [math.ceil(side * scale) for side in self.stored_size]
        try:
            image.draft(mode, (wanted[0], wanted[1]))
            image.load()
        except Exception:  # each codec fails in its own way
            raise _damaged() from None
        orientation = _orientation(image)
        self.size = self.stored_size[::-1] if orientation in _SIDEWAYS else self.stored_size
        flat = _flatten(image, mode, shrink=max(1, max(image.size) // max(*wanted, LEAST_SHRUNK_SIDE)))
        return flat.transpose(_TURNS[orientation]) if orientation in _TURNS else flat

    def pixels(self, height: int, width: int, channels: int) -> Pixels:
        """The whole picture, stretched to a model's input."""
        # Twice the size that is needed leaves the last, filtered step something to work on.
        scale = min(1, 2 * max(height, width) / min(self.stored_size))
        return fit(self.decode(grey=channels == 1, scale=scale), height, width, channels)

    def _open(self) -> Image.Image:
        if not self._data:
            raise InputError("image is empty.", "image")
        try:
            return Image.open(io.BytesIO(self._data), formats=FORMATS)
        except Image.DecompressionBombError:
            raise TooLargeError(
                f"image has too many pixels; the limit is {self._max_megapixels:g} megapixels.", "image"
            ) from None
        except UnidentifiedImageError:
            raise UnsupportedFormatError(
                f"image is not in a supported format, or its header is damaged. Use {', '.join(FORMATS)}.", "image"
            ) from None
        except Exception:
            raise _damaged() from None


def fit(image: Image.Image, height: int, width: int, channels: int) -> Pixels:
    if image.mode != (mode := "L" if channels == 1 else "RGB"):
        image = image.convert(mode)
    if image.size != (width, height):
        image = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(image).reshape(height, width, channels)


def _damaged() -> InputError:
    return InputError("image is damaged or cut short, and cannot be decoded.", "image")


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # as in any viewer, broken metadata does not spoil sound pixels
        return None


def _flatten(image: Image.Image, mode: str, shrink: int) -> Image.Image:
    """Convert and shrink a strip at a time: whole copies of a large image would take gigabytes."""
    if image.mode == mode and not image.has_transparency_data:
        return image.reduce(shrink) if shrink > 1 else image
    flat = Image.new(mode, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    rows, white = shrink * math.ceil(STRIP_PIXELS / image.width / shrink), _white(image)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        flat.paste(_opaque(strip, white).convert(mode).reduce(shrink), (0, top // shrink))
    return flat


def _white(image: Image.Image) -> float | None:
    """The value that stands for white in a deep grey image, which Pillow's `convert` would clip at 255."""
    if image.mode.startswith("I;16"):
        return 65_535
    if image.mode in ("I", "F"):  # these declare no range, so it is the first usual one that holds them
        brightest = float(np.nanmax(image.getextrema()))
        return next((white for white in (1, 255, 65_535) if brightest <= white), brightest)
    return None


def _opaque(image: Image.Image, white: float | None) -> Image.Image:
    if white is not None:
        values = np.asarray(image)
        with np.errstate(invalid="ignore"):
            grey = np.clip(np.rint(values * (255 / white)), 0, 255).astype(np.uint8)
        grey[values == image.info.get("transparency")] = 255
        return Image.fromarray(grey)
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB") if image.mode == "LAB" else image
