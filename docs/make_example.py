"""Writes the shipped models' real reply under the README's example request. Run it with `make docs`."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from hypersinh import Analyser

EXAMPLE = re.compile(r"(-d '(?P<request>.*?)'\n```\n\n```json\n)(?P<reply>.*?)(\n```)", re.DOTALL)
README = Path(__file__).parents[1] / "README.md"


def real_reply(request: str) -> str:
    with TemporaryDirectory() as no_models:
        reply = json.dumps(Analyser(models_dir=no_models).text(**json.loads(request)).model_dump(mode="json"))
    for key, indent in (('"scores"', 3), ('"uncertain"', 3), ('"sentences"', 1)):
        reply = reply.replace(f" {key}", "\n" + " " * indent + key)
    return reply


if __name__ == "__main__":
    text = README.read_text(encoding="utf-8")
    README.write_text(EXAMPLE.sub(lambda found: found[1] + real_reply(found["request"]) + found[4], text), "utf-8")
