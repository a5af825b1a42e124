"""Times one client's twelve hour-long sessions, made of AnnoMI's transcripts end to end, through each interface.

python -m benchmarks.case DATA/checks/annomi.csv.gz
"""

import argparse
import datetime
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.transcripts import WORDS_AN_HOUR, read_transcripts, seconds, talk
from hypersinh import Analyser
from hypersinh.report import render
from hypersinh.report.wording import clock
from tests.support.processes import Server

SESSIONS = 12
FILES_AT_ONCE = 3  # as in the page's requests.js


def write_sessions(annomi: Path, folder: Path) -> list[Path]:
    hours: list[list[str]] = [[] for _ in range(SESSIONS)]
    for turn in talk(read_transcripts(annomi), SESSIONS * WORDS_AN_HOUR):
        hour, second = divmod(turn["start"], 3600)
        hours[int(hour)].append(f"[{clock(second)}] {turn['speaker']}: {turn['text']}\n")
    files = [folder / f"{datetime.date(2026, 1, 6) + datetime.timedelta(weeks=week)}.txt" for week in range(SESSIONS)]
    for file, lines in zip(files, hours, strict=True):
        file.write_text("".join(lines), "utf-8")
    return files


def time_interfaces(files: list[Path], runs: int, folder: Path) -> None:
    analyser, server = Analyser(), Server(folder / "log", workers="")
    render(analyser.case(files[:1]))

    def post(path: str, **sent: object):
        reply = server.post(path, **sent)
        reply.raise_for_status()
        return reply

    def upload(some: list[Path], format: str):
        return post(f"/v1/case?format={format}", files=[("files", (file.name, file.read_bytes())) for file in some])

    def as_the_page_does() -> None:
        with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
            sessions = list(pool.map(lambda file: upload([file], "json").json()["sessions"][0], files))
        post("/v1/case?format=html", json={"sessions": sessions})

    command = [sys.executable, "-m", "hypersinh", "report", *files, "--out", folder / "case.html"]
    interfaces = {
        "Python": lambda: analyser.case(files),
        "HTTP, as the page sends them": as_the_page_does,
        "HTTP, with every session's report inside": lambda: upload(files, "html"),
        "Command, the same, from a cold start": lambda: subprocess.run(command, check=True, capture_output=True),
    }
    try:
        print(f"| {SESSIONS} sessions of {WORDS_AN_HOUR:,} words | Seconds, median of {runs} |\n|---|---|")
        for name, run in interfaces.items():
            print(f"| {name} | {seconds(run, runs, time.perf_counter):.1f} |", flush=True)
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("annomi", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_interfaces(write_sessions(arguments.annomi, Path(folder)), arguments.runs, Path(folder))


if __name__ == "__main__":
    main()
