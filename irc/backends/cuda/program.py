"""The contract between the emitter and what runs its text."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from irc.backends.cuda.placement import Placement
from irc.backends.signature import Signature
from irc.errors import Diagnostic, Error

_WEIGHT_LINE = 4096


@dataclass(frozen=True)
class Kernel:
    symbol: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    narrow: frozenset[int]
    """The positions of the index parameters that it takes as an `int`."""
    may_fail: bool
    """Whether its last parameter is the address of the status."""


@dataclass(frozen=True)
class Program:
    """A function as CUDA C++, with all that is needed to call it."""

    name: str
    """What the names of the host's functions start with."""
    function: FuncOp
    signature: Signature
    placement: Placement
    kernels: Mapping[FuncOp, Kernel]
    failures: tuple[Diagnostic, ...]
    """A status of `n` stands for `failures[n - 1]`."""
    device_text: str
    host_text: str

    def text(self) -> str:
        """The whole file. The weights are in it as base64, which compilers read the fastest."""
        data, weights = b64encode(self.placement.weights().data).decode(), ""
        if data:
            starts = range(0, len(data), _WEIGHT_LINE)
            lines = "\n".join(f'"{data[start : start + _WEIGHT_LINE]}"' for start in starts)
            weights = f"\nstatic const char *encoded_weights() {{\n  return\n{lines};\n}}\n"
        return f"{self.device_text}\n#ifndef __CUDACC_RTC__\n\n{self.host_text}{weights}\n#endif\n"

    def check_status(self, status: int) -> None:
        if status:
            failure = self.failures[status - 1]
            raise Error(failure.message, failure.position)
