"""The real command and the real server, as child processes."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import requests

COMMAND = (sys.executable, "-m", "hypersinh")


def environment(**settings):
    """This process's environment, with settings such as `api_key="k"` as their variables."""
    return {**os.environ, **{f"HYPERSINH_{name.upper()}": str(value) for name, value in settings.items()}}


def run_command(*arguments, input=None, cwd=None, **settings):
    """Run `hypersinh ARGUMENTS`. The result has `returncode`, `stdout` and `stderr`."""
    command, env = [*COMMAND, *map(str, arguments)], {**environment(**settings), "COLUMNS": "160"}
    return subprocess.run(command, input=input, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)


def wait_for(condition, seconds=90):
    """The first true value of `condition()`. The limit only ends a hang; it does not time anything."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


class Server:
    """`hypersinh serve` on a free loopback port, ready to answer."""

    def __init__(self, log_file, *arguments, **settings):
        self._log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", "--port", "0", *map(str, arguments)],
                env=environment(**{"workers": 1, **settings}),
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            self.port = int(wait_for(self._announced)[1])
            self.url = f"http://127.0.0.1:{self.port}"
            self.get("/readyz")  # waits in the listening queue until a worker has loaded its models
        except BaseException:
            self.stop()
            raise

    @property
    def log(self):
        """All that it has printed."""
        return self._log_file.read_text()

    def get(self, path, **options):
        return requests.get(self.url + path, **{"timeout": 120, **options})

    def post(self, path, **options):
        return requests.post(self.url + path, **{"timeout": 120, **options})

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _announced(self):
        assert self.process.poll() is None, f"The server stopped:\n{self.log}"
        return re.search(r"is at http://\S+:(\d+)", self.log)
