"""Draws a result onto its photo: each face's box and label, or a whole-image model's label."""

from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageFont

from hypersinh.results import ImageResult, Prediction
from hypersinh.vision.photo import Photo
from hypersinh.vision.regions import Box

# One colour for every expression, since none is good or bad. Both carry black text, and differ in lightness too.
SURE = "#4dd8e6"
UNSURE = "#ffffff"
SMALLEST_TEXT = 11
SMALLEST_PICTURE = 256  # a smaller one is enlarged, to leave room for words


def annotate(image: bytes, result: ImageResult) -> Image.Image:
    """The upright photo, drawn on. It keeps none of the file's metadata, such as where it was taken."""
    picture = Photo(image, max_megapixels=float("inf")).decode(grey=False)  # it has been read, so it is within bounds
    zoom = max(1, SMALLEST_PICTURE // max(picture.size))
    picture = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
    picture.info = {}
    marks = [(face.box, face.predictions) for face in reversed(result.faces)]  # the largest is drawn on top
    if result.predictions:
        marks.append(((0, 0, picture.width // zoom, picture.height // zoom), result.predictions))
    for (x, y, width, height), predictions in marks:
        _mark(picture, (x * zoom, y * zoom, width * zoom, height * zoom), predictions)
    return picture


def caption(prediction: Prediction) -> str:
    """Such as `happiness 97%`, or `fear 41%, uncertain`."""
    words = prediction.answer().replace("|", ", ") or "no label"
    if prediction.label and prediction.scores:
        words += f" {min(prediction.scores[prediction.label], 0.99):.0%}"  # rounding must not claim certainty
    return f"{words}, uncertain" if prediction.uncertain else words


def _mark(picture: Image.Image, box: Box, predictions: Mapping[str, Prediction]) -> None:
    x, y, width, height = box
    draw, text = ImageDraw.Draw(picture), "\n".join(map(caption, predictions.values()))
    colour = UNSURE if any(prediction.uncertain for prediction in predictions.values()) else SURE
    size = max(SMALLEST_TEXT, min(width // 7, max(picture.size) // 30))
    font, line = ImageFont.load_default(size), max(2, size // 8)
    draw.rectangle((x, y, x + width - 1, y + height - 1), outline="black", width=line + 1)
    draw.rectangle((x, y, x + width - 1, y + height - 1), outline=colour, width=line)

    if draw.textbbox((0, 0), text, font)[2] > width:  # so that it does not run into a neighbour's
        text = text.replace(", ", "\n")
    _, inset, text_width, bottom = draw.textbbox((0, 0), text, font)
    label_width, label_height = text_width + 4 * line, bottom - inset + 4 * line
    left = max(0, min(x, picture.width - label_width))
    # Above the face if there is room, else below it, else inside.
    top = y - label_height if y >= label_height else max(0, min(y + height, picture.height - label_height))
    draw.rectangle((left, top, left + label_width, top + label_height), fill=colour)
    draw.text((left + 2 * line, top + 2 * line - inset), text, "black", font)
