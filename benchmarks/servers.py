"""Installs, starts and stops hypersinh and its peers. All listen on loopback, with telemetry off."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks import inputs
from benchmarks.load import exchanges, wire
from hypersinh.cores import usable_cores
from hypersinh.settings import Settings

ROOT = Path(__file__).parents[1]
KEY = "benchmark"
START_SECONDS = 180
# Every environment gets this one's versions of whatever does the work.
SHARED_PACKAGES = ("numpy", "onnxruntime", "pillow", "pydantic", "tokenizers")
NO_TELEMETRY = {"BENTOML_DO_NOT_TRACK": "true", "OTEL_SDK_DISABLED": "true", "ORT_DISABLE_TELEMETRY": "1"}

Request = dict[str, Any]


def call(path: str, body: Request | bytes | None = None) -> bytes:
    """A request to hypersinh, with its key."""
    headers = {"Authorization": f"Bearer {KEY}"}
    if isinstance(body, dict):
        return wire(path, json.dumps(body).encode(), headers)
    return wire(path, body, headers | {"Content-Type": "application/octet-stream"})


@dataclass(frozen=True)
class Server:
    name: str
    command: str
    """Arguments for Python, in which {port} and {cores} are filled in."""
    packages: tuple[str, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    """Environment variables."""
    only: tuple[str, ...] = ()
    """The workloads to try, if not all."""

    def encode(self, request: Request) -> bytes:
        return wire("/predict", json.dumps(request).encode())

    def decode(self, body: bytes) -> Any:
        return json.loads(body)

    def python(self) -> Path:
        """The interpreter of this server's own environment, which is built on first use."""
        if not self.packages:
            return Path(sys.executable)
        return _environment(self.packages)


class Hypersinh(Server):
    def encode(self, request: Request) -> bytes:
        fields, path = dict(request), "/v1/text/batch" if "texts" in request else "/v1/text"
        if "image" in fields:
            path = f"/v1/image?model={fields.pop('model')}"
        return call(path, fields)


class MLServer(Server):
    def encode(self, request: Request) -> bytes:
        tensor = {"name": "request", "shape": [1], "datatype": "BYTES", "data": [json.dumps(request)]}
        return wire("/v2/models/work/infer", json.dumps({"inputs": [tensor]}).encode())

    def decode(self, body: bytes) -> Any:
        return json.loads(json.loads(body)["outputs"][0]["data"][0])


_CORES = usable_cores()
_ONE_A_CORE = {"WORKERS": _CORES, "BATCH": 1, "BATCH_WAIT": 0}
_BATCHING = _ONE_A_CORE | {"BATCH": 8, "BATCH_WAIT": 0.001}
_LIGHT_WORK = ("small image", "sentence")  # where batching could pay
_LITSERVE = "-m benchmarks.peers.litserve_app", ("litserve==0.2.19",)
_MLSERVER = "-m benchmarks.peers.mlserver_app", ("mlserver==1.7.1", "uvloop<0.22")  # its workers fail on a later one

HYPERSINH = Hypersinh("hypersinh", "-m hypersinh serve --port {port}", options={"HYPERSINH_API_KEY": KEY})
KERAS = Server(
    "Flask and Keras",
    "-m gunicorn --bind 127.0.0.1:{port} --workers {cores} --no-control-socket benchmarks.peers.keras_app:app",
    (f"tensorflow=={version('tensorflow')}", f"keras=={version('keras')}"),
    only=("small image",),
)
SERVERS = [
    HYPERSINH,
    Server("LitServe", *_LITSERVE, _ONE_A_CORE),
    Server("LitServe, batching", *_LITSERVE, _BATCHING, _LIGHT_WORK),
    MLServer("MLServer", *_MLSERVER, _ONE_A_CORE),
    MLServer("MLServer, in process", *_MLSERVER, _ONE_A_CORE | {"WORKERS": 0}),
    MLServer("MLServer, in process, batching", *_MLSERVER, _BATCHING | {"WORKERS": 0}, _LIGHT_WORK),
    Server(
        "BentoML",
        "-m bentoml serve benchmarks.peers.bentoml_app:Service --host 127.0.0.1 --port {port}",
        ("bentoml==1.4.40", "uvloop", "httptools"),
        _ONE_A_CORE,
    ),
    KERAS,
]


@dataclass(frozen=True)
class Running:
    port: int
    process: psutil.Process
    start_seconds: float
    """From the command to the first answer."""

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


@contextmanager
def running(server: Server) -> Iterator[Running]:
    python = server.python()
    first_request = {"image": inputs.encoded(inputs.small_image(random.Random(0))), "model": "cifar10"}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as home, (log := Path(home) / "log").open("w") as output:
        variables = {"PORT": port, "PYTHONPATH": ROOT, "BENTOML_HOME": home, **NO_TELEMETRY, **server.options}
        started = time.perf_counter()
        process = subprocess.Popen(
            [python, *server.command.format(port=port, cores=_CORES).split()],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            cwd=home,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        family = psutil.Process(process.pid)
        try:
            while not _answers(port, server.encode(first_request)):
                if process.poll() is not None or time.perf_counter() > started + START_SECONDS:
                    raise RuntimeError(f"{server.name} did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield Running(port, family, time.perf_counter() - started)
        finally:
            _stop(process, family)


@cache
def _environment(packages: tuple[str, ...]) -> Path:
    folder, uv = Settings().cache_dir / "peers" / packages[0], [sys.executable, "-m", "uv", "--quiet"]
    if not folder.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    pins = [f"{package}=={version(package)}" for package in SHARED_PACKAGES]
    install = [*uv, "pip", "install", "--compile-bytecode", "--python", str(folder)]
    subprocess.run([*install, "-e", ROOT, *pins, *packages], check=True)
    return folder / "bin" / "python"


def _answers(port: int, request: bytes) -> bool:
    try:
        return all(exchange.status == 200 for exchange in exchanges(port, iter([(0, request)]), 1))
    except ConnectionError:
        return False


def _stop(process: subprocess.Popen[bytes], family: psutil.Process) -> None:
    children = family.children(recursive=True) if process.poll() is None else []
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(2)
    process.kill()
    process.wait()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
