"""A .cu file that is built for the CPU, and calls to its host functions."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from irc.arrays import Array
from irc.backends.cuda.simulator import toolchain
from irc.backends.cuda.simulator.findings import Findings, read_report
from irc.backends.cuda.simulator.symbols import Symbols
from irc.errors import Error, SourceName, suggestion
from irc.files import read_file, write_file

Argument = Array | np.generic | None

_CHILD = Path(__file__).with_name("child.py")
_REQUEST, _REPORT = "request.json", "report.txt"
_C_TYPES = {
    "bool": "c_bool",
    "float32": "c_float",
    "float64": "c_double",
    **{f"{u}int{bits}": f"c_{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)},
}


class Simulation:
    """It holds no file or process between runs, and each run starts with a fresh device."""

    def __init__(self, source: str, name: str = toolchain.SOURCE) -> None:
        """Messages call the file `name`."""
        self._source = SourceName.of(name, source)
        with TemporaryDirectory(prefix="irc-") as temporary:
            folder = Path(temporary)
            toolchain.build(self._source, folder)
            self._symbols = Symbols.read(toolchain.symbol_table(folder), source)
            self._libraries = {
                file: read_file(folder / file) for file in (toolchain.ENGINE, toolchain.LIBRARY)
            }

    def run(self, symbol: str, *arguments: Argument) -> Findings:
        """Calls an `extern "C"` host function that returns a `cudaError_t`.

        An array becomes a device allocation, and is copied back if it is writable. A NumPy scalar
        is passed by value, and None as a null pointer.
        """
        if symbol not in self._symbols.exported:
            hint = suggestion(symbol, self._symbols.exported)
            raise Error(f"{self._source} has no extern \"C\" function '{symbol}'{hint}")
        arrays, passed = _passed(arguments)
        request = {
            "engine": toolchain.ENGINE,
            "library": toolchain.LIBRARY,
            "report": _REPORT,
            "symbol": symbol,
            "declarations": self._symbols.declarations,
            "arrays": [(name, a.nbytes, a.flags.writeable) for name, a in arrays.items()],
            "arguments": passed,
        }
        files = {**self._libraries, _REQUEST: json.dumps(request).encode(), _REPORT: b""}
        with TemporaryDirectory(prefix="irc-") as temporary:
            folder = Path(temporary)
            for name, content in files.items():
                write_file(folder / name, content)
            for name, array in arrays.items():
                write_file(folder / name, array.tobytes())
            findings = self._run_child(folder)
            for name, array in arrays.items():
                if array.flags.writeable:
                    array[...] = np.ndarray(array.shape, array.dtype, read_file(folder / name))
        return findings

    def _run_child(self, folder: Path) -> Findings:
        command = [sys.executable, "-I", "-S", str(_CHILD), str(folder), _REQUEST]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
        report = read_file(folder / _REPORT).decode(errors="replace")
        findings = read_report(report, self._source, partial(toolchain.lines_of, folder))
        if findings is None:
            status = done.returncode
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            last_words = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
            raise Error(": ".join([f"cuda-sim ended early ({cause})", *last_words]))
        return findings


def _passed(arguments: Sequence[Argument]) -> tuple[dict[str, Array], list[tuple[str, Any]]]:
    """The distinct arrays by name, and how child.py is to pass each argument."""
    arrays: dict[str, Array] = {}
    names: dict[int, str] = {}
    passed: list[tuple[str, Any]] = []
    for position, argument in enumerate(arguments):
        name = names.setdefault(id(argument), f"argument {position}")
        if argument is None:
            passed.append(("c_void_p", None))
        elif isinstance(argument, np.ndarray) and not argument.dtype.hasobject:
            arrays[name] = argument
            passed.append(("array", name))
        elif isinstance(argument, np.generic) and argument.dtype.name in _C_TYPES:
            passed.append((_C_TYPES[argument.dtype.name], argument.item()))
        elif isinstance(argument, np.generic) and argument.dtype.name in ("float16", "bfloat16"):
            passed.append(("c_uint16", int.from_bytes(np.asarray(argument).tobytes(), "little")))
        else:
            wanted = "an array of numbers, a NumPy scalar or None"
            raise Error(f"argument {position} must be {wanted}, got {type(argument).__name__}")
    return arrays, passed
