"""Requests generated from the OpenAPI description, valid and not, must get replies that it describes."""

import subprocess
import sys
from pathlib import Path

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "response_headers_conformance,unsupported_method"
)


def test_no_request_gets_a_server_error_or_an_undescribed_reply(serve, publish, tmp_path):
    for kind, name in [("mood", "sentiment"), ("worry", "topic"), ("face", "expression")]:
        publish(kind, name)
    server = serve("--only", "sentiment,topic,expression", api_key="key")
    options = ["--checks", CHECKS, "--max-examples", "25", "--seed", "0", "--phases", "examples,coverage,fuzzing"]
    options += ["--suppress-health-check", "too_slow"]  # a case's sessions are large, and it goes by the clock
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
    run = subprocess.run([*command, "-H", "Authorization: Bearer key"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert len(server.log.splitlines()) == 1
