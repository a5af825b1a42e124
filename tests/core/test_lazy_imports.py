"""Nothing heavy loads before it is needed."""

import subprocess
import sys

HEAVY = {"tensorflow", "keras", "jax", "sklearn", "scipy", "matplotlib", "optuna", "onnx", "ray", "pandas"}


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*{{name.partition('.')[0] for name in sys.modules}})"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return set(output.splitlines()[-1].split())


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
