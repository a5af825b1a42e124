"""`hypersinh serve`."""

from typing import Annotated, Literal

import typer


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.", show_default="8000")] = None,
    workers: Annotated[int | None, typer.Option(help="Worker processes.", show_default="one a core")] = None,
    only: Annotated[str | None, typer.Option(help="Offer just these models, as in `topic,sentiment`.")] = None,
    engine: Annotated[
        Literal["onnx", "keras"] | None,
        typer.Option(help="Run each model's ONNX copy, or its Keras file.", show_default="onnx"),
    ] = None,
) -> None:
    """Serve the models over HTTP."""
    from hypersinh.settings import Settings

    from .server import run

    given = {"host": host, "port": port, "workers": workers, "only": only, "engine": engine}
    run(Settings(**{name: value for name, value in given.items() if value is not None}))  # type: ignore[arg-type]
