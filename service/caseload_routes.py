"""The routes for one client across sessions, and for an inbox."""

from typing import Literal

from flask import Response
from pydantic import Field

from hypersinh.analyser import SECONDS_TO_TAKE_IN, Analyser
from hypersinh.case.comparison import compare
from hypersinh.case.intake import FileOptions
from hypersinh.case.results import CaseResult, FailedFile, Session
from hypersinh.errors import check_limit
from hypersinh.inbox.analysis import edit_inbox
from hypersinh.inbox.results import InboxResult
from hypersinh.readers.dates import DateOrder
from hypersinh.readers.documents import Document
from hypersinh.report import save

from .api import Api
from .pages import file_reply
from .schemas import Edited, ModelNames, NoteOptions, Schema, Upload, UploadedFile
from .timeline_routes import FileFields

MOST_LABELS = 1_000  # each is a row across all the sessions


class CaseFields(Edited):
    failed: list[FailedFile] = Field(default=[], fail_fast=True, examples=[[]])
    """Files that were refused earlier, so that the report says so."""


class CaseUpload(CaseFields, Upload):
    """`options`, `failed` and `edits` are written as JSON. Of `edits`, a whole case takes only `lines`."""

    file_field = "files"
    repeated = (*Upload.repeated, "files")
    as_json = ("options", "failed", "edits")
    files: list[UploadedFile]
    """One client's transcripts and journals. A file's name may give its date."""
    client: list[str] = Field(default=[], max_length=500, examples=[[]])
    """The client's name, in each way that the files spell it. By default, a guess for each file."""
    options: list[FileOptions] = Field(default=[], fail_fast=True, examples=[[]])
    """One for each file, in their order."""
    date_order: DateOrder | None = None
    """How to read dates such as 03/04/2026, when no other date tells."""
    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion, topic and talk that are on, and your own."""


class CaseRequest(CaseFields):
    """Compares earlier replies, with no model run. Send each file by itself first, to show progress."""

    sessions: list[Session] = Field(min_length=1, fail_fast=True)
    """From earlier replies. Change a `date` to set it."""


class InboxUpload(Edited, FileFields):
    """`speaker_column` is that of the senders. `merge` and `edits` are written as JSON."""

    models: ModelNames = Field(default=None, examples=[None])
    """By default, those of sentiment, emotion and topic that are on, and your own."""


class InboxOptions(Schema):
    format: Literal["json", "html", "csv"] = "json"
    """html gives the report. csv gives the totals, with counts under five hidden."""


def add_caseload_routes(api: Api, analyser: Analyser) -> None:
    @api.route("/v1/case")
    def case(body: CaseUpload | CaseRequest, query: NoteOptions) -> CaseResult | Response:
        """Compare one client's sessions: topics, tone, every flag, and last time's steps."""
        if isinstance(body, CaseUpload):
            result = analyser.case(
                body.files, body.client, body.models, options=body.options, date_order=body.date_order
            )
        else:
            check_limit("sessions", len(body.sessions), analyser.settings.max_batch_items, "items")
            check_limit("sessions", _count_rows(body.sessions), MOST_LABELS, "labels")
            analyser.admit(SECONDS_TO_TAKE_IN)
            result = compare(body.sessions)
        result.failed += body.failed
        return result if query.format == "json" else file_reply(save(result, query.format, body.edits))

    @api.route("/v1/inbox")
    def inbox(body: InboxUpload, query: InboxOptions) -> InboxResult | Response:
        """Put a table of many people's messages in reading order, and count the people by topic and month."""
        result = edit_inbox(
            analyser.inbox(Document(*body.file, analyser.settings), body.models, **body.how()), body.edits
        )
        return result if query.format == "json" else file_reply(save(result, query.format))


def _count_rows(sessions: list[Session]) -> int:
    by_model = [item for s in sessions for item in (("", s.summary.topics), *s.summary.categories.items())]
    return len({(model, label) for model, themes in by_model for label in ("", *(theme.label for theme in themes))})
