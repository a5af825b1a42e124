"""`hypersinh classify`: the analyser's answers for a text, tables, text files and images."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from hypersinh.cli.options import Force
from hypersinh.errors import InputError

UNWRITTEN_SUFFIXES = (".docx", ".gz", ".json", ".ods", ".pdf", ".tsv", ".xls", ".xlsx")


def classify(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, help="Images, folders of images, tables or .txt files."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="One text to read.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="A model to use. Repeat it for several.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply, one a line.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write to this .csv or .jsonl file. If interrupted, run again to resume."),
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Give the CSV file a column for every label.")] = False,
    annotate: Annotated[
        Path | None, typer.Option(help="Draw the readings on the image, and save it to this file or folder.")
    ] = None,
    force: Force = False,
    text_column: Annotated[
        str, typer.Option(help="The column of a table to read. With no column named text, it is found.")
    ] = "text",
    detect: Annotated[bool, typer.Option(help="Find faces, or take each image as one cropped face.")] = True,
    workers: Annotated[int | None, typer.Option(min=1, help="Worker processes.", show_default="one a core")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on the Ray cluster at HOST:PORT.")] = None,
) -> None:
    """Classify a text, tables of texts, or images."""
    from hypersinh.bulk.annotator import Annotator
    from hypersinh.bulk.inputs import Inputs
    from hypersinh.bulk.run import Run
    from hypersinh.cli.display import describe, progress_bar
    from hypersinh.results import Failure

    if (text is None) == (not paths):
        raise InputError("Give either --text or some files.")
    if out:
        _check_out(out, paths or [])
    inputs = Inputs(paths or [], text_column, text)
    annotator = Annotator(annotate, paths or [], inputs, force=force) if annotate else None
    run = Run(inputs, model or [], detect=detect, workers=workers, ray=ray)

    printing, replacing, last_error = as_json or not out, out and out.exists(), ""
    with (
        run.saving_to(out, all_scores=scores, force=force) if out else nullcontext(),
        progress_bar(run, printing) as update,
    ):
        if run.done:
            typer.echo(f"Resuming after {run.done:,} of {run.count:,}.", err=True)
        for item, outcome in run.outcomes():
            last_error = outcome.error.detail if isinstance(outcome, Failure) else last_error
            if as_json:
                typer.echo(outcome.model_dump_json())
            elif printing and not (last_error and run.count == 1):
                typer.echo(describe(item.origin, outcome))
            if annotator:
                annotator.save(item, outcome)
            update()

    summary = f"{run.failed:,} of {run.count:,} inputs could not be read."
    if run.failed == run.count:
        cause = last_error if run.count == 1 else f"{summary} The last: {last_error}"
        raise InputError(f"{cause} {out} is as it was." if replacing else cause)
    if run.failed:
        typer.echo(f"{summary} Each is marked with its error.", err=True)


def _check_out(out: Path, paths: Sequence[Path]) -> None:
    from hypersinh.vision.photo import SUFFIXES

    if out.suffix.lower() in {*UNWRITTEN_SUFFIXES, *SUFFIXES} or (out.exists() and not out.is_file()):
        raise InputError("--out writes a .csv or .jsonl file. To pipe the results, use --json.")
    if out.exists() and any(out.samefile(path) for path in paths):
        raise InputError("--out names an input file. Choose another name.")
