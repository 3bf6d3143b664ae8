"""Fixtures that every test may use."""

import os
import shutil

import pytest

# Tests compile afresh, and leave the user's cache alone. Those of the cache turn it back on.
os.environ["IRC_CACHE_MB"] = "0"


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
def mlir_opt() -> str:
    """The path of upstream's `mlir-opt`. CI installs it, so there its absence is a failure."""
    path = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("mlir-opt is not installed (Debian's package is mlir-22-tools)")
    return path
