"""The routes for transcripts and journals."""

from flask import Response
from pydantic import Field, SkipValidation

from hypersinh.analyser import Analyser
from hypersinh.readers.dates import DateOrder
from hypersinh.readers.documents import Document
from hypersinh.report import render
from hypersinh.timeline.inputs import Entry, Frame, Point, Seconds, Turn
from hypersinh.timeline.results import JournalResult, TranscriptResult

from .api import Api
from .pages import html_reply
from .schemas import ModelNames, ReplyOptions, Schema, Upload, UploadedFile, decode_image

_TURNS = [
    {"speaker": "Counsellor", "text": "How has the week been?", "start": 0},
    {"speaker": "Client", "text": "Hard. I keep waking at four and worrying about work.", "start": 3.5},
]
_ENTRIES = [{"date": "2026-03-02", "text": "Barely slept."}, {"date": "2026-03-09", "text": "A good day with Mum."}]


class FrameRequest(Schema):
    time: Seconds
    """Seconds from the start of the recording."""
    image: str
    """The image file in base64, or as a data URL."""


class TranscriptFields(Schema):
    client: SkipValidation[str | list[str] | None] = Field(default=None, examples=["Client"])
    """The speaker who is the client, or several. By default, a guess."""
    frames: list[FrameRequest] = Field(default=[], fail_fast=True, examples=[[]])
    """Stills from the recording, to compare the client's expression with their words."""
    client_face: Point | None = Field(default=None, examples=[None])
    """Where the client's face is in frames that show several, as fractions of the width and the height."""
    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion and topic that are on."""


class TranscriptRequest(TranscriptFields):
    # The analyser checks the items, after their number.
    turns: list[SkipValidation[Turn]] = Field(examples=[_TURNS])


class TranscriptUpload(TranscriptFields, Upload):
    """`frames` and `client_face` are written as JSON."""

    as_json = ("frames", "client_face")
    file: UploadedFile


class JournalFields(Schema):
    date_order: DateOrder | None = None
    """How to read dates such as 03/04/2026, when no other date tells."""
    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion and topic that are on."""


class JournalRequest(JournalFields):
    entries: list[SkipValidation[Entry]] = Field(examples=[_ENTRIES])


class JournalUpload(JournalFields, Upload):
    file: UploadedFile


class TranscriptOptions(ReplyOptions):
    detect: bool = True
    """Find the faces in each frame, or take the whole frame as one."""


def add_timeline_routes(api: Api, analyser: Analyser) -> None:
    @api.route("/v1/transcript")
    def transcript(body: TranscriptRequest | TranscriptUpload, query: TranscriptOptions) -> TranscriptResult | Response:
        """Analyse a session: its turns, a summary, shifts, and where words and face disagree."""
        turns = Document(*body.file, analyser.settings) if isinstance(body, Upload) else body.turns
        frames = [Frame(f.time, decode_image(f.image, f"frames.{row}.image")) for row, f in enumerate(body.frames)]
        result = analyser.transcript(
            turns, body.client, frames, body.models, client_face=body.client_face, detect=query.detect
        )
        return html_reply(render(result)) if query.format == "html" else result

    @api.route("/v1/journal")
    def journal(body: JournalRequest | JournalUpload, query: ReplyOptions) -> JournalResult | Response:
        """Analyse a journal: its entries in date order, a summary, and shifts."""
        entries = Document(*body.file, analyser.settings) if isinstance(body, Upload) else body.entries
        result = analyser.journal(entries, body.models, date_order=body.date_order)
        return html_reply(render(result)) if query.format == "html" else result
