"""Installs, starts and stops hypersinh and its peers. All listen on loopback, with telemetry off."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.load import exchanges, wire
from hypersinh.cores import usable_cores
from hypersinh.settings import Settings

ROOT = Path(__file__).parents[1]
KEY = "benchmark"
START_SECONDS = 300
NO_TELEMETRY = {"BENTOML_DO_NOT_TRACK": "true", "OTEL_SDK_DISABLED": "true", "HF_HUB_DISABLE_TELEMETRY": "1"}

_LITSERVE = ["litserve==0.2.19", "uvloop", "httptools"]
_SERVERS = [*_LITSERVE, "bentoml==1.4.40"]
_OWN = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
INSTALLS = {
    "transformers": [["torch==2.13.0", "transformers==5.23.0", *_SERVERS]],
    # fer also lists video libraries and a second face detector, which its defaults never load.
    "fer": [
        ["tensorflow==2.22.1", "opencv-python-headless<5", "pillow", "setuptools<81", *_SERVERS],
        ["--no-deps", "fer==25.10.3"],
    ],
    "same-model": [["--constraint", str(ROOT / "constraints.txt"), *_OWN], _LITSERVE],
}
"""By peer model, the arguments of each `pip install` that builds its environment."""


def call(path: str, body: dict[str, Any] | bytes | None = None) -> bytes:
    """A request to hypersinh, with its key."""
    headers = {"Authorization": f"Bearer {KEY}"}
    if isinstance(body, dict):
        return wire(path, json.dumps(body).encode(), headers)
    return wire(path, body, headers | {"Content-Type": "application/octet-stream"})


@dataclass(frozen=True)
class Server:
    name: str
    command: str
    """Arguments for Python, in which {port} is filled in."""
    variables: Mapping[str, object] = field(default_factory=dict)
    python: Path = Path(sys.executable)


HYPERSINH = Server("hypersinh", "-m hypersinh serve --port {port}", {"HYPERSINH_API_KEY": KEY})


def peers(model: str, connections: int, *, batching: bool) -> list[Server]:
    """The ways to serve a peer model. One client gets one worker with every core, and several get a worker a core."""
    workers = min(connections, usable_cores())
    variables = {"MODEL": model, "WORKERS": workers, "OMP_NUM_THREADS": usable_cores() // workers, "BATCH": 1}
    litserve, python = "-m benchmarks.peers.litserve_app", _environment(model)
    servers = [Server("LitServe", litserve, variables, python)]
    if batching and connections > workers:
        servers.append(Server("LitServe, batching", litserve, variables | {"BATCH": connections // workers}, python))
    if model != "same-model":
        bentoml = "-m bentoml serve benchmarks.peers.bentoml_app:Service --host 127.0.0.1 --port {port}"
        servers.append(Server("BentoML", bentoml, variables, python))
    return servers


@dataclass(frozen=True)
class Running:
    port: int
    process: psutil.Process

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def megabytes(self) -> float:
        """The proportional set size of all its processes, which counts a shared page once."""
        return float(sum(process.memory_full_info().pss for process in self.family())) / 1e6

    def peak_megabytes(self) -> float:
        """The most that any one of its processes has held."""
        reports = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in self.family())
        return max(map(int, re.findall(r"VmHWM:\s*(\d+)", reports))) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in self.family()))

    def settle(self) -> None:
        """Wait until it is nearly idle, which means that its last worker has loaded."""
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.1:
            before = now
            time.sleep(0.5)


@contextmanager
def running(server: Server, first_request: bytes = wire("/readyz")) -> Iterator[Running]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as home, (log := Path(home) / "log").open("w") as output:
        variables = {"PORT": port, "PYTHONPATH": ROOT, "BENTOML_HOME": home, **NO_TELEMETRY, **server.variables}
        deadline = time.monotonic() + START_SECONDS
        process = subprocess.Popen(
            [server.python, *server.command.format(port=port).split()],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            cwd=home,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        live = Running(port, psutil.Process(process.pid))
        try:
            while not _answers(port, first_request):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{server.name} did not start:\n{log.read_text()}")
                time.sleep(0.1)
            live.settle()
            yield live
        finally:
            children = live.family()[1:] if process.poll() is None else []
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            for each in (process, *children):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


def _environment(model: str) -> Path:
    """The interpreter of a peer model's own environment, which is built on first use."""
    folder = Settings().cache_dir / "peers" / model
    python, record, wanted = folder / "bin" / "python", folder / "installed", str(INSTALLS[model])
    if not (record.exists() and record.read_text() == wanted):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for arguments in INSTALLS[model]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True, stdout=sys.stderr)
        record.write_text(wanted)
    return python


def _answers(port: int, request: bytes) -> bool:
    try:
        return all(exchange.status == 200 for exchange in exchanges(port, iter([(0, request)]), 1))
    except ConnectionError:
        return False
