"""Square regions of a picture, at any tilt, and the pixels inside them."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

Box = tuple[int, int, int, int]


class Region(NamedTuple):
    """A square whose centre is at x, y."""

    x: float
    y: float
    side: float
    tilt: float = 0
    """Clockwise, in radians."""

    def moved(self, right: float, down: float, log_zoom: float = 0, turn: float = 0) -> "Region":
        """Steps are along its own edges, as shares of its side.

        Region(50, 50, 20).moved(0.5, 0, math.log(2))  # Region(60, 50, 40)
        """
        cos, sin = self.side * math.cos(self.tilt), self.side * math.sin(self.tilt)
        x, y = self.x + right * cos - down * sin, self.y + right * sin + down * cos
        return Region(x, y, self.side * math.exp(log_zoom), self.tilt + turn)

    def scaled(self, factor: float) -> "Region":
        """The same square on a picture that is `factor` times the size."""
        return Region(self.x * factor, self.y * factor, self.side * factor, self.tilt)

    def box(self, width: int, height: int) -> Box:
        """x, y, width and height: upright, not empty, and inside a picture of this size."""
        left, right = _span(self.x, self.side, width)
        top, bottom = _span(self.y, self.side, height)
        return left, top, right - left, bottom - top

    def cut(self, picture: Image.Image, width: int, height: int) -> Image.Image:
        """Its contents, turned upright. Where it overhangs, the picture's outermost pixels are repeated."""
        # Turning does not filter, so the surroundings are first resized to about twice the size that is asked for.
        extent = self.side * (abs(math.cos(self.tilt)) + abs(math.sin(self.tilt)))
        shrink = max(1, int(self.side / (2 * max(width, height))))
        reach = extent + 4 * shrink
        left, right = _span(self.x, reach, picture.width)
        top, bottom = _span(self.y, reach, picture.height)
        near = picture.reduce(shrink, (left, top, right, bottom))
        region = Region(self.x - left, self.y - top, self.side, self.tilt).scaled(1 / shrink)

        gap = min(region.x, region.y, near.width - region.x, near.height - region.y)
        if (margin := math.ceil(extent / shrink / 2 - gap)) > 0:
            near, region = _padded(near, margin), region._replace(x=region.x + margin, y=region.y + margin)

        side = max(width, height, round(region.side))
        corner = region.moved(-0.5, -0.5)
        cos, sin = region.side / side * math.cos(region.tilt), region.side / side * math.sin(region.tilt)
        matrix = cos, -sin, corner.x, sin, cos, corner.y
        turned = near.transform((side, side), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
        return turned.resize((width, height), Image.Resampling.BICUBIC)


def _padded(picture: Image.Image, margin: int) -> Image.Image:
    pixels = np.asarray(picture)
    return Image.fromarray(np.pad(pixels, [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2), mode="edge"))


def _span(centre: float, length: float, limit: int) -> tuple[int, int]:
    start = min(max(round(centre - length / 2), 0), limit - 1)
    return start, min(max(round(centre + length / 2), start + 1), limit)
