"""`hypersinh reproduce`."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from hypersinh.errors import InputError, needs_extra

from .experiments import ACTIVATIONS, EXPERIMENTS, PAPER_ACTIVATIONS, PRODUCT


def reproduce(
    data: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder of the data sets.", show_default="keras.datasets"),
    ] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option(help=f"Any of {', '.join(EXPERIMENTS)}, with commas between.", show_default="all"),
    ] = None,
    activations: Annotated[
        list[str] | None, typer.Option(help=f"Any of {', '.join(ACTIVATIONS)}.", show_default="the paper's four")
    ] = None,
    seeds: Annotated[
        list[str] | None, typer.Option(help="Each cell is trained once a seed, as in 0,1,2.", show_default="0")
    ] = None,
    product: Annotated[
        bool | None,
        typer.Option(
            help="Add what `hypersinh train` scores on each set.", show_default="on, without --quick or --activations"
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A taste in minutes: few rows and few epochs.")] = False,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="Where finished cells, the tables and the plot are kept.")
    ] = Path("reproduction"),
) -> None:
    """Train the hyper-sinh paper's networks, and print its tables beside the published figures."""
    names = _choose("--sets", sets, EXPERIMENTS) or list(EXPERIMENTS)
    columns = _choose("--activations", activations, ACTIVATIONS) or list(PAPER_ACTIVATIONS)
    if product or (product is None and not quick and not activations):
        columns.append(PRODUCT)
    numbers = _split(seeds) or ["0"]
    if not all(re.fullmatch(r"[0-9]{1,9}", number) for number in numbers):
        raise InputError(f"--seeds takes whole numbers of up to nine digits, as in 0,1,2; it got {','.join(numbers)}.")
    with needs_extra("train"):
        from .grid import run_grid

    run_grid(names, columns, list(dict.fromkeys(map(int, numbers))), data, out, quick)


def _split(values: Sequence[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",") if part.strip()]


def _choose(option: str, values: Sequence[str] | None, known: Collection[str]) -> list[str]:
    """The known names that were asked for, however they were spelt: CIFAR-10, fashion_mnist, Leaky ReLU."""

    def key(name: str) -> str:
        return re.sub(r"[-_ ]", "", name.lower())

    names = {key(name): name for name in known}
    for value in _split(values):
        if key(value) not in names:
            raise InputError(f"{option} takes {', '.join(known)}; it got {value!r}.")
    return list(dict.fromkeys(names[key(value)] for value in _split(values)))
