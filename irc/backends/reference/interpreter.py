"""Runs functions and single ops. Each op becomes a closure once, and loops call the closures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue

from irc.analysis.loops import captured_by
from irc.backends.reference.accesses import expressions_of
from irc.backends.reference.computes import run_compute
from irc.backends.reference.values import function_of, scalar_load
from irc.dialects.accel import RegionOp, TokenOp
from irc.dialects.affine import ForOp, IfOp, LoadOp, StageOp
from irc.dialects.building import error_at
from irc.dialects.elements import Array
from irc.dialects.kernels import kernel_of
from irc.dialects.tensor import ComputeOp, ReadOp

Frame = list[Any]
"""What each SSA value holds, by slot."""

Step = Callable[[Frame], None]


def run_function(function: FuncOp, arguments: Sequence[Array]) -> list[Array]:
    """Changes memref arguments in place, and returns new arrays. A scalar is a 0-d array."""
    block = function.body.block
    values: dict[SSAValue, Any] = {}
    for parameter, argument in zip(block.args, arguments, strict=True):
        if isinstance(parameter.type, MemRefType):
            # A view of a buffer shares its memory only if the buffer is contiguous.
            values[parameter] = np.require(argument, requirements="C")
        else:
            values[parameter] = argument if isinstance(parameter.type, TensorType) else argument[()]
    *ops, last = block.ops
    assert isinstance(last, ReturnOp)
    results = _run(function, ops, values, last.operands)
    for parameter, argument in zip(block.args, arguments, strict=True):
        copied = isinstance(parameter.type, MemRefType) and values[parameter] is not argument
        if copied and argument.flags.writeable:
            argument[...] = values[parameter]
    return [np.array(result, order="C") for result in results]


def evaluate(op: Operation, operands: Mapping[SSAValue, Array]) -> list[Array]:
    """The results of `op`, given the values from outside it that it uses.

    A result may share memory with an operand.
    """
    return [np.asarray(result) for result in _run(op, [op], operands, op.results)]


def _run(
    owner: Operation,
    ops: Iterable[Operation],
    values: Mapping[SSAValue, Any],
    wanted: Sequence[SSAValue],
) -> list[Any]:
    compiler = _Compiler()
    given, step, results = compiler.slots(values), compiler.sequence(ops), compiler.slots(wanted)
    frame: Frame = [None] * compiler.frame_size
    for slot, value in zip(given, values.values(), strict=True):
        frame[slot] = value
    try:
        with np.errstate(all="ignore"):
            step(frame)
    except MemoryError:
        raise error_at(owner, "the reference interpreter ran out of memory") from None
    return [frame[slot] for slot in results]


class _Compiler:
    def __init__(self) -> None:
        self._slots: dict[SSAValue, int] = {}

    @property
    def frame_size(self) -> int:
        return len(self._slots)

    def slots(self, values: Iterable[SSAValue]) -> list[int]:
        return [self._slots.setdefault(value, len(self._slots)) for value in values]

    def sequence(self, ops: Iterable[Operation]) -> Step:
        steps = [self._step(op) for op in ops]

        def run(frame: Frame) -> None:
            for step in steps:
                step(frame)

        return run

    def _block(self, block: Block) -> Step:
        return self.sequence(block.ops)

    def _step(self, op: Operation) -> Step:
        match op:
            case TokenOp():
                return lambda _: None
            case StageOp() | RegionOp():
                return self._block(op.body.block)
            case ForOp():
                return self._loop(op)
            case IfOp():
                return self._branch(op)
            case ComputeOp():
                return self._compute(op)
        if kernel := kernel_of(op):
            return self._call(op, kernel)
        function = scalar_load(op) if isinstance(op, LoadOp | ReadOp) else function_of(op)
        operands, results = self.slots(op.operands), self.slots(op.results)

        def run(frame: Frame) -> None:
            value = function(*[frame[slot] for slot in operands])
            if results:
                frame[results[0]] = value

        return run

    def _call(self, op: Operation, kernel: FuncOp) -> Step:
        """A kernel calls nothing, so its values can have their slots in the caller's frame."""
        passed = list(zip(self.slots(kernel.args), self.slots(op.operands), strict=True))
        body = self.sequence(list(kernel.body.block.ops)[:-1])

        def run(frame: Frame) -> None:
            for parameter, argument in passed:
                frame[parameter] = frame[argument]
            body(frame)

        return run

    def _loop(self, op: ForOp) -> Step:
        bounds, count = expressions_of(op), len(op.lower)
        operands, (variable,) = self.slots(op.operands), self.slots([op.variable])
        body = self._block(op.body.block)

        def run(frame: Frame) -> None:
            values = [frame[slot] for slot in operands]
            ends = [bound(values) for bound in bounds]
            for iteration in range(max(ends[:count]), min(ends[count:])):
                frame[variable] = np.int64(iteration)
                body(frame)

        return run

    def _branch(self, op: IfOp) -> Step:
        (condition,) = self.slots([op.condition])
        then, otherwise = self._block(op.then.block), self._block(op.otherwise.block)
        return lambda frame: then(frame) if frame[condition] else otherwise(frame)

    def _compute(self, op: ComputeOp) -> Step:
        captured = captured_by(op)
        operands, results = self.slots(captured), self.slots(op.results)

        def run(frame: Frame) -> None:
            values = {value: frame[slot] for value, slot in zip(captured, operands, strict=True)}
            for slot, result in zip(results, run_compute(op, values), strict=True):
                frame[slot] = result

        return run
