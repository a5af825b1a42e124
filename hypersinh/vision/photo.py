"""Turns image bytes into upright 8-bit pixels, whatever form they were saved in."""

import io
import math
import warnings

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from hypersinh.arrays import Pixels
from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError, check_limit

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")
SUFFIXES = frozenset(
    {
        ".jpg",
        ".jpeg",
        ".jfif",
        ".mpo",
        ".png",
        ".webp",
        ".avif",
        ".heic",
        ".heif",
        ".gif",
        ".bmp",
        ".tif",
        ".tiff",
    }
)
STRIP_PIXELS = 2_000_000
_SIDEWAYS = (5, 6, 7, 8)

register_heif_opener()
# Our own limit comes first, and Pillow's warnings can quote a file's metadata.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Photo:
    """An image whose header has been checked. No pixel is decoded until `decode`, which may be called once."""

    def __init__(self, data: bytes, max_megapixels: float = 60) -> None:
        if not data:
            raise InputError("image is empty.", "image")
        try:
            self._image = Image.open(io.BytesIO(data), formats=FORMATS)
        except Image.DecompressionBombError:
            raise TooLargeError(
                f"image has too many pixels; the limit is {max_megapixels:g} megapixels.", "image"
            ) from None
        except UnidentifiedImageError:
            raise UnsupportedFormatError(
                f"image is not in a supported format, or its header is damaged. Use {', '.join(FORMATS)}.",
                "image",
            ) from None
        except Exception:
            raise _damaged() from None
        self.megapixels = self._image.width * self._image.height / 1e6
        check_limit("image", self.megapixels, max_megapixels, "megapixels")
        self.is_grey = Image.getmodebase(self._image.mode) == "L" and self._image.mode != "P"
        self.stored_size = self._image.size
        """Width and height before turning upright."""
        self.size = self._image.size
        """Upright width and height, known once it is decoded."""

    def decode(self, *, grey: bool, scale: float = 1) -> Image.Image:
        """The upright picture on white, at no less than `scale` of its size. A small scale saves time."""
        image = self._image
        try:
            image.draft("L" if grey else "RGB", (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            image.load()
            if image.format == "TIFF":  # it turns itself upright as it loads
                self.size = image.size
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        except Exception:  # each codec fails in its own way
            raise _damaged() from None
        shrink = max(1, int(image.width / (self.size[0] * scale)))
        if orientation in _SIDEWAYS:
            self.size = self.size[::-1]
        del self._image  # a batch must not hold every full-size picture at once
        return _upright(_flatten(image, "L" if grey else "RGB", shrink), orientation)

    def pixels(self, height: int, width: int, channels: int) -> Pixels:
        """The whole picture, stretched to a model's input."""
        # Twice the size that is needed leaves the last, filtered step something to work on.
        scale = min(1, 2 * max(height, width) / min(self.stored_size))
        return fit(self.decode(grey=channels == 1, scale=scale), height, width, channels)


def fit(image: Image.Image, height: int, width: int, channels: int) -> Pixels:
    if image.mode != (mode := "L" if channels == 1 else "RGB"):
        image = image.convert(mode)
    if image.size != (width, height):
        image = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(image).reshape(height, width, channels)


def _damaged() -> InputError:
    return InputError("image is damaged or cut short, and cannot be decoded.", "image")


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    if orientation == 1:
        return image
    # The other metadata goes, since Pillow would rewrite it and can fail on what cameras put there.
    bare = image.copy()
    bare.info = {}
    bare.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(bare, in_place=True)
    return bare


def _flatten(image: Image.Image, mode: str, shrink: int) -> Image.Image:
    """Convert and shrink a strip at a time: whole copies of a large image would take gigabytes."""
    if image.mode == mode and not image.has_transparency_data:
        return image.reduce(shrink) if shrink > 1 else image
    flat = Image.new(mode, (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    rows = shrink * math.ceil(STRIP_PIXELS / image.width / shrink)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        flat.paste(_opaque(strip).convert(mode).reduce(shrink), (0, top // shrink))
    return flat


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's convert would clip
        values = np.asarray(image)
        grey = np.clip(np.rint(values / 257), 0, 255).astype(np.uint8)
        grey[values == image.info.get("transparency")] = 255
        return Image.fromarray(grey)
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB") if image.mode == "LAB" else image
