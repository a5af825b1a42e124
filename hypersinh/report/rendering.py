"""Renders a result as one self-contained HTML file, with no script and no outside request."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from hypersinh.case.results import CaseResult
from hypersinh.errors import InputError
from hypersinh.inbox.analysis import edit_inbox
from hypersinh.inbox.results import InboxResult
from hypersinh.inbox.suppression import count_rows
from hypersinh.inference.flags import READ_FIRST
from hypersinh.readers.layouts import LAYOUTS
from hypersinh.report import wording
from hypersinh.report.case_note import TRENDS, dated_flags, write_case_note
from hypersinh.report.chart import lay_out
from hypersinh.report.labels import ranked_labels
from hypersinh.report.note import main_topics, write_note
from hypersinh.report.photo import picture_and_faces
from hypersinh.report.sheet import Origin, Sheet, exchange_lines
from hypersinh.results import ImageResult, Prediction, SentenceResult, TextResult
from hypersinh.spreadsheet import as_text
from hypersinh.timeline.corrections import edited_texts
from hypersinh.timeline.editing import apply_edits
from hypersinh.timeline.edits import Edits, GivenEdits, take_edits
from hypersinh.timeline.excerpts import exchange, flagged_aside, step_excerpts
from hypersinh.timeline.mismatches import time_span
from hypersinh.timeline.readings import SENTIMENT, has_tone, is_own, labels_of, own_models
from hypersinh.timeline.results import JournalResult, TranscriptResult
from hypersinh.timeline.shifts import SHORTEST_RUN
from hypersinh.timeline.summary import quotes_harm

Noted = TranscriptResult | JournalResult | CaseResult
Reportable = Noted | InboxResult
Editable = TypeVar("Editable", bound=TranscriptResult | JournalResult | InboxResult)

# Users' words cannot match, since their quotation marks are escaped.
_IDS = re.compile(r' (?:id="|href="#|aria-labelledby="|data-evidence="[^"]*)')
_SHEETS = ("base.css", "report.css", "chart.css", "lists.css", "note.css")

STYLE = "".join((files(__package__) / "styles" / name).read_text("utf-8") for name in _SHEETS)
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


def render(result: Reportable, edits: GivenEdits = None) -> str:
    """The full report. A case's files each bring their own edits, so of these it takes only `lines`."""
    if isinstance(result, CaseResult):
        return _render_case(result, _case_lines(edits))
    if isinstance(result := edited(result, edits), InboxResult):
        return _render("inbox", result=result, predictions=result.messages[0].predictions, edits=result.edits)
    return _render_passages(result, sheet=write_note(result))


def render_note(result: Noted, edits: GivenEdits = None) -> str:
    return _render("note", sheet=note_of(result, edits))


def note_of(result: Noted, edits: GivenEdits = None) -> Sheet:
    if isinstance(result, CaseResult):
        return write_case_note(result, _case_lines(edits))
    return write_note(apply_edits(result, edits))


def edited(result: Editable, edits: GivenEdits) -> Editable:
    apply: Any = edit_inbox if isinstance(result, InboxResult) else apply_edits
    changed: Editable = apply(result, edits)
    return changed


def render_text(text: str, result: TextResult, edits: GivenEdits = None) -> str:
    (result,) = edited_texts([result], taken := take_edits(edits))
    return _render("text", text=text, result=result, predictions=result.predictions, edits=taken)


def render_photo(image: bytes, result: ImageResult, max_megapixels: float) -> str:
    picture, faces = picture_and_faces(image, result, max_megapixels)
    predictions = result.faces[0].predictions if result.faces else result.predictions
    return _render("photo", result=result, picture=picture, faces=faces, predictions=predictions)


def _render_passages(result: TranscriptResult | JournalResult, **values: Any) -> str:
    flagged = result.summary.flagged
    return _render(
        "transcript" if isinstance(result, TranscriptResult) else "journal",
        result=result,
        passages=result.passages,
        chart=lay_out(result.passages, result.shifts, {flag.index for flag in flagged} | _topic_indices(result)),
        exchanges=[exchange(flag, result.passages) for flag in flagged],
        steps=step_excerpts(result.summary.steps, result.passages),
        exchanged={index for flag in flagged for index in flag.exchange},
        predictions=result.passages[0].predictions,
        edits=result.edits,
        **values,
    )


def _topic_indices(result: TranscriptResult | JournalResult) -> set[int]:
    return {index for topic in main_topics(result.summary.topics) for index in topic.indices}


def _case_lines(given: GivenEdits) -> list[str]:
    if (edits := take_edits(given)) != Edits(lines=edits.lines):
        raise InputError("edits to a whole case can only be lines. Give a file's own in its options.", "edits")
    return edits.lines


def _render_case(case: CaseResult, lines: list[str]) -> str:
    """Each session's own report lies within it, with `fN-` before its ids."""

    def within(number: int, result: TranscriptResult | JournalResult) -> str:
        def renamed(found: re.Match[str]) -> str:
            return found[0].replace("s-", f"f{number}-s-") if "evidence" in found[0] else f"{found[0]}f{number}-"

        return _IDS.sub(renamed, _render_passages(result, embedded=True))

    reports = [session.result and within(number, session.result) for number, session in enumerate(case.sessions)]
    first = case.sessions[0].result
    predictions = first.passages[0].predictions if first else {}
    return _render(
        "case",
        case=case,
        origins=[Origin(*numbered) for numbered in enumerate(case.sessions)],
        flagged=dated_flags(case),
        reports=reports,
        lines=lines,
        predictions=predictions,
        sheet=write_case_note(case, lines),
    )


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
    sheet=None,
    edits=None,
    embedded=False,
    trends=TRENDS,
    policy=POLICY,
    read_first=READ_FIRST,
    shortest_run=SHORTEST_RUN,
    wording=wording,
    layouts=LAYOUTS,
    pieces=_pieces,
    best_scores=_best_scores,
    as_text=as_text,
    count_rows=count_rows,
    exchange_lines=exchange_lines,
    flagged_aside=flagged_aside,
    has_tone=has_tone,
    main_topics=main_topics,
    own_models=own_models,
    quotes_harm=quotes_harm,
    ranked_labels=ranked_labels,
    time_span=time_span,
)
