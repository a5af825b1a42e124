"""The `hypersinh` command. Each command imports its libraries only when it runs, so help is quick."""

import sys
from typing import Annotated

import typer
from pydantic import ValidationError

from hypersinh.errors import HypersinhError


def create_cli() -> typer.Typer:
    from hypersinh.cli import classify, models, report
    from hypersinh.service import commands as service
    from hypersinh.training import commands as training

    cli = typer.Typer(
        help="Self-hosted text and image classification that supports counsellors.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    cli.callback()(_common_options)
    cli.command()(service.serve)
    cli.command()(classify.classify)
    cli.command()(report.report)
    cli.add_typer(models.models, name="models")
    training.add_commands(cli, models.models)
    return cli


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"hypersinh {version('hypersinh')}")
        raise typer.Exit


def _common_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main(cli: typer.Typer | None = None) -> None:
    """Run a command, and show any fault that the user can put right as one line."""
    try:
        (cli or create_cli())()
    except HypersinhError as error:
        sys.exit(f"Error: {error}")
    except ValidationError as error:
        sys.exit("\n".join(f"Error: {'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()))
    except OSError as error:
        sys.exit(f"Error: {error}")
