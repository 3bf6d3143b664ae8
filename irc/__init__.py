"""irc: a multi-level tensor compiler.

kernel = irc.compile(Path("conv.mlir"))
result = kernel(image)
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Error",
    "Kernel",
    "Schedule",
    "Step",
    "builder",
    "compile",
    "load",
    "parse",
    "run_pipeline",
    "to_text",
]

if TYPE_CHECKING:
    from irc.api.compiler import compile
    from irc.api.kernel import Kernel
    from irc.api.loading import load
    from irc.api.modules import parse, to_text
    from irc.api.pipelines import run_pipeline
    from irc.errors import Error
    from irc.frontends import builder
    from irc.schedule.schedule import Schedule, Step
else:
    # Each name is imported on first use, so that a command's `--help` loads no compiler.
    _HOMES = {
        "Error": "irc.errors",
        "Kernel": "irc.api.kernel",
        "Schedule": "irc.schedule.schedule",
        "Step": "irc.schedule.schedule",
        "builder": "irc.frontends.builder",
        "compile": "irc.api.compiler",
        "load": "irc.api.loading",
        "parse": "irc.api.modules",
        "run_pipeline": "irc.api.pipelines",
        "to_text": "irc.api.modules",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'irc' has no attribute '{name}'")
        home = import_module(_HOMES[name])
        globals()[name] = value = home if name == "builder" else getattr(home, name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
