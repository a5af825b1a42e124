"""`hypersinh report`: a transcript or a journal as one HTML file."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hypersinh.cli.options import Force
from hypersinh.errors import InputError
from hypersinh.outputs import check_output, write_whole


def report(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A transcript or a journal.")],
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the report to this HTML file.")] = None,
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
        Literal["transcript", "journal"] | None,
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
    """Analyse a transcript or a journal, and write the report as one HTML file."""
    from hypersinh.analyser import Analyser
    from hypersinh.report import render
    from hypersinh.report.wording import how_read, overview

    if not (out or as_json):
        raise InputError("Say where the report goes, as in --out report.html, or use --json.")
    if out and out.exists() and out.samefile(file):
        raise InputError("--out names the input file. Choose another name.")
    if out:
        check_output("--out", out, _is_report, force=force)

    analyser = Analyser()
    result = analyser.report(
        file,
        client,
        models=model,
        kind=kind,
        layout=layout,
        date_order=date_order,
        speaker_column=speaker_column,
        text_columns=text_column or (),
        date_column=date_column,
        time_column=time_column,
        merge={old: new for old, _, new in (pair.partition("=") for pair in merge or ())},
    )
    if as_json:
        typer.echo(result.model_dump_json())
    if out:
        write_whole(out, render(result).encode())
        told = [f"Wrote {out}: {', '.join(overview(result))}.", how_read(result), *result.summary.notes]
        typer.echo("\n".join(told), err=as_json)


def _is_report(path: Path) -> bool:
    data = path.read_bytes()
    return data.startswith(b"<!doctype html>") and b">Made by hypersinh" in data
