"""Runs a kernel's Python file against the simulator's modules."""

from __future__ import annotations

import ast
import builtins
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from traceback import walk_tb
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from irc.arrays import Array
from irc.backends.nki.simulator import legacy, subset
from irc.backends.nki.simulator.buffers import place_tiles
from irc.backends.nki.simulator.core import Core
from irc.backends.nki.simulator.dtypes import dtype_of
from irc.backends.nki.simulator.findings import Findings
from irc.backends.nki.simulator.language import Kernel, current_modules
from irc.backends.nki.simulator.results import route_results
from irc.backends.nki.simulator.storage import PSUM, SBUF, Memory
from irc.backends.nki.simulator.tensors import Tensor, sizes
from irc.backends.nki.simulator.timing import schedule
from irc.collector import collecting_rarely
from irc.errors import Error, FaultWarning, Position, SourceName, note, suggestion
from irc.targets.trainium import Trainium


class Simulation:
    """A file of kernels. It is run as any Python is, so it must be trusted as any Python must."""

    def __init__(self, source: str, machine: Trainium, name: str = "kernel.py") -> None:
        self.machine = machine
        self._file = SourceName.of(name, source)
        try:
            tree = ast.parse(source, name)
            self._legacy = subset.is_legacy(tree, self._file)
            subset.check_subset(tree, self._file, self._legacy)
            tree = route_results(tree) if self._legacy else tree
            self._code = compile(tree, name, "exec", dont_inherit=True, optimize=0)
        except SyntaxError as error:
            position = Position(self._file, error.lineno or 1, error.offset or 1)
            raise Error(error.msg, position) from None

    def run(self, function: str, *arguments: Any) -> tuple[tuple[Array, ...], Findings]:
        """Arrays go to HBM, and other arguments are compile-time values."""
        # A tile's product is so small that on a busy machine threads mostly wait for each other.
        with threadpool_limits(1, user_api="blas"):
            outputs, findings = self._simulate(function, arguments, arithmetic=True)
        return tuple(output.storage.array(output).copy() for output in outputs), findings

    def time(self, function: str, *arguments: Any) -> Findings:
        """Checks and times as `run` does, but computes nothing and reads no array's contents."""
        return self._simulate(function, arguments, arithmetic=False)[1]

    def _simulate(
        self, function: str, arguments: Sequence[Any], arithmetic: bool
    ) -> tuple[Sequence[Tensor], Findings]:
        core = Core(self.machine, arithmetic)
        with collecting_rarely(), np.errstate(all="ignore"):
            kernel = self._load(core, function)
            with self._locating(core, kernel.function.__code__.co_firstlineno):
                returned = kernel(*(self._argument(core, kernel, value) for value in arguments))
                outputs = self._outputs(returned)
            stream = core.stream
            sbuf, psum = (
                place_tiles(stream, m, self.machine, self._position) for m in (SBUF, PSUM)
            )
            times = schedule(stream.instructions, self.machine)
        for line, fault in core.faults.items():
            warnings.warn(f"{self._position(line)}: {fault}", FaultWarning, stacklevel=3)
        return outputs, Findings(self.machine, stream.instructions, times, sbuf, psum)

    def _load(self, core: Core, function: str) -> Kernel:
        """Runs the file's top level, with an `import` of its own that finds the simulator."""
        api = legacy.Legacy(core) if self._legacy else None
        package = current_modules(core) if api is None else api.modules()

        def importing(
            name: str, globals: Any = None, locals: Any = None, members: Any = (), level: int = 0
        ) -> ModuleType:
            root, *path = name.split(".")
            if root != package.__name__:
                return __import__(name, globals, locals, members, level)
            module = package
            for part in path:
                module = getattr(module, part)
            return module if members else package

        own = vars(builtins) | {"__import__": importing} | (api.builtins() if api else {})
        core.globals.update(__name__="kernel", __builtins__=own)
        with self._locating(core, 1):
            exec(self._code, core.globals)
        kernels = {name: each for name, each in core.globals.items() if isinstance(each, Kernel)}
        if function not in kernels:
            hint = suggestion(function, kernels)
            raise Error(f"no function '{function}' is marked with nki.jit{hint}", self._position(1))
        return kernels[function]

    def _argument(self, core: Core, kernel: Kernel, value: Any) -> Any:
        if isinstance(value, list) and not self._legacy:
            raise Error("the NKI compiler takes no list as an argument; pass a tuple")
        if not isinstance(value, np.ndarray):
            return value
        shape = sizes(value.shape or (1,))
        tensor = core.allocate(kernel.tensor, shape, dtype_of(value.dtype), Memory.shared_hbm)
        tensor.storage.is_argument = tensor.storage.defined.full = True
        if core.arithmetic:
            tensor.storage.borrow(value)
        return tensor

    def _outputs(self, returned: Any) -> Sequence[Tensor]:
        if not isinstance(returned, tuple | list):
            returned = () if returned is None else (returned,)
        allowed = (Memory.shared_hbm, Memory.hbm) if self._legacy else (Memory.shared_hbm,)
        for number, output in enumerate(returned):
            if not isinstance(output, Tensor) or output.buffer not in allowed:
                raise Error(f"result {number} must be in nl.shared_hbm, but is {output!r}")
            if not output.storage.defined.holds(output):
                missing = output.storage.defined.first_missing(output)
                raise Error(f"nothing has written element {missing} of result {number}, {output}")
        return tuple(returned)

    @contextmanager
    def _locating(self, core: Core, line: int) -> Iterator[None]:
        """Turns a failure into an error at the line of the file that was running, or at `line`."""
        try:
            yield
        except Exception as error:
            frames = walk_tb(error.__traceback__)
            lines = [at for frame, at in frames if frame.f_globals is core.globals] or [line]
            *callers, position = map(self._position, dict.fromkeys(lines))
            notes = [note("called from here", caller) for caller in reversed(callers)]
            if isinstance(error, Error):
                raise Error(error.diagnostics[0].message, position, notes) from None
            # Python names a method with its class, which the kernel knows nothing of.
            reason = re.sub(r"^\w+\.(?=\w+\(\))", "", str(error))
            message = ": ".join(filter(None, (type(error).__name__, reason)))
            raise Error(message, position, notes) from error

    def _position(self, line: int) -> Position:
        text = "".join(self._file.text.split("\n")[line - 1 : line])
        return Position(self._file, line, len(text) - len(text.lstrip()) + 1)
