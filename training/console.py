"""What a run shows as it goes."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Item = TypeVar("Item")


_silent = ContextVar("silent", default=False)


def say(message: str, *, stderr: bool = False) -> None:
    if not _silent.get():
        Console(stderr=stderr).print(one_line(message), markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    """How data was read. It goes to standard error, since standard output may be JSON."""
    say(message, stderr=True)


@contextmanager
def silence() -> Iterator[None]:
    """No lines and no new progress bars, for work that is one step of something larger."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


def show_markdown(markdown: str) -> None:
    from rich.markdown import Markdown  # slow to import, and JSON output needs none

    Console().print(Markdown(markdown))


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=_silent.get() or not console.is_terminal)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=description)


def chunks(items: Sequence[Item], size: int, description: str) -> Iterator[Sequence[Item]]:
    """Slices of `items`, with a progress bar."""
    return (items[start : start + size] for start in track(range(0, len(items), size), description))


def one_line(text: str) -> str:
    """Without the line breaks and control codes that would break a table or command a terminal."""
    return " ".join("".join(" " if unicodedata.category(mark) == "Cc" else mark for mark in text).split())


def escaped(text: str) -> str:
    """Text that Markdown shows as it is."""
    return "".join(f"\\{mark}" if mark in "\\|<>[]*_~`&" else mark for mark in one_line(text))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three decimals. Other cells are escaped, since labels are the user's own text."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3f}"
        if isinstance(value, int):
            return f"{value:,}"
        return escaped(str(value))

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)
