"""A result as a file to keep, in any format, under a name with its date. The command and the service both use this."""

import csv
import datetime
import io
from typing import Literal, NamedTuple

from hypersinh.case.results import CaseResult
from hypersinh.errors import InputError
from hypersinh.inbox.results import InboxResult
from hypersinh.inbox.suppression import suppressed_rows
from hypersinh.report.rendering import Reportable, edited, note_of, render, render_note
from hypersinh.spreadsheet import as_text
from hypersinh.timeline.edits import GivenEdits
from hypersinh.timeline.results import TranscriptResult

Format = Literal["html", "note", "docx", "csv"]
HTML = "text/html; charset=utf-8"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
CSV = "text/csv; charset=utf-8"
TOTALS_HEADER = ("category", "label", "people")
HIDDEN = "hidden"
TOTALS_KEY = (
    "Counts are of people. Those under five are hidden, as are others that would give them away. "
    "A label that fewer than five people have is not listed. Made by hypersinh."
)


class Saved(NamedTuple):
    name: str
    media_type: str
    data: bytes


def save(result: Reportable, format: Format, edits: GivenEdits = None) -> Saved:
    """`html` is the full report, `note` and `docx` are the one-page note, and `csv` is an inbox's totals.

    save(result, "docx", {"lines": ["Review in two weeks."]}).name  # "session-note-2026-03-14.docx"
    """
    if not isinstance(result, CaseResult):
        result, edits = edited(result, edits), None
    if format == "html":
        return Saved(_name(result, "report", "html"), HTML, render(result, edits).encode())
    if isinstance(result, InboxResult) != (format == "csv"):
        raise InputError("Only an inbox has totals to save as CSV, and an inbox has no note.", "format")
    if isinstance(result, InboxResult):
        return Saved(_name(result, "totals", "csv"), CSV, _totals_table(result))
    if format == "note":
        return Saved(_name(result, "note", "html"), HTML, render_note(result, edits).encode())
    from hypersinh.report.word import write_word  # python-docx is slow to load

    return Saved(_name(result, "note", "docx"), WORD, write_word(note_of(result, edits)))


def _name(result: Reportable, part: str, suffix: str) -> str:
    """It never holds a client's name. With no date to go by, it says when it was saved."""
    if isinstance(result, CaseResult):
        kind, dates = "case", [session.date for session in result.sessions]
    elif isinstance(result, InboxResult):
        kind, dates = "inbox", [message.date for message in result.messages]
    else:
        kind, dates = "session" if isinstance(result, TranscriptResult) else "journal", [result.date]
    date = max(filter(None, dates), default=None)
    return f"{kind}-{part}-{date or f'saved-{datetime.date.today()}'}.{suffix}"


def _totals_table(result: InboxResult) -> bytes:
    exhaustive = [name for name, prediction in result.messages[0].predictions.items() if prediction.labels is None]
    writer = csv.writer(table := io.StringIO())
    writer.writerow([*TOTALS_HEADER, *(month.month or "no date" for month in result.totals.months)])
    for row in suppressed_rows(result.totals, exhaustive):
        writer.writerow([as_text(row.model), as_text(row.label), *(count or HIDDEN for count in row.people)])
    writer.writerow([TOTALS_KEY, *[""] * (2 + len(result.totals.months))])
    return table.getvalue().encode("utf-8-sig")  # the mark tells Excel that this is UTF-8
