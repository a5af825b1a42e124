"""Runs the app under gunicorn, sized to the cores that it may use."""

import ctypes
import gc
import importlib.util
import logging
import os
import platform
import resource
import secrets
import shutil
import signal
import socket
import sys
import tempfile
from typing import Any

from gunicorn.app.base import BaseApplication
from pydantic import SecretStr

from hypersinh.cores import usable_cores
from hypersinh.errors import InputError, needs_extra
from hypersinh.settings import Settings
from hypersinh.store.folders import Store

from .access import needs_key
from .asgi import Buffered

MAX_DEFAULT_WORKERS = 8
OPEN_FILES = 10_240  # the most that macOS allows
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
M_ARENA_MAX = -8  # from glibc's malloc.h
GIL_TURN_SECONDS = 0.0005  # Python's own 5 ms would be added to every step of a short request beside a long one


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
    _allow_open_files()
    _share_heaps()
    Server(settings).run()


class Server(BaseApplication):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        listener = _listen(settings.host, settings.port)
        host, self.port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"
        self.listener = listener.detach()
        # prometheus-client reads this when it is imported. Workers keep their counters there.
        self.metrics_folder = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="hypersinh-metrics-")
        importlib.import_module(".app", __package__)  # before the fork, so that workers share the imported code
        gc.freeze()  # or a worker's first collection would write to, and so copy, every shared page
        super().__init__()

    def load_config(self) -> None:
        options: dict[str, Any] = {
            "bind": f"fd://{self.listener}",
            "workers": self.settings.workers,
            "worker_class": "asgi",
            "asgi_loop": "uvloop",  # asyncio's own lets one worker accept a whole burst of clients, and the rest idle
            "asgi_lifespan": "off",
            "asgi_disconnect_grace_period": 0,
            "keepalive": self.settings.idle_seconds,
            "timeout": 120,
            "graceful_timeout": 120,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda _: print(f"hypersinh is at {self.url}", file=sys.stderr, flush=True),
            # uvloop loses a signal that comes before its loop runs, so these are held back while the models load.
            "post_fork": lambda _, __: signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS),
            "post_worker_init": self._on_loaded,
            "worker_int": lambda _: os._exit(0),  # a normal exit would wait for the threads' work
            "on_exit": lambda _: shutil.rmtree(self.metrics_folder, ignore_errors=True),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Buffered:
        """Runs in each worker, since neither engine survives a fork."""
        from .app import create_app

        self.app = Buffered(create_app(self.settings), self.settings)
        sys.setswitchinterval(GIL_TURN_SECONDS)
        gc.freeze()  # the code and the models are here to stay, so no collection need visit them
        return self.app

    def _on_loaded(self, worker: Any) -> None:
        worker.loop.call_soon(signal.pthread_sigmask, signal.SIG_UNBLOCK, STOP_SIGNALS)
        worker.loop.call_soon(self._close_idle_connections, worker)

    def _close_idle_connections(self, worker: Any) -> None:
        worker.loop.call_later(1, self._close_idle_connections, worker)
        self.app.close_idle(self.port, stopping=not worker.alive)


def _check(settings: Settings) -> None:
    names = Store(settings.models_dir).names()
    if unknown := [name for name in settings.only if name not in names]:
        raise InputError(f"--only names {', '.join(unknown)}, but the models are: {', '.join(names)}.")
    if settings.engine == "keras" and not importlib.util.find_spec("keras"):
        with needs_extra("train"):
            raise ModuleNotFoundError(name="keras")


def _allow_open_files() -> None:
    """Each connection is an open file, and the usual limit is about a thousand."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:  # "unlimited" is negative on Linux
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard) if hard >= 0 else OPEN_FILES, hard))


def _share_heaps() -> None:
    """glibc gives threads up to eight heaps a core, and each would keep the memory of its largest request."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, usable_cores())


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2_048)
    except OSError as error:
        raise InputError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from None
