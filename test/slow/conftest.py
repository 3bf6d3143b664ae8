"""These tests download or install things, most in a fresh clone. `make test-slow` runs them."""

import os
import shlex
import sysconfig

import pytest
from manual import ROOT
from shell import Shell

# What the make and the pytest that started this would hand down to those of the clone.
_INHERITED = ("MAKE", "MFLAGS", "ARGS", "VENV", "PYTEST_", "PYTHONPATH", "VIRTUAL_ENV", "IRC_")


@pytest.fixture
def clone(tmp_path, outside_tool):
    """A shell in a clone of the working tree, with its uncommitted changes."""
    outside_tool("git")
    (folder := tmp_path / "clone").mkdir()
    variables = {k: v for k, v in os.environ.items() if not k.startswith(_INHERITED)}
    variables |= {"IRC_CACHE_DIR": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub")}
    variables |= {"HF_HUB_DISABLE_TELEMETRY": "1", "GIT_CONFIG_GLOBAL": os.devnull}
    # pip would spend most of its time on the bytecode of modules that nothing here imports.
    variables |= {"PIP_COMPILE": "0", "PYTHONDONTWRITEBYTECODE": ""}
    with Shell(folder, variables, seconds=1800) as shell:
        shell.prefer(sysconfig.get_path("scripts"))
        shell.output_of(f"""
            git init --quiet
            git --work-tree {shlex.quote(str(ROOT))} add --all
            git -c user.name=test -c user.email=test@localhost commit --quiet --message "A copy"
            git reset --quiet --hard""")
        yield shell
