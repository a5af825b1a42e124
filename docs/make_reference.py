"""Prints docs/reference.md from the commands and the settings themselves. Run it with `make docs`."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args, get_origin

import typer

from hypersinh.cli import create_cli
from hypersinh.settings import Settings

INTRODUCTION = """\
<!-- Written by `make docs`. Change the commands or the settings, not this file. -->
# Commands and settings

Defaults are in brackets. `hypersinh COMMAND --help` prints the same, and `hypersinh --version` the version.
"""
SETTINGS = """\
## Settings

Each is an environment variable and an argument of `Analyser`: `HYPERSINH_ONLY=topic,sentiment` is
`Analyser(only=["topic", "sentiment"])`. An option or argument beats the variable.
"""
LINUX_FOLDERS = {"models_dir": "~/.local/share/hypersinh/models", "cache_dir": "~/.cache/hypersinh"}


def code(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def item(names: Sequence[str], default: object, meaning: str | None, choices: Sequence[str] | None) -> str:
    default = ",".join(default) if isinstance(default, tuple) else "on" if default is True else default
    shown = "" if default is None or default is False or default == "" else f" [{default}]"
    return f"- {code(names)}{shown}: {' '.join((meaning or '').split())}{f' {code(choices)}.' if choices else ''}"


def option_item(option: Any) -> str:
    names = [*option.opts, *option.secondary_opts] if option.param_type_name == "option" else [option.name.upper()]
    default = option.show_default if isinstance(option.show_default, str) else option.default
    return item(names, "required" if option.required else default, option.help, option.type_descriptor.choices)


def leaves(command: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    for name, inner in command.commands.items():
        yield from leaves(inner, f"{path}{name} ") if hasattr(inner, "commands") else [(path + name, inner)]


def command_sections() -> Iterator[str]:
    """The options that `train` and `tune` share stand once, under the commands that have them."""
    commands = dict(leaves(typer.main.get_command(create_cli())))
    takers: dict[tuple[bool | str, str], list[str]] = {}
    for path, command in commands.items():
        for option in command.params:
            if option.help and not option.hidden:
                family = path.startswith(("train text", "train image", "tune ")) or path
                takers.setdefault((family, option_item(option)), []).append(path)
    groups: dict[tuple[str, ...], list[str]] = {(path,): [] for path in commands}
    for (_, line), paths in takers.items():
        groups.setdefault(tuple(paths), []).append(line)
    for paths, lines in groups.items():
        if len(paths) > 1:
            yield f"## Shared by {', '.join(paths)}\n"
        else:
            arguments = (each.name.upper() for each in commands[paths[0]].params if each.param_type_name == "argument")
            yield f"## {' '.join([*paths, *arguments])}\n\n{commands[paths[0]].help}\n"
        if lines:
            yield "\n".join(lines) + "\n"


def setting_items() -> Iterator[str]:
    for name, field in Settings.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        yield item([f"HYPERSINH_{name.upper()}"], LINUX_FOLDERS.get(name, field.default), field.description, choices)


if __name__ == "__main__":
    print("\n".join([INTRODUCTION, *command_sections(), SETTINGS, *setting_items()]))
