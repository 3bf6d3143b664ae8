"""The optional packages, and the command that installs them."""

from __future__ import annotations

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from irc.errors import Error

_DISTRIBUTION = "irc-compiler"


def require_extra(extra: str, user: str, *packages: str) -> None:
    """Raises unless every one of these top-level packages is there. None is imported."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise missing_extra(extra, f"{user} needs {', '.join(missing)}")


def missing_extra(extra: str, need: str) -> Error:
    return Error(f"{need}; to install the extra '{extra}', run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """No index has irc, so its name means something only to the pip of a Python that has it."""
    from importlib.metadata import distributions

    is_installed = any(distributions(name=_DISTRIBUTION))
    project = _DISTRIBUTION if is_installed else Path(__file__).parents[1]
    return shlex.join([sys.executable, "-m", "pip", "install", f"{project}[{extra}]"])
