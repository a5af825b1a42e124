"""Runs `hypersinh classify` on a long table, and watches its memory."""

import csv
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import psutil
import typer

from benchmarks import inputs


def main(
    rows: Annotated[int, typer.Option(help="The length of the table.")] = 20_000,
    options: Annotated[list[str] | None, typer.Argument(help="For classify, after `--`.")] = None,
) -> None:
    """Print the rows a second, and the most memory that all its processes held in each quarter of the run."""
    chance, megabytes = random.Random(0), []
    with TemporaryDirectory() as folder:
        with Path(folder, "in.csv").open("w", encoding="utf-8", newline="") as stream:
            # Each text is made different, since a batch reads a repeated sentence only once.
            lines = ([row, f"On day {row}, {inputs.sentence(chance)}"] for row in range(rows))
            csv.writer(stream).writerow(["id", "text"])
            csv.writer(stream).writerows(lines)
        command = [sys.executable, "-m", "hypersinh", "classify", "in.csv", "--out", "out.csv", *(options or [])]
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder) as process:
            parent = psutil.Process(process.pid)
            while process.poll() is None:
                with suppress(psutil.Error):
                    megabytes.append(sum(p.memory_full_info().pss for p in (parent, *parent.children())) / 1e6)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.5)
        seconds = time.perf_counter() - started
    if process.returncode:
        raise typer.Exit(process.returncode)
    step = -(-len(megabytes) // 4)
    peaks = ", ".join(f"{max(megabytes[first : first + step]):.0f}" for first in range(0, len(megabytes), step))
    typer.echo(f"{rows:,} rows in {seconds:.1f} s: {rows / seconds:,.0f} a second. PSS in MB: {peaks}.")


if __name__ == "__main__":
    typer.run(main)
