"""`hypersinh classify`: the analyser's answers for a text, tables, text files and images."""

from pathlib import Path
from typing import Annotated

import typer

from hypersinh.errors import InputError


def classify(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, help="Images, folders of images, tables or .txt files."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="One text to read.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="A model to use. Repeat it for several.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply, one a line.")] = False,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the results to this CSV file.")] = None,
    text_column: Annotated[str, typer.Option(help="The column of a table to read.")] = "text",
    detect: Annotated[bool, typer.Option(help="Find faces, or take each image as one cropped face.")] = True,
) -> None:
    """Classify a text, tables of texts, or images."""
    from hypersinh.analyser import Analyser
    from hypersinh.bulk import Reading, read_paths, write_csv
    from hypersinh.cli.display import show_reading
    from hypersinh.results import Failure

    if (text is None) == (not paths):
        raise InputError("Give either --text or some files.")
    if out and out.exists() and any(out.samefile(path) for path in paths or []):
        raise InputError("--out names an input file. Choose another name.")

    analyser = Analyser()
    if text is not None:
        readings = iter([Reading("", {"text": text}, analyser.text(text, model))])
    else:
        readings = read_paths(analyser, paths or [], model, text_column=text_column, detect=detect)

    total = failed = 0
    for reading in write_csv(readings, out) if out else readings:
        total += 1
        failed += isinstance(reading.result, Failure)
        if as_json:
            typer.echo(reading.result.model_dump_json())
        elif not out:
            show_reading(reading)
    if failed or not total:
        raise InputError(
            f"{failed:,} of {total:,} inputs could not be read." if total else "There was nothing to read."
        )
