"""A program's text on the simulator, called through its own launcher."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from irc.arrays import Array
from irc.backends.cuda.program import Program
from irc.backends.cuda.simulator import Findings, Simulation
from irc.errors import Error, note

FAULTS = ("races", "divergent_barriers", "out_of_bounds")
"""The findings that make a result meaningless."""

_UNSET = 0xFF
"""Fills what the program must write before it reads. As a float it is a NaN."""


class Simulated:
    def __init__(self, program: Program) -> None:
        self._program, self._weights = program, []
        self._simulation = Simulation(program.text(), f"{program.name}.cu")
        if size := program.placement.weight_bytes:
            self._weights.append(weights := np.zeros(size, np.uint8))
            _check_ran(self._simulation.run(f"{program.name}_load_weights", weights))
            weights.flags.writeable = False

    def run(self, arguments: Sequence[Array]) -> tuple[list[Array], Findings, int]:
        """The results, the findings, and the status of the program's own checks.

        An argument changes only if no check fails.
        """
        program, parameters = self._program, self._program.signature.arguments
        passed: list[Any] = [
            array[()] if parameter.kind == "scalar" else _copy(array, parameter.written)
            for parameter, array in zip(parameters, arguments, strict=True)
        ]
        results = [_unset(each.static_shape, each.dtype) for each in program.signature.results]
        workspace = _unset((program.placement.workspace_bytes,), np.dtype(np.uint8))
        status = np.zeros((), np.int32)
        blocks = [*results, *self._weights, workspace, *[status] * bool(program.failures)]
        findings = self._simulation.run(f"{program.name}_run", *passed, *blocks, None)
        if not faults_of(findings):
            _check_ran(findings)
        for parameter, array, copy in zip(parameters, arguments, passed, strict=True):
            if parameter.written and not status:
                array[...] = copy
        return results, findings, int(status)


def faults_of(findings: Findings) -> Error | None:
    counts = {kind.replace("_", " "): getattr(findings, kind) for kind in FAULTS}
    if not (found := [f"{kind}: {count}" for kind, count in counts.items() if count]):
        return None
    return Error(f"cuda-sim found {', '.join(found)}", None, map(note, findings.messages))


def _check_ran(findings: Findings) -> None:
    if findings.status:
        message = f"a CUDA call failed on cuda-sim, with error {findings.status}"
        raise Error(message, None, map(note, findings.messages))


def _copy(array: Array, is_written: bool) -> Array:
    copy = array.copy() if is_written else array.view()
    copy.flags.writeable = is_written
    return copy


def _unset(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    array = np.zeros(shape, dtype)
    if dtype != np.bool_:
        array.reshape(-1).view(np.uint8)[:] = _UNSET
    return array
