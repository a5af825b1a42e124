"""Talks to an off-the-shelf text model that runs in another environment."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

SCRIPT = Path(__file__).parent / "peers" / "text_models.py"


@contextmanager
def text_peer(python, name, threads=1):
    """A function from texts to their `scores`, and the `seconds` that the peer itself took."""
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "HF_HUB_DISABLE_TELEMETRY": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen([python, "-P", SCRIPT, name], stdin=pipe, stdout=pipe, text=True, env=environment) as process:

        def ask(texts, **options):
            print(json.dumps({"texts": list(texts), **options}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask
