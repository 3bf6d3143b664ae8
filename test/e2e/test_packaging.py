"""The wheel is whole, its commands start at once, and a missing extra says how to get it."""

import shlex
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

import irc
from irc.extras import install_command

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def files_under(folder):
    found = (path for path in (ROOT / folder).rglob("*") if "__pycache__" not in path.parts)
    return {str(path.relative_to(ROOT)) for path in found if path.is_file()}


def test_the_wheel_holds_the_whole_package_and_nothing_else(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == files_under("irc") and "irc/py.typed" in packed


def test_the_source_distribution_holds_the_package_and_what_tests_it():
    packed = {file.relative_path for file in SdistBuilder(str(ROOT)).recurse_included_files()}
    pages = {page.name for page in ROOT.glob("*.md")}
    assert pages.union(*map(files_under, ["docs", "examples", "irc", "test"])) <= packed


@pytest.mark.parametrize("flag", ["--help", "--version"])
@pytest.mark.parametrize("name", PROJECT["scripts"])
def test_help_and_version_load_only_the_standard_library(name, flag):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        modules = (line.rpartition("|")[2].strip() for line in done.stderr.splitlines())
        return done.stdout, {module.partition(".")[0] for module in modules}

    output, loaded = run(Path(sysconfig.get_path("scripts"), name), flag)
    start = f"usage: {name} " if flag == "--help" else f"{name} {irc.__version__}\n"
    assert output.startswith(start)
    # Python 3.11's `copy` tries to import Jython's `org`.
    assert loaded - run("-c", "import copy")[1] - sys.stdlib_module_names == {"irc"}


@pytest.mark.parametrize(
    ("extra", "package", "line"),
    [
        ("cuda", "cuda.core", "irc-run examples/blur.mlir --target cuda"),
        ("map", "pymoo", "irc-map examples/blur.mlir --hardware none.yaml --out {}"),
        ("onnx", "onnx", "irc-opt {}/model.onnx"),
        ("tune", "optuna", "irc-tune examples/blur.mlir --out {}"),
    ],
)
def test_a_missing_extra_names_this_pythons_pip(extra, package, line, tool, monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setitem(sys.modules, package, None)
    status, _, errors = tool(line.format(tmp_path))
    assert status == 1 and extra in PROJECT["optional-dependencies"]
    command = shlex.split(errors.partition("run: ")[2])
    assert command == [sys.executable, "-m", "pip", "install", f"{PROJECT['name']}[{extra}]"]


def test_a_clone_that_is_not_installed_is_named_by_its_folder(monkeypatch):
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: iter(()))
    assert shlex.split(install_command("map"))[-1] == f"{ROOT}[map]"
