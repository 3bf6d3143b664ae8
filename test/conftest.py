"""Fixtures that every test may use."""

import gc
import io
import os
import shutil
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import browser
import pytest

# Tests compile afresh, and leave the user's cache alone. Those of the cache turn it back on.
os.environ["IRC_CACHE_MB"] = "0"
# Every core already has a test, and OpenBLAS's idle threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


# NVIDIA's wheels keep their programs here.
_wheels = (Path(folder, "nvidia", "cu13", "bin") for folder in sys.path)
os.environ["PATH"] += "".join(f"{os.pathsep}{folder}" for folder in _wheels if folder.is_dir())


def pytest_collection_finish():
    """Keeps the collector from walking the modules and the tests' parameters again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def outside_tool():
    """Finds a program that CI installs, so that there its absence is a failure."""

    def find(name: str) -> str:
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def host_compiler(outside_tool):
    """cuda-sim needs it."""
    return outside_tool("g++")


@pytest.fixture(scope="session")
def browse(outside_tool):
    return partial(browser.browse, outside_tool("chromium"))


@pytest.fixture(scope="session")
def nvrtc():
    """Builds a .cu text's kernels. Gives the cubin, and what ptxas says of registers and spills."""
    if not os.environ.get("CI"):
        pytest.importorskip("cuda.core")
    from irc.backends.cuda.runtime.device import cubin_of

    def build(text: str, architecture: int = 90) -> tuple[bytes, str]:
        log = io.StringIO()
        return bytes(cubin_of(text, architecture, log).code), log.getvalue()

    return build


@pytest.fixture(scope="session")
def sass(nvrtc, outside_tool, tmp_path_factory):
    """The machine code of a .cu text's kernels, as cuobjdump prints it."""
    cuobjdump, _ = outside_tool("cuobjdump"), outside_tool("nvdisasm")

    def disassemble(text: str, architecture: int = 90) -> str:
        cubin = tmp_path_factory.mktemp("sass") / "kernels.cubin"
        cubin.write_bytes(nvrtc(text, architecture)[0])
        return subprocess.check_output([cuobjdump, "-sass", cubin], text=True)

    return disassemble


@pytest.fixture(scope="session")
def mlir_opt() -> str:
    """The path of upstream's `mlir-opt`. CI installs it, so there its absence is a failure."""
    path = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("mlir-opt is not installed (Debian's package is mlir-22-tools)")
    return path


@pytest.fixture
def tool(monkeypatch, capfd):
    """Runs a command line, or its words, in this process. Gives its status, output and errors."""

    def run(line):
        name, *flags = line.split() if isinstance(line, str) else line
        monkeypatch.setattr(sys, "argv", [name, *flags])
        try:
            status = import_module(f"irc.tools.{name.removeprefix('irc-')}").main()
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run
