"""Runs the app under gunicorn, sized to the cores that it may use."""

import gc
import importlib.util
import logging
import os
import resource
import secrets
import shutil
import socket
import sys
import tempfile
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from pydantic import SecretStr

from hypersinh.cores import usable_cores
from hypersinh.errors import InputError, needs_extra
from hypersinh.settings import Settings
from hypersinh.store.folders import Store

from .access import needs_key
from .worker import LoopWorker

MAX_DEFAULT_WORKERS = 8
MAX_CONNECTIONS = 2_000  # to one worker
SPARE_FILES = 300


def run(settings: Settings) -> None:
    _check(settings)
    settings = settings.model_copy(update={"workers": settings.workers or min(usable_cores(), MAX_DEFAULT_WORKERS)})
    if needs_key(settings) and not settings.api_key:
        key = secrets.token_urlsafe(32)
        settings = settings.model_copy(update={"api_key": SecretStr(key)})
        print(
            f"Other machines can reach this service, so it needs a key. Set HYPERSINH_API_KEY, or use:\n{key}",
            flush=True,
        )
    logging.basicConfig(format="%(levelname)s %(message)s")
    Server(settings).run()


class Server(BaseApplication):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        listener = _listen(settings.host, settings.port)
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self.listener = listener.detach()
        # prometheus-client reads this when it is imported. Workers keep their counters there.
        self.metrics_folder = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="hypersinh-metrics-")
        from .app import create_app  # before the fork, so that workers share the imported code

        gc.freeze()  # or a worker's first collection would write to, and so copy, every shared page
        self.create_app = create_app
        super().__init__()

    def load_config(self) -> None:
        options: dict[str, Any] = {
            "bind": f"fd://{self.listener}",
            "workers": self.settings.workers,
            "worker_class": LoopWorker,
            "worker_connections": _connections_allowed(),
            "keepalive": self.settings.idle_seconds,
            "timeout": 120,
            "graceful_timeout": 120,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda _: print(f"hypersinh is at {self.url}", file=sys.stderr, flush=True),
            "on_exit": lambda _: shutil.rmtree(self.metrics_folder, ignore_errors=True),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in each worker, since neither engine survives a fork."""
        return self.create_app(self.settings)


def _check(settings: Settings) -> None:
    names = Store(settings.models_dir).names()
    if unknown := [name for name in settings.only if name not in names]:
        raise InputError(f"--only names {', '.join(unknown)}, but the models are: {', '.join(names)}.")
    if settings.engine == "keras" and not importlib.util.find_spec("keras"):
        with needs_extra("train"):
            raise ModuleNotFoundError(name="keras")


def _connections_allowed() -> int:
    """Raises this process's limit on open files, as far as is needed and permitted."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_CONNECTIONS + SPARE_FILES
    if 0 <= soft < wanted:  # "unlimited" is negative on Linux
        wanted = min(wanted, hard) if hard >= 0 else wanted
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return max(wanted - SPARE_FILES, wanted // 2)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
    except OSError as error:
        raise InputError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from None
