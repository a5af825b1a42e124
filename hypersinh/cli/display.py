"""Shows results in a terminal."""

import typer

from hypersinh.bulk import Reading
from hypersinh.results import Failure, ImageResult, Prediction


def show_reading(reading: Reading) -> None:
    result, indent = reading.result, "  " if reading.origin else ""
    if reading.origin:
        typer.secho(reading.origin, bold=True)
    if isinstance(result, Failure):
        typer.echo(f"{indent}error: {result.error.detail}")
        return
    for name, prediction in result.predictions.items():
        typer.echo(f"{indent}{name}: {_describe(prediction)}")
    if isinstance(result, ImageResult) and not result.predictions:
        for face in result.faces:
            for name, prediction in face.predictions.items():
                typer.echo(f"{indent}{name} at {list(face.box)}: {_describe(prediction)}")
        if not result.faces:
            typer.echo(f"{indent}no face found")


def _describe(prediction: Prediction) -> str:
    if prediction.scores is None:
        return prediction.answer()
    labels = [prediction.label] if prediction.label else prediction.labels or []
    scores = prediction.scores
    described = ", ".join(f"{label} {scores[label]:.2f}" if label in scores else label for label in labels)
    return (described or "no label") + (" (uncertain)" if prediction.uncertain else "")
