import csv
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from hypersinh.errors import HypersinhError, InputError, TooLargeError, UnsupportedFormatError
from hypersinh.vision import photo as photo_module
from hypersinh.vision.photo import FORMATS, Photo
from tests.support.photos import portrait, saved

UPRIGHT = portrait().resize((64, 80))
GREY = np.asarray(UPRIGHT.convert("L"))
FILES = {format: saved(UPRIGHT, format) for format in FORMATS}

# pytest undoes the filter that the product sets.
pytestmark = pytest.mark.filterwarnings(r"ignore:::PIL\..*")


def gap(data, expected=GREY, grey=True):
    return np.abs(np.asarray(Photo(data).decode(grey=grey), int) - np.asarray(expected)).mean()


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags.tobytes()


def stored_as(orientation, image=UPRIGHT):
    """The pixels that a camera with this orientation would store."""
    tagged = image.copy()
    tagged.info["exif"] = exif({6: 8, 8: 6}.get(orientation, orientation))
    stored = ImageOps.exif_transpose(tagged)
    stored.info = {}
    return stored


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_picture(format):
    assert gap(FILES[format]) < 3
    assert gap(FILES[format], UPRIGHT, grey=False) < 6


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_comes_out_upright(format, orientation):
    data = saved(stored_as(orientation), format, exif=exif(orientation))
    photo = Photo(data)
    assert photo.decode(grey=True).size == photo.decode(grey=False).size == photo.size == (64, 80)
    assert gap(data) < 3


@pytest.mark.parametrize("metadata", [exif(0), exif(9), b"Exif\0\0not a table", exif(6)[:18]])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_broken_metadata_does_not_spoil_the_pixels(format, metadata):
    assert gap(saved(UPRIGHT, format, exif=metadata)) < 3


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("LA", "PNG"), ("RGBA", "TIFF"), ("LAB", "TIFF")],
)
def test_every_colour_mode_gives_the_same_picture(mode, format):
    assert gap(saved(UPRIGHT.quantize() if mode == "P" else UPRIGHT.convert(mode), format)) < 3


@pytest.mark.parametrize(
    ("dtype", "white", "format"),
    [
        ("<u2", 65_535, "PNG"),
        ("<u2", 65_535, "TIFF"),
        (">u2", 65_535, "TIFF"),
        ("int32", 255, "TIFF"),
        ("int32", 65_535, "TIFF"),
        ("float32", 1, "TIFF"),
        ("float32", 255, "TIFF"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(dtype, white, format):
    assert gap(saved(Image.fromarray((GREY.astype(int) * white / 255).astype(dtype)), format)) == 0


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "GIF", "AVIF", "HEIF"])
def test_what_is_transparent_is_white_whatever_lies_under_it(format):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((100, 100, 100, 255), (0, 0, 32, 64))
    pixels = Photo(saved(image, format)).pixels(64, 64, 1)
    assert pixels[32, (8, 56), 0].tolist() == pytest.approx([100, 255], abs=2)


def test_strips_join_up(monkeypatch):
    data = saved(portrait().convert("RGBA"), "PNG", compress_level=0)
    monkeypatch.setattr(photo_module, "STRIP_PIXELS", 7_000)
    assert Photo(data).decode(grey=False, scale=0.5).tobytes() == portrait().reduce(2).tobytes()


@pytest.mark.parametrize("format", ["JPEG", "BMP"])
@pytest.mark.parametrize("orientation", [1, 3])
def test_decoding_small_gives_what_resizing_would(format, orientation):
    large = portrait().resize((1801, 1203))
    data = saved(stored_as(orientation, large), exif=exif(orientation)) if format == "JPEG" else saved(large, format)
    expected = np.asarray(large.resize((16, 16), Image.Resampling.BILINEAR), int)
    assert np.abs(Photo(data).pixels(16, 16, 3) - expected).mean() < 2
    assert 450 <= Photo(data).decode(grey=True, scale=0.25).width <= 901


@pytest.mark.parametrize(
    ("data", "error", "words"),
    [
        (b"", InputError, "empty"),
        (b"my private notes", UnsupportedFormatError, "not in a supported format"),
        (saved(UPRIGHT, "PPM"), UnsupportedFormatError, "Use JPEG, PNG"),
        (FILES["JPEG"][: len(FILES["JPEG"]) // 2], InputError, "cut short"),
    ],
    ids=["empty", "text", "other format", "half"],
)
def test_a_bad_file_is_refused_with_its_cause(data, error, words):
    with pytest.raises(error, match=words) as caught:
        Photo(data).decode(grey=True)
    assert caught.value.field == "image"
    assert "private" not in str(caught.value)


@pytest.mark.parametrize("format", FORMATS)
def test_half_a_file_is_never_read_as_a_picture(format):
    with pytest.raises((InputError, UnsupportedFormatError)):
        Photo(FILES[format][: len(FILES[format]) // 2]).decode(grey=True)


@pytest.mark.parametrize("side", [8_000, 30_000])
def test_a_huge_declared_size_is_refused_before_decoding(side):
    header = b"IHDR" + struct.pack(">II", side, side) + FILES["PNG"][24:29]
    with pytest.raises(TooLargeError, match="60"):
        Photo(FILES["PNG"][:12] + header + struct.pack(">I", zlib.crc32(header)) + FILES["PNG"][33:])


@pytest.mark.parametrize("format", FORMATS)
@given(changes=st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=3))
def test_a_damaged_file_gives_pixels_or_our_own_error(format, changes):
    data = bytes(changes.get(place, byte) for place, byte in enumerate(FILES[format]))
    try:
        assert Photo(data, max_megapixels=1).pixels(8, 8, 3).shape == (8, 8, 3)
    except HypersinhError as error:
        assert error.status in (413, 415, 422)


def test_every_sample_file_decodes_at_its_upright_size(shared_data):
    with (shared_data / "images/manifest.csv").open(newline="") as manifest:
        rows = list(csv.DictReader(manifest))
    assert len(rows) == 225
    for row in rows:
        size = int(row["width"]), int(row["height"])
        photo = Photo((shared_data / "images" / row["file"]).read_bytes())
        assert photo.pixels(8, 8, 3).shape == (8, 8, 3)
        assert photo.size == (size[::-1] if row["exif_orientation"] in ("5", "6", "7", "8") else size), row["file"]


@pytest.mark.parametrize("pattern", ["exif/Landscape_*", "exif/Portrait_*", "pillow/hopper[._o]*", "portrait/*"])
def test_samples_of_one_picture_agree(shared_data, pattern):
    pictures = [Photo(file.read_bytes()).pixels(32, 32, 1) for file in (shared_data / "images").glob(pattern)]
    assert len(pictures) >= 8
    assert np.abs(pictures - np.median(pictures, axis=0)).mean(axis=(1, 2, 3)).max() < 3
