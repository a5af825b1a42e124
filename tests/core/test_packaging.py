"""The wheel is whole, and works outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import import_module, metadata
from importlib.util import find_spec

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from hypersinh.errors import InputError, needs_extra
from tests.support.tiny_models import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder that holds the unpacked wheel. It is built from a copy, since setuptools litters its source."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for folder in FOLDERS.values():
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md", *PROJECT["project"]["license-files"]):
        shutil.copy(ROOT / file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def files_in(folder):
    found = (path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file())
    return {path.as_posix() for path in found if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_source_file_under_one_name(installed):
    wanted = {
        f"{name.replace('.', '/')}/{file}" for name, folder in FOLDERS.items() for file in files_in(ROOT / folder)
    }
    assert {file for file in files_in(installed) if ".dist-info/" not in file} == wanted


def test_the_wheel_serves_its_own_models_and_page(installed, tmp_path):
    script = (
        "import json, hypersinh.service.app as app, hypersinh.store.folders as folders\n"
        "client = app.create_app().test_client()\n"
        "replies = [client.get('/'), client.get('/docs'), client.post('/v1/text', json={'text': 'Hello.'})]\n"
        "print(json.dumps([app.__file__, str(folders.SHIPPED), [reply.status_code for reply in replies]]))"
    )
    environment = {**os.environ, "PYTHONPATH": str(installed)}
    output = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert output.returncode == 0, output.stderr
    package = installed / "hypersinh"
    assert json.loads(output.stdout) == [str(package / "service" / "app.py"), str(package / "models"), [200] * 3]


def test_python_started_in_the_checkout_finds_the_models_beside_the_package():
    script = "import hypersinh.models; print(hypersinh.models.__file__)"
    output = subprocess.run([sys.executable, "-S", "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert output.stdout.strip() == str(ROOT / "models" / "__init__.py"), output.stderr


@pytest.mark.parametrize("folder", ["tests", "docs", "benchmarks", "examples", "hypersinh"])
def test_the_checkouts_other_folders_are_not_in_the_package(folder):
    assert find_spec(f"hypersinh.{folder}") is None


def test_the_command_gives_its_version(cli):
    assert cli("--version").stdout == f"hypersinh {PROJECT['project']['version']}\n"


def test_a_missing_extra_gives_a_command_that_needs_no_checkout():
    with pytest.raises(InputError) as raised, needs_extra("ray"):
        import_module("no_such_library")
    assert shlex.split(str(raised.value).partition(": ")[2]) == [
        sys.executable,
        "-m",
        "pip",
        "install",
        "hypersinh[ray]",
    ]


def test_the_shipped_models_stay_small():
    sizes = [(ROOT / "models" / file).stat().st_size for file in files_in(ROOT / "models")]
    assert sum(sizes) <= 50e6
    assert max(sizes) <= 35e6


def declared(extras):
    optional = PROJECT["project"]["optional-dependencies"]
    return PROJECT["project"]["dependencies"] + [requirement for extra in extras for requirement in optional[extra]]


def test_every_dependency_is_pinned_without_an_address():
    pins = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    wanted = {Requirement(requirement).name for requirement in declared(PROJECT["project"]["optional-dependencies"])}
    assert wanted <= set(re.findall(r"^([\w-]+)==", pins, re.MULTILINE)), "Run: make constraints"
    assert "://" not in pins


def brought_in_by(requirements, extras=()):
    """The distributions that pip installs for these requirements, with their own."""
    names = set()
    for needed in map(Requirement, requirements):
        if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            names |= {canonicalize_name(needed.name)}
            names |= brought_in_by(metadata.requires(needed.name) or [], needed.extras)
    return names


@pytest.mark.parametrize(
    ("package", "extras", "optional"),
    [
        ("hypersinh", [], {"keras", "tensorflow", "ray", "pyarrow"}),
        ("service", [], set()),
        ("training", ["train"], {"jax"}),
    ],
)
def test_an_install_without_the_development_tools_has_all_that_it_imports(package, extras, optional):
    present = brought_in_by(declared(extras))
    modules = grimp.build_graph(package, include_external_packages=True, cache_dir=None).modules
    imported = {module.partition(".")[0] for module in modules} - {"hypersinh", package, *sys.stdlib_module_names}
    providers = metadata.packages_distributions()
    missing = {name for name in imported if present.isdisjoint(map(canonicalize_name, providers.get(name, [])))}
    assert missing == optional
