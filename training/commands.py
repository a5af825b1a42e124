"""`hypersinh train`, `tune`, `evaluate` and `models import`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hypersinh.cli.options import with_options
from hypersinh.errors import needs_extra

from .options import Budget, EvaluationOptions, ImageOptions, TextOptions
from .paper.command import reproduce
from .startup import loading_libraries

train = typer.Typer(
    help="Train a model on your own data.", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
tune = typer.Typer(help="Search for the best settings, and publish the best model.", no_args_is_help=True)
data_sets = typer.Typer(help="The public data behind the shipped models.", no_args_is_help=True)

Name = Annotated[str, typer.Option(help="The name to serve it under.")]
Texts = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, TSV, xlsx or JSON Lines.")]
Images = Annotated[Path, typer.Argument(exists=True, help="A folder per class, a table of files, or .npz.")]


@train.command("text")
@with_options(TextOptions)
def train_text_command(data: Texts, name: Name, **options: Any) -> None:
    """Train a fully connected network on a table of texts and labels."""
    from . import train_text

    train_text(data, name, **options)


@train.command("image")
@with_options(ImageOptions)
def train_image_command(data: Images, name: Name, **options: Any) -> None:
    """Train a convolutional network on labelled images."""
    from . import train_image

    train_image(data, name, **options)


@tune.command("text")
@with_options(TextOptions, without=["from_"])
@with_options(Budget)
def tune_text_command(data: Texts, name: Name, **options: Any) -> None:
    """Tune a text model. A choice that you give is not searched."""
    from . import tune_text

    tune_text(data, name, **options)


@tune.command("image")
@with_options(ImageOptions, without=["from_"])
@with_options(Budget)
def tune_image_command(data: Images, name: Name, **options: Any) -> None:
    """Tune an image model. A choice that you give is not searched."""
    from . import tune_image

    tune_image(data, name, **options)


@train.command()
def builtin(
    name: Annotated[str, typer.Argument(help="A shipped model's name.")],
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder of public data sets.")],
    backend: Annotated[
        Literal["tensorflow", "jax"], typer.Option(envvar="KERAS_BACKEND", help="The Keras backend that trains it.")
    ] = "tensorflow",
    bfloat16: Annotated[bool, typer.Option("--bfloat16", help="Train a face network in mixed precision.")] = False,
) -> None:
    """Rebuild a shipped model, as a new version in your models folder."""
    os.environ["KERAS_BACKEND"] = backend
    if backend == "jax":
        # On a GPU, JAX would round float32 products, and the model would then fail to agree with its ONNX copy.
        os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")
        with needs_extra("jax"):
            import jax  # noqa: F401
    with loading_libraries():
        import keras  # noqa: F401

        from .recipes import rebuild

    rebuild(name, data, bfloat16=bfloat16)


@data_sets.command()
def prepare(
    downloads: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The publishers' own files.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to give `train builtin` as --data.")],
) -> None:
    """Convert the public data sets for the recipes, and check them."""
    with needs_extra("train"):
        from .recipes.preparation.run import prepare

    prepare(downloads, out)


@with_options(EvaluationOptions)
def evaluate(
    name: Annotated[str, typer.Argument(help="The model's name.")],
    data: Annotated[Path, typer.Argument(exists=True, help="Labelled data, in any form that training takes.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    **options: Any,
) -> None:
    """Score a model on labelled data."""
    with needs_extra("train"):
        from .console import show_markdown
        from .scoring.evaluation import evaluate_model

    scores = evaluate_model(name, data, **options)
    if as_json:
        typer.echo(scores.to_json())
    else:
        show_markdown(scores.report())


def import_model(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A .keras image classifier.")],
    name: Name,
    labels: Annotated[
        str | None, typer.Option(help="Its labels in order, with commas between.", show_default="0,1,2...")
    ] = None,
    pixels: Annotated[
        Literal["0-1", "0-255", "-1-1", "caffe", "torch"] | None,
        typer.Option(help="The range that it expects.", show_default="told from its layers, else 0-1"),
    ] = None,
    task: Annotated[
        Literal["binary", "multiclass", "multilabel", "regression"] | None,
        typer.Option(help="By default, inferred from its output."),
    ] = None,
    faces: Annotated[bool, typer.Option("--faces", help="Feed it the faces in a photo, not the whole.")] = False,
    image_size: Annotated[
        int | None, typer.Option(min=1, help="The side of its images, if it takes any size.", show_default="224")
    ] = None,
) -> None:
    """Serve your own Keras image model."""
    with loading_libraries():
        from .publishing.importing import import_keras

    names = [label.strip() for label in labels.split(",")] if labels else None
    import_keras(file, name, labels=names, pixels=pixels, task=task, faces=faces, image_size=image_size)


def add_commands(cli: typer.Typer, models: typer.Typer) -> None:
    cli.add_typer(train, name="train")
    cli.add_typer(tune, name="tune")
    cli.add_typer(data_sets, name="data")
    cli.command()(evaluate)
    cli.command()(reproduce)
    models.command("import")(import_model)
