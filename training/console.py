"""What a run shows as it goes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.markdown import Markdown
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Item = TypeVar("Item")


def say(message: str) -> None:
    Console().print(message, markup=False, highlight=False, soft_wrap=True)


def show_markdown(markdown: str) -> None:
    Console().print(Markdown(markdown))


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=description)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three decimals. Other cells are escaped, since labels are the user's own text."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3f}"
        if isinstance(value, int):
            return f"{value:,}"
        return "".join(f"\\{mark}" if mark in "\\|<>[]*`&" else mark for mark in str(value))

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)
