"""Runs every AnnoMI transcript, then times an hour's talk and ten hours' through each interface.

python -m benchmarks.transcripts DATA/checks/annomi.csv.gz [--reports FOLDER]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import requests

from hypersinh import Analyser
from hypersinh.readers.clocks import clock_seconds
from hypersinh.readers.tables import open_table
from hypersinh.report import render
from hypersinh.timeline.inputs import Turn
from tests.support.processes import Server

WORDS_AN_HOUR = 9_000
# Names that give nothing away, so that the client has to be guessed from the words.
NAMES = {"client": "Sam", "therapist": "Alex"}


def read_transcripts(path: Path) -> dict[str, list[Turn]]:
    columns = ["transcript_id", "interlocutor", "text", "timestamp"]
    transcripts = defaultdict(list)
    with open_table(path, columns) as table:
        positions = [table.index(column) for column in columns]
        for row in table.rows:
            name, role, text, start = (row.cells[position] for position in positions)
            transcripts[name].append(Turn(speaker=NAMES[role], text=text, start=clock_seconds(start)))
    return transcripts


def run_all(analyser: Analyser, transcripts: dict[str, list[Turn]], reports: Path | None) -> None:
    guessed = shifted = flagged = 0
    for name, turns in transcripts.items():
        result = analyser.transcript(turns)
        guessed += [speaker.name for speaker in result.speakers if speaker.is_client] == [NAMES["client"]]
        shifted += bool(result.shifts)
        flagged += bool(result.summary.flagged)
        page = render(result)
        if reports:
            reports.mkdir(parents=True, exist_ok=True)
            (reports / f"{name}.html").write_text(page, "utf-8")
    print(
        f"{len(transcripts)} transcripts went through. The client was guessed rightly in {guessed}; "
        f"{shifted} have a shift, and {flagged} a passage to read first."
    )


def talk(transcripts: dict[str, list[Turn]], words: int) -> list[dict[str, object]]:
    """Transcripts end to end, so that nothing repeats but what people really repeat."""
    turns: list[dict[str, object]] = []
    spoken = 0
    for turn in (turn for transcript in transcripts.values() for turn in transcript):
        if spoken < words:
            turns.append({"speaker": turn.speaker, "text": turn.text, "start": 3600 * spoken / WORDS_AN_HOUR})
            spoken += len(turn.text.split())
    return turns


def seconds(work: Callable[[], object], runs: int, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(runs):
        start = clock()
        work()
        times.append(clock() - start)
    return median(times)


def time_interfaces(analyser: Analyser, transcripts: dict[str, list[Turn]], runs: int, folder: Path) -> None:
    server = Server(folder / "log", workers="")  # as many as by default

    def upload(file: Path) -> requests.Response:
        reply: requests.Response = server.post(
            "/v1/transcript?format=html", files={"file": (file.name, file.read_bytes())}
        )
        reply.raise_for_status()
        return reply

    one_thread = Analyser(threads=1)
    one_thread.text("This loads the models.")
    command = [sys.executable, "-m", "hypersinh", "report", "--out", str(folder / "report.html")]
    interfaces: dict[str, Callable[[Path], object]] = {
        "Python, CPU time on one thread": one_thread.transcript,
        "Python": analyser.transcript,
        "HTTP, with the report": upload,
        "Command, from a cold start": lambda file: subprocess.run([*command, file], check=True, capture_output=True),
    }
    files = [folder / f"{hours}.json" for hours in (1, 10)]
    for file in files:
        file.write_text(json.dumps(talk(transcripts, int(file.stem) * WORDS_AN_HOUR)))
    try:
        print(f"| Seconds, median of {runs} | {WORDS_AN_HOUR:,} words | {10 * WORDS_AN_HOUR:,} words | Ratio |")
        print("|---|---|---|---|")
        for name, run in interfaces.items():
            clock = time.process_time if "CPU" in name else time.perf_counter
            short, long = (seconds(partial(run, file), runs, clock) for file in files)
            print(f"| {name} | {short:.2f} | {long:.1f} | {long / short:.1f} |", flush=True)
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("annomi", type=Path)
    parser.add_argument("--reports", type=Path, help="write each transcript's report to this folder")
    parser.add_argument("--runs", type=int, default=3, help="for each timing; 0 skips the timings")
    arguments = parser.parse_args()
    analyser, transcripts = Analyser(), read_transcripts(arguments.annomi)
    run_all(analyser, transcripts, arguments.reports)
    if arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            time_interfaces(analyser, transcripts, arguments.runs, Path(folder))


if __name__ == "__main__":
    main()
