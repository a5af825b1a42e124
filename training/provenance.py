"""What a new model was built from, for its manifest and card: its data, the code, and the Keras backend.

Data is named by its role or its public title, never by its path, since a file's name may identify a client.
"""

import hashlib
import json
import platform
import subprocess
from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import hypersinh
from hypersinh.store.folders import checksum
from hypersinh.store.manifest import Backend, Code, DataRecord, Provenance

from .data.examples import Examples
from .options import Options

PACKAGE = Path(hypersinh.__file__).parent
CHECKOUT = PACKAGE.parent
"""The repository, if the package runs from a clone of it."""


def provenance(data: Mapping[str, DataRecord], precision: str | None = None) -> Provenance:
    """Taken once the data has been read, since files and code can change during a long run."""
    import keras

    name = keras.backend.backend()
    versions = {library: import_module(library).__version__ for library in ("keras", name, "numpy")}
    backend = Backend(
        name=name,
        versions={"python": platform.python_version(), **versions},
        precision=precision or keras.config.dtype_policy().name,
    )
    return Provenance(data=dict(data), code=_code(), backend=backend)


def user_data(data: Path, options: Options, **splits: Examples[Any] | None) -> dict[str, DataRecord]:
    """The files as `sha256sum` sees them, and the rows of each split, which also cover pictures in other files."""
    paths = {"data": data, "validation": options.validation, "test": options.test}
    files = {f"{role} file": file_record(path) for role, path in paths.items() if path and path.is_file()}
    return files | {f"{split} rows": _rows_record(examples) for split, examples in splits.items() if examples}


def file_record(path: Path, rows: int | None = None) -> DataRecord:
    """A folder's checksum covers the names and contents of its files."""
    if not path.is_dir():
        return DataRecord(sha256=checksum(path), rows=rows)
    files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
    return DataRecord(sha256=joint_checksum(f"{checksum(files[name])} {name}" for name in sorted(files)), rows=rows)


def joint_checksum(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.encode(errors="surrogatepass") if isinstance(part, str) else part).digest())
    return digest.hexdigest()


def run_identity(built: Provenance) -> object:
    """An interrupted run resumes only with the same data and backend, or its record would be false."""
    return built.data, built.backend.name, built.backend.precision


def with_provenance(network: bytes, built: Provenance) -> bytes:
    """For an ONNX network that has no manifest."""
    import onnx

    model = onnx.load_from_string(network)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | {"provenance": built.model_dump_json()})
    return bytes(model.SerializeToString())


def card_section(built: Provenance) -> str:
    code, backend = built.code, built.backend
    commit = f", commit `{code.commit}`{' with changes' if code.modified else ''}" if code.commit else ""
    versions = ", ".join(f"{library} {version}" for library, version in backend.versions.items())
    lines = [
        f"code: hypersinh {code.version}{commit}, SHA-256 `{code.sha256}`",
        f"backend: {backend.name}, in {backend.precision} ({versions})",
    ]
    for title, record in built.data.items():
        rows = "" if record.rows is None else f"{record.rows:,} rows, "
        lines.append(f"{title}: {rows}SHA-256 `{record.sha256}`")
    return "\n".join(f"- {line}" for line in lines)


def git(*arguments: str, folder: Path = CHECKOUT) -> bytes | None:
    """Git's output, or None if it fails."""
    if not (folder / ".git").exists():  # a repository further up, as around a virtual environment, is not ours
        return None
    try:
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def _rows_record(examples: Examples[Any]) -> DataRecord:
    def content(value: Any) -> str | bytes:
        return value if isinstance(value, str) else checksum(value) if isinstance(value, Path) else value.tobytes()

    pairs = zip(map(content, examples.inputs), examples.labels, strict=True)
    return DataRecord(sha256=joint_checksum(part for pair in pairs for part in pair), rows=len(examples))


def _code() -> Code:
    installed = distribution("hypersinh")
    sources, training = sorted(PACKAGE.rglob("*.py")), Path(__file__).parent
    # A wheel holds the service and training inside the package, and a clone holds them beside it.
    core = [file for file in sources if file.relative_to(PACKAGE).parts[0] not in ("models", "service", "training")]
    if head := git("rev-parse", "HEAD"):
        commit = head.decode().strip()
    else:  # pip notes the commit when it installs from a repository's address
        commit = json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    return Code(
        version=installed.version,
        commit=commit,
        modified=bool(git("--no-optional-locks", "status", "--porcelain", "--", PACKAGE.name, training.name)),
        sha256=joint_checksum(map(checksum, [*core, *sorted(training.rglob("*.py"))])),
    )
