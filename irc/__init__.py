"""irc: a multi-level tensor compiler.

kernel = irc.compile(Path("conv.mlir"))
result = kernel(image)
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Error", "Kernel", "Schedule", "Step", "compile", "parse", "run_pipeline", "to_text"]

if TYPE_CHECKING:
    from irc.api.compiler import compile
    from irc.api.kernel import Kernel
    from irc.api.modules import parse, run_pipeline, to_text
    from irc.errors import Error
    from irc.schedule.schedule import Schedule, Step
else:
    # Each name is imported on first use, so that a command's `--help` loads no compiler.
    _HOMES = {
        "Error": "irc.errors",
        "Kernel": "irc.api.kernel",
        "Schedule": "irc.schedule.schedule",
        "Step": "irc.schedule.schedule",
        "compile": "irc.api.compiler",
        "parse": "irc.api.modules",
        "run_pipeline": "irc.api.modules",
        "to_text": "irc.api.modules",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'irc' has no attribute '{name}'")
        globals()[name] = value = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
