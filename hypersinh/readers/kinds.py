"""Tells a transcript from a journal."""

from typing import Literal

from hypersinh.errors import InputError
from hypersinh.readers.documents import TABLES, Document
from hypersinh.readers.journals import DATE_COLUMNS, count_headings
from hypersinh.readers.speech import read_labels
from hypersinh.readers.transcripts import SPEAKER_COLUMNS, is_captions
from hypersinh.timeline.inputs import name_key
from hypersinh.timeline.speakers import COUNSELLOR_ROLE

Kind = Literal["transcript", "journal"]


def guess_kind(document: Document) -> Kind:
    return (
        "transcript" if (_table_has_speakers if document.suffix in TABLES else _has_speakers)(document) else "journal"
    )


def _table_has_speakers(document: Document) -> bool:
    table, _ = document.table(SPEAKER_COLUMNS + DATE_COLUMNS)
    speaker = table.position(*SPEAKER_COLUMNS)
    if speaker is None or table.position(*DATE_COLUMNS) is None:
        return speaker is not None
    return len({name_key(row.cells[speaker]) for row in table.rows}) > 1


def _has_speakers(document: Document) -> bool:
    if is_captions(document):
        return True
    # A transcript may be headed by its date, and a journal's entries may have lines such as "Sleep: 5 hours".
    speakers = [line.speaker for line in read_labels(document.text.split("\n")) if line.speaker]
    headings = count_headings(document)
    if not speakers and not headings:
        raise InputError(
            "The file has neither speakers, as in 'Client: ...', nor dated headings, as in '14 March 2026'.", "file"
        )
    return len(speakers) > headings and (headings <= 1 or any(map(COUNSELLOR_ROLE.search, speakers)))
