"""`--annotate`: copies of a job's images with their readings drawn on."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import ExifTags, Image

from hypersinh.bulk.classifier import Outcome
from hypersinh.bulk.inputs import Inputs, Item
from hypersinh.errors import InputError
from hypersinh.outputs import check_output, write_whole
from hypersinh.results import ImageResult
from hypersinh.vision.annotate import annotate

FORMATS = {".jpeg": "JPEG", ".jpg": "JPEG", ".png": "PNG", ".webp": "WEBP"}
SOFTWARE = "hypersinh"  # in each copy's EXIF, by which a later run knows that it may replace it


class Annotator:
    """Saves to one image file, or to a folder that mirrors the inputs, where `a/b.png` becomes `a/b.png.jpg`."""

    def __init__(self, target: Path, paths: Sequence[Path], inputs: Inputs, *, force: bool) -> None:
        self._force = force
        self._target, self._is_file = target, target.suffix.lower() in FORMATS
        if "image" not in inputs.kinds:
            raise InputError("--annotate draws on images, and there are none.")
        if self._is_file and inputs.count > 1:
            raise InputError(f"--annotate names one file, for {inputs.count:,} inputs. Name a folder.")
        if target.suffix and not (self._is_file or target.is_dir()):
            raise InputError(f"--annotate needs a folder, or a name that ends in one of {', '.join(FORMATS)}.")
        self._inputs = {path.resolve() for path in paths}
        self._root = os.path.commonpath([os.path.abspath(path if path.is_dir() else path.parent) for path in paths])  # noqa: PTH100
        self._check(target)

    def save(self, item: Item, outcome: Outcome) -> None:
        if isinstance(item.content, bytes) and isinstance(outcome, ImageResult):
            file = self._target if self._is_file else self._target / f"{os.path.relpath(item.origin, self._root)}.jpg"
            self._check(file)
            file.parent.mkdir(parents=True, exist_ok=True)
            check_output("--annotate", file, _is_annotated, force=self._force)
            exif, data = Image.Exif(), io.BytesIO()
            exif[ExifTags.Base.Software] = SOFTWARE
            picture = annotate(item.content, outcome)
            picture.save(data, FORMATS[file.suffix.lower()], exif=exif, compress_level=1, quality=90)
            write_whole(file, data.getvalue())

    def _check(self, path: Path) -> None:
        if not self._inputs.isdisjoint([path.resolve(), *path.resolve().parents]):
            raise InputError("--annotate would write among the inputs. Choose another place.")


def _is_annotated(path: Path) -> bool:
    try:
        with Image.open(path, formats=list(FORMATS.values())) as image:
            return bool(image.getexif().get(ExifTags.Base.Software) == SOFTWARE)
    except Exception:  # whatever Pillow cannot read was not written by it
        return False
