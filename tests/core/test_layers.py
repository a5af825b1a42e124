"""`service` and `training` import the core and never each other, and nothing heavy loads before it is needed."""

import ast
import subprocess
import sys

import pytest

from tests.support.tiny_models import ROOT

HEAVY = {"tensorflow", "keras", "jax", "sklearn", "scipy", "matplotlib", "optuna", "onnx", "ray", "pandas"}


def imports(file):
    """Each name that a file imports, at any depth, in full."""
    package = ["hypersinh", *(part for part in file.relative_to(ROOT).parent.parts if part != "hypersinh")]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            for alias in node.names:
                yield ".".join(filter(None, [*base, node.module, alias.name])), bool(node.level)


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*{{name.partition('.')[0] for name in sys.modules}})"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return set(output.splitlines()[-1].split())


@pytest.mark.parametrize("folder", ["hypersinh", "service", "training"])
def test_outer_layers_are_reached_only_from_within_or_by_the_command_line(folder):
    crossings = {
        (str(file.relative_to(ROOT)), layer)
        for file in (ROOT / folder).rglob("*.py")
        for name, relative in imports(file)
        for layer in ("service", "training")
        if f"{name}.".startswith((f"hypersinh.{layer}.", f"{layer}.")) and not (relative and layer == folder)
    }
    entry = {("hypersinh/cli/__init__.py", "service"), ("hypersinh/cli/__init__.py", "training")}
    assert crossings == (entry if folder == "hypersinh" else set())


def test_the_core_and_training_know_nothing_of_flask():
    files = [*(ROOT / "hypersinh").rglob("*.py"), *(ROOT / "training").rglob("*.py")]
    web = ("flask", "werkzeug", "gunicorn")
    assert [file for file in files if any(name.startswith(web) for name, _ in imports(file))] == []


def test_importing_the_package_loads_nothing():
    assert loaded_by("import hypersinh").isdisjoint({"numpy", "pydantic", "onnxruntime", *HEAVY})


def test_building_the_commands_loads_no_model_library():
    loaded = loaded_by("from hypersinh.cli import create_cli; create_cli()")
    assert loaded & {"numpy", "onnxruntime", "flask", "PIL", *HEAVY} == set()


def test_the_analyser_and_the_service_never_import_tensorflow():
    loaded = loaded_by(
        "import io, PIL.Image, hypersinh\n"
        "from hypersinh.service.app import create_app\n"
        "PIL.Image.new('RGB', (90, 90)).save(file := io.BytesIO(), 'PNG')\n"
        "hypersinh.Analyser().text('Work has been a lot lately.')\n"
        "assert create_app().test_client().post('/v1/image?model=cifar10', data=file.getvalue()).status_code == 200"
    )
    assert "onnxruntime" in loaded
    assert loaded & HEAVY == set()
