"""`hypersinh report`: a transcript, a journal, one client's files or an inbox, as a report or a note."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hypersinh.cli.options import Force
from hypersinh.errors import InputError
from hypersinh.outputs import check_output, write_whole

if TYPE_CHECKING:
    from hypersinh.report.saving import Format


def report(
    files: Annotated[
        list[Path],
        typer.Argument(exists=True, dir_okay=False, help="A transcript, a journal or an inbox; or one client's files."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help="NAME.html for the report, NAME.docx for the one-page note, NAME.csv for an inbox's totals. "
            "A folder gets the note, or an inbox's report, under a name with the date."
        ),
    ] = None,
    note: Annotated[bool, typer.Option("--note", help="Write the one-page note as HTML.")] = False,
    edits: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A JSON file of your changes, as for the API.")
    ] = None,
    date: Annotated[
        list[str] | None,
        typer.Option(help="The session's date, as 2026-03-14. With several files, repeat it as FILE=2026-03-14."),
    ] = None,
    force: Force = False,
    client: Annotated[
        list[str] | None,
        typer.Option(help="The speaker who is the client. Repeat it for several.", show_default="a guess"),
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="How to read dates such as 03/04/2026, when no other date tells."),
    ] = None,
    kind: Annotated[
        Literal["transcript", "journal", "inbox"] | None,
        typer.Option(help="What the file is.", show_default="told from its contents"),
    ] = None,
    layout: Annotated[
        str | None, typer.Option(help="How the file is laid out: one of those that a report of it lists.")
    ] = None,
    merge: Annotated[
        list[str] | None, typer.Option(help="Give a speaker another's name, as OLD=NEW. Repeat it for several.")
    ] = None,
    speaker_column: Annotated[str | None, typer.Option(help="A table's column of speakers, or 'none'.")] = None,
    text_column: Annotated[
        list[str] | None, typer.Option(help="A table's column of words. Repeat it for several.")
    ] = None,
    date_column: Annotated[str | None, typer.Option(help="A table's column of dates, or 'none'.")] = None,
    time_column: Annotated[str | None, typer.Option(help="A table's column of times, or 'none'.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="A model to use. Repeat it for several.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply.")] = False,
) -> None:
    """Write the report or the one-page note on a file, or on several files of one client."""
    from hypersinh.analyser import Analyser
    from hypersinh.cli.display import counting_bar
    from hypersinh.readers.containers.text import decode
    from hypersinh.report.rendering import Reportable, edited
    from hypersinh.report.saving import save
    from hypersinh.report.wording import told
    from hypersinh.timeline.edits import take_edits

    if not (out or as_json):
        raise InputError("Say where the report goes, as in --out report.html or --out note.docx, or use --json.")
    if kind == "inbox" and len(files) > 1:
        raise InputError("An inbox is one file. Report on each in turn.")
    if out and not out.is_dir():
        _check(out, files, force=force)
    format = _format(out, is_inbox=kind == "inbox", note=note) if out else "html"
    changes, dates = take_edits(decode(edits.read_bytes())[0] if edits else None), _dates(date or [], files)
    how: dict[str, Any] = {
        "layout": layout,
        "date_order": date_order,
        "speaker_column": speaker_column,
        "text_columns": text_column or [],
        "date_column": date_column,
        "time_column": time_column,
        "merge": {old: new for old, _, new in (pair.partition("=") for pair in merge or ())},
    }

    analyser = Analyser()
    result: Reportable
    if len(files) > 1:
        options = [how | {"kind": kind, "date": dates.get(file)} for file in files]
        with counting_bar(len(files)) as advance:
            result = analyser.case(
                files, client, model, options=options, date_order=date_order, progress=lambda done, _: advance(done)
            )
    else:
        if kind == "inbox":
            result = analyser.inbox(files[0], model, **how)
        else:
            result = analyser.report(files[0], client, models=model, kind=kind, **how)
            # A note would put many people's words into one client's record.
            if format != "html" and not (kind or client) and getattr(result, "looks_like_inbox", False):
                raise InputError("This looks like many people's messages. Add --kind inbox, or --kind transcript.")
        changes.date = dates.get(files[0], changes.date)
        result, changes = edited(result, changes), take_edits(None)
    if as_json:
        typer.echo(result.model_dump_json())
    if out:
        saved = save(result, format, changes)
        if out.is_dir():
            _check(out := out / saved.name, files, force=force, is_chosen=False)
        write_whole(out, saved.data)
        facts, notes = told(result)
        typer.echo("\n".join([f"Wrote {out}: {', '.join(facts)}.", *notes]), err=as_json)


def _format(out: Path, *, is_inbox: bool, note: bool) -> "Format":
    suffix = out.suffix.lower()
    if is_inbox and (note or suffix == ".docx"):
        raise InputError("An inbox has no note. Write its report with --out inbox.html, or its totals as totals.csv.")
    if out.is_dir():
        return "html" if is_inbox else "note" if note else "docx"
    if suffix in (".pdf", ".doc", ".odt", ".xlsx") or (suffix == ".csv" and not is_inbox):
        raise InputError("--out takes NAME.html, NAME.docx for the note or, with --kind inbox, NAME.csv.")
    return "docx" if suffix == ".docx" else "csv" if suffix == ".csv" else "note" if note else "html"


def _dates(given: list[str], files: list[Path]) -> dict[Path, datetime.date]:
    dates = {}
    for name, _, written in (pair.rpartition("=") for pair in given):
        named = [file for file in files if not name or name == file.name or Path(name) == file]
        if len(named) != 1:
            raise InputError("--date must name one of the files, as in --date session.vtt=2026-03-14.")
        try:
            dates[named[0]] = datetime.date.fromisoformat(written)
        except ValueError:
            raise InputError("--date must be written like 2026-03-14.") from None
    return dates


def _check(out: Path, files: list[Path], *, force: bool, is_chosen: bool = True) -> None:
    """Two clients seen on one day get the same name for their notes, so a name of ours replaces nothing."""
    if out.exists() and any(map(out.samefile, files)):
        raise InputError("--out names the input file. Choose another name.")
    if not is_chosen and out.exists() and not force:
        raise InputError(f"{out} is there already, and may be another client's. Give --out a name, or add --force.")
    check_output("--out", out, _is_ours, force=force)


def _is_ours(path: Path) -> bool:
    from hypersinh.report.saving import TOTALS_KEY
    from hypersinh.report.word import is_untouched_note

    data = path.read_bytes()
    is_report = data.startswith(b"<!doctype html>") and b">Made by hypersinh" in data
    return is_report or is_untouched_note(data) or TOTALS_KEY.encode() in data
