"""The enumerations of `nki.isa`, under the names that they have there."""

from __future__ import annotations

from enum import Enum
from typing import TypeVar

from irc.errors import Error

_E = TypeVar("_E", bound=Enum)

engine = Enum("engine", "unknown tensor vector scalar gpsimd dma sync")
dge_mode = Enum("dge_mode", "unknown swdge hwdge none")
oob_mode = Enum("oob_mode", "error skip")
reduce_cmd = Enum("reduce_cmd", "idle reset reduce reset_reduce")
matmul_perf_mode = Enum("matmul_perf_mode", "none double_row")

ENUMS = {kind.__name__: kind for kind in (engine, dge_mode, oob_mode, reduce_cmd, matmul_perf_mode)}


def member(kind: type[_E], value: object) -> _E:
    if not isinstance(value, kind):
        raise Error(f"expected a member of nisa.{kind.__name__}, got {value!r}")
    return value
