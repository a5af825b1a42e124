"""Turns a pydantic model's fields into a command's options, so that each option is declared once."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

Command = Callable[..., None]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that is not an earlier output.")]


def with_options(model: type[BaseModel], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command, in its `**options`, just those fields that the user set."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = []
        for name, field in model.model_fields.items():
            if name not in without:
                default = False if field.default is None or field.default is False else str(field.default)
                option = typer.Option(_flags(name, field), help=field.description, show_default=default)
                kind: Any = field.annotation
                annotation = Annotated[kind | None, option]
                added.append(
                    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
                )

        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            command(**{k: v for k, v in arguments.items() if v is not None or k not in model.model_fields})

        wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return wrapper

    return decorate


def flag(name: str) -> str:
    """A field's name on the command line: `batch_size` is `--batch-size`, and `from_` is `--from`."""
    return "--" + name.rstrip("_").replace("_", "-")


def _flags(name: str, field: FieldInfo) -> str:
    """A switch that is not off by default can also be turned off."""
    reversible = field.annotation in (bool, bool | None) and field.default is not False
    return f"{flag(name)}/{flag('no_' + name)}" if reversible else flag(name)
