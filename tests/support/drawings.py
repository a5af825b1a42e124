"""Simple pictures drawn here, since the data sets behind the shipped image models are not in the repository.

Each is a list of (colour, shape) on a square 100 wide. Four numbers are an ellipse's box, and more are a polygon.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

CLOTH = "#c8c8c8"
GARMENTS = {
    "T-shirt/top": [(CLOTH, [38, 2, 50, 10, 62, 2, 80, 8, 92, 32, 76, 38, 74, 99, 26, 99, 24, 38, 8, 32, 20, 8])],
    "Trouser": [(CLOTH, [33, 0, 67, 0, 69, 99, 56, 99, 50, 32, 44, 99, 31, 99])],
    "Dress": [(CLOTH, [39, 0, 50, 8, 61, 0, 64, 20, 60, 36, 76, 99, 24, 99, 40, 36, 36, 20])],
    "Sneaker": [(CLOTH, [0, 58, 30, 50, 55, 35, 72, 44, 94, 36, 99, 68, 2, 68])],
    "Bag": [(CLOTH, [30, 10, 70, 60]), ("black", [36, 16, 64, 54]), (CLOTH, [4, 36, 96, 36, 99, 88, 1, 88])],
    "Ankle boot": [(CLOTH, [0, 68, 36, 52, 50, 16, 90, 16, 98, 84, 72, 84, 68, 76, 44, 84, 2, 82])],
}


def _ground(sky, ground, horizon):
    return [(sky, [0, 0, 100, 0, 100, 100, 0, 100]), (ground, [0, horizon, 100, horizon, 100, 100, 0, 100])]


_WHEELS = [("#141414", [14, 60, 34, 80]), ("#141414", [66, 60, 86, 80])]
_HUBS = [("#b4b4b4", [20, 66, 28, 74]), ("#b4b4b4", [72, 66, 80, 74])]
SCENES = {
    "airplane": [
        *_ground("#78a5dc", "#82afe1", 60),
        ("#e6e6e6", [6, 44, 94, 56]),
        ("#50555f", [44, 50, 60, 50, 36, 74, 28, 74]),
        ("#50555f", [6, 30, 12, 30, 24, 48, 10, 50]),
    ],
    "ship": [
        *_ground("#c3d7eb", "#28557d", 64),
        ("#1e2328", [6, 52, 96, 48, 86, 70, 12, 70]),
        ("#f5f5f5", [22, 36, 66, 36, 72, 50, 18, 52]),
        ("#463c3c", [40, 20, 46, 20, 46, 36, 40, 36]),
    ],
    "automobile": [
        *_ground("#a0a596", "#787878", 56),
        ("#be1919", [4, 52, 22, 46, 34, 30, 68, 30, 80, 46, 96, 52, 96, 70, 4, 70]),
        ("#28323c", [28, 46, 36, 34, 66, 34, 74, 46]),
        *_WHEELS,
        *_HUBS,
    ],
    "horse": [
        *_ground("#b4c3aa", "#6e964b", 50),
        ("#5a321e", [18, 34, 72, 58]),
        ("#5a321e", [58, 40, 74, 14, 82, 14, 94, 32, 88, 36, 79, 29, 71, 50]),
        *(("#462819", [x, 50, x + 7, 50, x + 5, 88, x + 1, 88]) for x in (19, 29, 55, 64)),
        ("#1e140f", [20, 38, 12, 44, 9, 68, 16, 60]),
    ],
}


def _face(brows, eye_height, mouth):
    """`brows` are the heights of their outer and inner ends."""
    outer, inner = brows
    left = [
        ("#323232", [18, outer, 42, inner, 42, inner + 4, 18, outer + 4]),
        ("#e6e6e6", [22, 40 - eye_height, 40, 40 + eye_height]),
        ("#1e1e1e", [27, 36, 35, 44]),
    ]
    right = [(colour, _mirrored(shape)) for colour, shape in left]
    return [("#aaaaaa", [4, -12, 96, 104]), *left, *right, ("#787878", [41, 58, 59, 64]), *mouth]


def _mirrored(shape):
    flipped = [value if index % 2 else 100 - value for index, value in enumerate(shape)]
    return [flipped[2], flipped[1], flipped[0], flipped[3]] if len(shape) == 4 else flipped


FACES = {
    "happiness": _face(
        (29, 27),
        3,
        [
            ("#3c3c3c", [26, 68, 50, 72, 74, 68, 64, 84, 50, 88, 36, 84]),
            ("#fafafa", [31, 71, 50, 74, 69, 71, 62, 80, 38, 80]),
        ],
    ),
    "surprise": _face((21, 17), 8, [("#1e1e1e", [39, 70, 61, 94])]),
}


def drawn(shapes, count):
    """Copies of a drawing, each tilted, moved and grained a little differently."""
    picture, random = Image.new("RGB", (100, 100)), np.random.default_rng(0)
    pen = ImageDraw.Draw(picture)
    for colour, shape in shapes:
        (pen.ellipse if len(shape) == 4 else pen.polygon)(shape, colour)
    for _ in range(count):
        moved = picture.rotate(
            random.uniform(-3, 3), translate=tuple(random.uniform(-2, 2, 2)), fillcolor=picture.getpixel((0, 0))
        )
        pixels = np.asarray(moved.filter(ImageFilter.GaussianBlur(1))) * random.normal(1, 0.08, (100, 100, 1))
        yield Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
