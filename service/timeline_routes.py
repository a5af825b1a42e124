"""The routes for transcripts and journals."""

from typing import Any

from flask import Response, request
from pydantic import Field, SkipValidation
from pydantic_core import from_json

from hypersinh.analyser import Analyser
from hypersinh.errors import InputError
from hypersinh.readers.dates import DateOrder
from hypersinh.readers.documents import Document
from hypersinh.report import render
from hypersinh.timeline.inputs import Entry, Frame, Point, Seconds, Turn
from hypersinh.timeline.results import JournalResult, TranscriptResult

from .bodies import checked_json, is_multipart, json_body, query, uploaded_file
from .openapi import Api, file_upload
from .reports import ReplyOptions, html_reply
from .schemas import ModelNames, Schema, decode_image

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


class JournalFields(Schema):
    date_order: DateOrder | None = None
    """How to read dates such as 03/04/2026, when no other date tells."""
    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion and topic that are on."""


class JournalRequest(JournalFields):
    entries: list[SkipValidation[Entry]] = Field(examples=[_ENTRIES])


class TranscriptOptions(ReplyOptions):
    detect: bool = True
    """Find the faces in each frame, or take the whole frame as one."""


def add_timeline_routes(api: Api, analyser: Analyser) -> None:
    names = {"type": "array", "items": {"type": "string"}}
    as_json = {"type": "string", "description": "As in the JSON body, written as JSON."}
    transcript_file = file_upload("file", client=names, models=names, frames=as_json, client_face=as_json)
    journal_file = file_upload(
        "file", date_order={"type": "string", "enum": ["day-first", "month-first"]}, models=names
    )

    @api.post("/v1/transcript", TranscriptRequest, query=TranscriptOptions, also=transcript_file)
    def transcript() -> TranscriptResult | Response:
        """Analyse a session: its turns, a summary, shifts, and where words and face disagree."""
        options = query(TranscriptOptions)
        fields: TranscriptFields
        turns: Document | list[Turn]
        if is_multipart():
            turns, fields = (
                Document(*uploaded_file("file"), analyser.settings),
                TranscriptFields.model_validate(_form()),
            )
        else:
            fields = body = json_body(TranscriptRequest)
            turns = body.turns
        frames = [Frame(f.time, decode_image(f.image, f"frames.{row}.image")) for row, f in enumerate(fields.frames)]
        result = analyser.transcript(
            turns, fields.client, frames, fields.models, client_face=fields.client_face, detect=options.detect
        )
        return html_reply(render(result)) if options.format == "html" else result

    @api.post("/v1/journal", JournalRequest, query=ReplyOptions, also=journal_file)
    def journal() -> JournalResult | Response:
        """Analyse a journal: its entries in date order, a summary, and shifts."""
        options = query(ReplyOptions)
        fields: JournalFields
        entries: Document | list[Entry]
        if is_multipart():
            entries, fields = Document(*uploaded_file("file"), analyser.settings), JournalFields.model_validate(_form())
        else:
            fields = body = json_body(JournalRequest)
            entries = body.entries
        result = analyser.journal(entries, fields.models, date_order=fields.date_order)
        return html_reply(render(result)) if options.format == "html" else result


def _form() -> dict[str, Any]:
    """The fields beside an uploaded file. A list of names repeats its field, and nested values are written as JSON."""
    fields: dict[str, Any] = {}
    for name, values in request.form.lists():
        if not (values := [value for value in values if value]):
            continue
        try:
            if name in ("frames", "client_face"):
                fields[name] = from_json(checked_json(values[0].encode(), name))
            else:
                fields[name] = values if name in ("client", "models") else values[0]
        except ValueError:
            raise InputError(f"{name} must be written as JSON.", name) from None
    return fields
