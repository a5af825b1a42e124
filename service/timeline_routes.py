"""The routes for transcripts and journals."""

from typing import Any

from flask import Response
from pydantic import Field, RootModel, SkipValidation

from hypersinh.analyser import Analyser
from hypersinh.readers.dates import DateOrder
from hypersinh.readers.documents import Document
from hypersinh.readers.parsed import Kind
from hypersinh.report import save
from hypersinh.timeline.editing import apply_edits
from hypersinh.timeline.inputs import Entry, Frame, Point, Seconds, Turn
from hypersinh.timeline.results import JournalResult, TranscriptResult

from .api import Api
from .pages import file_reply
from .schemas import Edited, ModelNames, NoteOptions, Schema, Upload, UploadedFile, decode_image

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


class FileFields(Upload):
    """How to read the file. Each is worked out unless it is given, and the reply's `read_as` says how."""

    repeated = (*Upload.repeated, "text_columns")
    as_json = ("frames", "client_face", "merge", "edits")
    file: UploadedFile
    layout: str | None = None
    """One of the reply's `read_as.layouts`."""
    date_order: DateOrder | None = None
    """How to read dates such as 03/04/2026, when no other date tells."""
    speaker_column: str | None = None
    """A table's column of speakers, or `none`."""
    text_columns: list[str] = Field(default=[], max_length=500, examples=[[]])
    """A table's columns of words."""
    date_column: str | None = None
    time_column: str | None = None
    merge: dict[str, str] = Field(default={}, max_length=500, examples=[{}])
    """Speakers to rename or join, written as JSON: `{"Maya's iPhone": "Maya"}`."""

    def how(self) -> dict[str, Any]:
        return self.model_dump(include={*FileFields.model_fields, "kind"} - {"file"})


class TranscriptFields(Edited):
    client: SkipValidation[str | list[str] | None] = Field(default=None, examples=["Client"])
    """The speaker who is the client, or several. By default, a guess."""
    frames: list[FrameRequest] = Field(default=[], fail_fast=True, examples=[[]])
    """Stills from the recording, to compare the client's expression with their words."""
    client_face: Point | None = Field(default=None, examples=[None])
    """Where the client's face is in frames that show several, as fractions of the width and the height."""
    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion, topic and talk that are on, and your own."""


class TranscriptRequest(TranscriptFields):
    # The analyser checks the items, after their number.
    turns: list[SkipValidation[Turn]] = Field(examples=[_TURNS])


class TranscriptUpload(TranscriptFields, FileFields):
    """`frames`, `client_face`, `merge` and `edits` are written as JSON."""


class ReportUpload(TranscriptUpload):
    kind: Kind | None = None
    """By default, told from the file."""


class Report(RootModel[TranscriptResult | JournalResult]):
    """`read_as.kind` says which."""


class JournalFields(Edited):
    date_order: DateOrder | None = None
    """How to read dates such as 03/04/2026, when no other date tells."""
    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion, topic and talk that are on, and your own."""


class JournalRequest(JournalFields):
    entries: list[SkipValidation[Entry]] = Field(examples=[_ENTRIES])


class JournalUpload(JournalFields, FileFields):
    pass


class TranscriptOptions(NoteOptions):
    detect: bool = True
    """Find the faces in each frame, or take the whole frame as one."""


def add_timeline_routes(api: Api, analyser: Analyser) -> None:
    @api.route("/v1/transcript")
    def transcript(body: TranscriptRequest | TranscriptUpload, query: TranscriptOptions) -> TranscriptResult | Response:
        """Analyse a session: its turns, a summary, shifts, and where words and face disagree."""
        turns = Document(*body.file, analyser.settings) if isinstance(body, Upload) else body.turns
        how = body.how() if isinstance(body, Upload) else {}
        result = analyser.transcript(
            turns, body.client, _frames(body), body.models, client_face=body.client_face, detect=query.detect, **how
        )
        result = apply_edits(result, body.edits)
        return result if query.format == "json" else file_reply(save(result, query.format))

    @api.route("/v1/journal")
    def journal(body: JournalRequest | JournalUpload, query: NoteOptions) -> JournalResult | Response:
        """Analyse a journal: its entries in date order, a summary, and shifts."""
        entries = Document(*body.file, analyser.settings) if isinstance(body, Upload) else body.entries
        how = body.how() if isinstance(body, Upload) else {"date_order": body.date_order}
        result = analyser.journal(entries, body.models, **how)
        result = apply_edits(result, body.edits)
        return result if query.format == "json" else file_reply(save(result, query.format))

    @api.route("/v1/report")
    def report(body: ReportUpload, query: TranscriptOptions) -> Report | Response:
        """Analyse a file as whichever it is, a transcript or a journal."""
        file, face = Document(*body.file, analyser.settings), body.client_face
        result = analyser.report(
            file, body.client, _frames(body), body.models, client_face=face, detect=query.detect, **body.how()
        )
        result = apply_edits(result, body.edits)
        return Report(result) if query.format == "json" else file_reply(save(result, query.format))


def _frames(body: TranscriptFields) -> list[Frame]:
    return [Frame(frame.time, decode_image(frame.image, f"frames.{at}.image")) for at, frame in enumerate(body.frames)]
