"""Prints docs/reference.md from the commands and the settings themselves. Run it with `make docs`."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args, get_origin

import typer

from hypersinh.cli import create_cli
from hypersinh.settings import Settings

INTRODUCTION = """\
<!-- Written by `make docs`. Change the commands or the settings, not this file. -->
# Commands and settings

`hypersinh COMMAND --help` prints the same text. [Settings](#settings) are at the end.
"""
SETTINGS = """\
## Settings

Each is an environment variable and, in lower case without the prefix, an argument of `Analyser` and `Settings`:
`HYPERSINH_ONLY=topic,sentiment` is `Analyser(only=["topic", "sentiment"])`. An option or argument beats the variable.
"""
DEFAULT_FOLDERS = {
    "models_dir": "`~/.local/share/hypersinh/models` on Linux",
    "cache_dir": "`~/.cache/hypersinh` on Linux",
}


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cleaned = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (headings, ["---"] * len(headings), *cleaned))


def shown(default: object) -> str:
    if isinstance(default, tuple):
        default = ",".join(default)
    return "" if default is None or default is False or default == "" else f"`{default}`"


def with_choices(meaning: str | None, choices: Sequence[str] | None) -> str:
    return (meaning or "") + (f" One of {', '.join(map(shown, choices))}." if choices else "")


def parameter_row(parameter: Any) -> list[str]:
    is_option = parameter.param_type_name == "option"
    names = [*parameter.opts, *parameter.secondary_opts] if is_option else [parameter.name.upper()]
    if parameter.required:
        default = "required"
    elif isinstance(parameter.show_default, str):
        default = parameter.show_default
    else:
        default = "" if parameter.default is None else str(parameter.default)
    if default in ("True", "False"):
        default = "on" if default == "True" else "off"
    return [", ".join(map(shown, names)), default, with_choices(parameter.help, parameter.type_descriptor.choices)]


def command_sections(command: Any, path: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            yield from command_sections(inner, f"{path} {name}")
        return
    yield f"## {path}\n\n{command.help}\n"
    if rows := [parameter_row(parameter) for parameter in command.params if not parameter.hidden]:
        yield table(["Argument or option", "Default", "Meaning"], rows)


def setting_rows() -> Iterator[list[str]]:
    for name, field in Settings.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        default = DEFAULT_FOLDERS.get(name) or shown(field.default)
        yield [f"`HYPERSINH_{name.upper()}`", default, with_choices(field.description, choices)]


if __name__ == "__main__":
    commands = command_sections(typer.main.get_command(create_cli()), "hypersinh")
    settings = table(["Variable", "Default", "Meaning"], list(setting_rows()))
    print("\n".join([INTRODUCTION, *commands, SETTINGS, settings]), end="")
