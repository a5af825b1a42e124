"""Renders a result as one self-contained HTML file, with no script and no outside request."""

import base64
import hashlib
import io
import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from hypersinh.inference.flags import READ_FIRST
from hypersinh.readers.layouts import LAYOUTS
from hypersinh.report import wording
from hypersinh.report.chart import lay_out
from hypersinh.results import ImageResult, Prediction, SentenceResult, TextResult
from hypersinh.spreadsheet import as_text
from hypersinh.timeline.mismatches import time_span
from hypersinh.timeline.readings import SENTIMENT, has_tone, is_own, labels_of
from hypersinh.timeline.results import JournalResult, Theme, TranscriptResult
from hypersinh.timeline.shifts import SHORTEST_RUN
from hypersinh.vision.photo import Photo

PICTURE_SIDE = 1200  # pixels
MAIN_TOPICS = 6
RECURRING = 5  # sentences

STYLE = "".join((files(__package__) / "styles" / name).read_text("utf-8") for name in ("base.css", "report.css"))
STYLE_HASH = f"'sha256-{base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()}'"
POLICY = f"default-src 'none'; style-src {STYLE_HASH}; img-src data:; base-uri 'none'; form-action 'none'"
"""The content security policy that a report carries."""


class Piece(NamedTuple):
    """A sentence, and what lies between it and the one before."""

    gap: str
    text: str
    side: str
    read: SentenceResult

    @property
    def labels(self) -> str:
        """Each model's full label set, for the page's corrections."""
        sets = {name: labels_of(self.read, name) for name, found in self.read.predictions.items() if found.scores}
        return json.dumps(sets, separators=(",", ":"))

    @property
    def reading(self) -> str:
        if self.read.unread or self.read.quoted:
            return "Not read: another language" if self.read.unread else "Quoted from an earlier message"
        return "\n".join(
            f"{name.capitalize()}: {', '.join(labels)}{' (unsure)' * found.uncertain}"
            for name, found in self.read.predictions.items()
            if (labels := wording.shown_labels(found))
        )


def render(result: TranscriptResult | JournalResult) -> str:
    passages = result.turns if isinstance(result, TranscriptResult) else result.entries
    return _render(
        "transcript" if isinstance(result, TranscriptResult) else "journal",
        result=result,
        passages=passages,
        chart=lay_out(passages, result.shifts),
        exchanged={index for flag in result.summary.flagged for index in flag.exchange},
        main_topics=_main_topics(result.summary.topics),
        predictions=passages[0].predictions,
    )


def render_text(text: str, result: TextResult) -> str:
    return _render("text", text=text, result=result, predictions=result.predictions)


def render_photo(image: bytes, result: ImageResult, max_megapixels: float) -> str:
    """The report holds a small upright copy of the photo, without its metadata."""
    photo, jpeg = Photo(image, max_megapixels), io.BytesIO()
    picture = photo.decode(grey=False, scale=min(1, PICTURE_SIDE / max(photo.stored_size)))
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    picture.info = {}
    picture.save(jpeg, "JPEG", quality=85)
    return _render(
        "photo",
        result=result,
        size=photo.size,
        picture=base64.b64encode(jpeg.getvalue()).decode(),
        predictions=result.faces[0].predictions if result.faces else result.predictions,
    )


def _main_topics(topics: list[Theme]) -> list[Theme]:
    """Beside a topic that keeps coming up, a single sentence is a passing mention, and often a misreading."""
    return [topic for topic in topics[:MAIN_TOPICS] if topic.sentences > 1 or topics[0].sentences < RECURRING]


def _pieces(text: str, result: TextResult) -> Iterator[Piece]:
    position = 0
    for read in result.sentences:
        words = text[read.start : read.end]
        side = (
            read.predictions[SENTIMENT].label if has_tone(read) and is_own(text, read) and not read.courtesy else None
        )
        yield Piece(text[position : read.start], words, side if side in ("negative", "positive") else "", read)
        position = read.end


def _best_scores(prediction: Prediction, count: int) -> list[tuple[str, float]]:
    return sorted((prediction.scores or {}).items(), key=lambda entry: entry[1], reverse=True)[:count]


def _render(kind: str, **values: Any) -> str:
    page = _TEMPLATES.get_template(f"{kind}.html").render(kind=kind, **values)
    return page.encode(errors="replace").decode()  # half an emoji cannot be saved


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    style=STYLE,
    policy=POLICY,
    read_first=READ_FIRST,
    shortest_run=SHORTEST_RUN,
    wording=wording,
    layouts=LAYOUTS,
    pieces=_pieces,
    best_scores=_best_scores,
    **{f.__name__: f for f in (as_text, has_tone, time_span)},
)
