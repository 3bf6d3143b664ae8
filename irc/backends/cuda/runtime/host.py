"""Runs the host function from Python, as the launcher in the text would."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.backends import failures
from irc.backends.cuda.placement import STATUS
from irc.backends.cuda.program import Program
from irc.backends.cuda.runtime.device import Device, Launcher
from irc.dialects.affine import DimOp, ForOp, IfOp, LoadOp, PrefetchOp, StageOp
from irc.dialects.building import error_at
from irc.dialects.elements import array_of, dtype_of, shape_of
from irc.dialects.kernels import kernel_of
from irc.index import Index

Meaning = Callable[[Operation], Callable[..., Any]]
"""What a pure op makes of NumPy scalars."""


@dataclass
class Frame:
    addresses: Mapping[str, int]
    """That of each block in the program's placement, and of the status."""
    stream: int
    values: dict[SSAValue, Any] = field(default_factory=dict)

    def index(self, index: Index) -> int:
        exact = index.evaluate({v: int(self.values[v]) for v in index.variables})
        return int((exact + 2**63) % 2**64 - 2**63)


Step = Callable[[Frame], None]


class Host:
    """Each op becomes a closure once. Those that only name memory become nothing."""

    def __init__(self, program: Program, device: Device, meaning: Meaning) -> None:
        self._program, self._device, self._meaning = program, device, meaning
        kernels = list(program.kernels.values())
        launchers = device.load(program.device_text, kernels) if kernels else []
        self._launchers: dict[FuncOp, Launcher] = dict(zip(program.kernels, launchers, strict=True))
        *ops, self._returned = program.function.body.block.ops
        self._body = self._sequence(ops)
        self.has_status = any(kernel.may_fail for kernel in kernels)

    def run(
        self, scalars: Mapping[int, Any], addresses: Mapping[str, int], stream: int
    ) -> list[Any]:
        """Takes the scalar arguments by position. Gives the scalar results, and None for others."""
        arguments = self._program.function.args
        frame = Frame(addresses, stream, {arguments[n]: value for n, value in scalars.items()})
        if self.has_status:
            self._device.clear(addresses[STATUS], 4, stream)
        with np.errstate(all="ignore"):
            self._body(frame)
        self._check_kernels(frame)
        return [None if is_buffer(v) else frame.values[v] for v in self._returned.operands]

    def _check_kernels(self, frame: Frame) -> None:
        if self.has_status:
            status = np.zeros((), np.int32)
            self._device.download(status, frame.addresses[STATUS], frame.stream)
            self._program.check_status(int(status))

    def _require(self, condition: object, op: Operation, message: str, frame: Frame) -> None:
        if not condition:
            self._check_kernels(frame)  # A failure of theirs came first.
            raise error_at(op, message)

    def _sequence(self, ops: Iterable[Operation]) -> Step:
        steps = [step for op in ops if (step := self._step(op))]

        def run(frame: Frame) -> None:
            for step in steps:
                step(frame)

        return run

    def _step(self, op: Operation) -> Step | None:
        match op:
            case CallOp():
                return self._launch(op)
            case StageOp():
                return self._sequence(op.body.block.ops)
            case ForOp():
                return self._loop(op)
            case IfOp():
                then, otherwise = (self._sequence(region.block.ops) for region in op.regions)
                return lambda frame: (then if frame.values[op.condition] else otherwise)(frame)
            case AssertOp():
                return lambda frame: self._require(frame.values[op.arg], op, op.msg.data, frame)
            case LoadOp():
                return lambda frame: frame.values.update({op.result: self._load(op, frame)})
            case DimOp():
                size = np.int64(shape_of(op.source.type)[op.dimension])
                return lambda frame: frame.values.update({op.results[0]: size})
        if isinstance(op, PrefetchOp) or is_buffer(result := op.results[0]):
            return None
        function, operands = self._meaning(op), tuple(op.operands)
        return lambda frame: frame.values.update(
            {result: function(*(frame.values[value] for value in operands))}
        )

    def _loop(self, op: ForOp) -> Step:
        body, lower, upper = self._sequence(op.body.block.ops), op.lower, op.upper

        def run(frame: Frame) -> None:
            for step in range(max(map(frame.index, lower)), min(map(frame.index, upper))):
                frame.values[op.variable] = np.int64(step)
                body(frame)

        return run

    def _launch(self, call: CallOp) -> Step:
        callee = kernel_of(call)
        assert callee is not None
        kernel, launcher = self._program.kernels[callee], self._launchers[callee]
        getters = [self._argument(v, n in kernel.narrow) for n, v in enumerate(call.operands)]
        getters += [lambda frame: np.uint64(frame.addresses[STATUS])] * kernel.may_fail
        return lambda frame: launcher(frame.stream, [get(frame) for get in getters])

    def _argument(self, value: SSAValue, is_narrow: bool) -> Callable[[Frame], Any]:
        """Each goes as an unsigned integer with the same bits."""
        if is_buffer(value):
            block, offset = self._program.placement.places[root_of(value)]
            return lambda frame: np.uint64(frame.addresses[block] + offset)
        dtype = np.dtype(np.int32) if is_narrow else dtype_of(value.type)
        bits = np.dtype(f"u{dtype.itemsize}")
        return lambda frame: np.asarray(frame.values[value]).astype(dtype).view(bits)[()]

    def _load(self, op: LoadOp, frame: Frame) -> Any:
        subscripts, shape = [*map(frame.index, op.indices)], shape_of(op.buffer.type)
        is_inside = all(0 <= at < size for at, size in zip(subscripts, shape, strict=True))
        if not is_inside and op.fallback is not None:
            return array_of(op.fallback)[()]
        self._require(is_inside, op, failures.outside(op.buffer), frame)
        block, offset = self._program.placement.places[root_of(op.buffer)]
        element = np.zeros((), dtype_of(op.buffer.type))
        offset += int(np.ravel_multi_index(subscripts, shape)) * element.itemsize if shape else 0
        self._device.download(element, frame.addresses[block] + offset, frame.stream)
        return element[()]
