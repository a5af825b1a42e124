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
    model: Annotated[list[str] | None, typer.Option(help="A model to use. Repeat it for several.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply.")] = False,
) -> None:
    """Analyse a transcript or a journal, and write the report as one HTML file."""
    from hypersinh.analyser import Analyser
    from hypersinh.readers.documents import Document
    from hypersinh.readers.kinds import guess_kind
    from hypersinh.report import render
    from hypersinh.report.wording import overview

    if not (out or as_json):
        raise InputError("Say where the report goes, as in --out report.html, or use --json.")
    if out and out.exists() and out.samefile(file):
        raise InputError("--out names the input file. Choose another name.")
    if out:
        check_output("--out", out, _is_report, force=force)

    analyser = Analyser()
    document = Document.open(file, analyser.settings)
    result = (
        analyser.transcript(document, client, models=model)
        if (kind or ("transcript" if client else guess_kind(document))) == "transcript"
        else analyser.journal(document, model, date_order=date_order)
    )
    if as_json:
        typer.echo(result.model_dump_json())
    if out:
        write_whole(out, render(result).encode())
        typer.echo("\n".join([f"Wrote {out}: {', '.join(overview(result))}.", *result.summary.notes]), err=as_json)


def _is_report(path: Path) -> bool:
    data = path.read_bytes()
    return data.startswith(b"<!doctype html>") and b">Made by hypersinh" in data
