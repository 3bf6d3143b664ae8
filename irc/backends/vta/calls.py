"""The calls of the runtime API that a launch makes, once its loops have run."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from irc.analysis.buffers import ALIASING_OPS
from irc.dialects.affine import ForOp, IfOp, IndexOp, StageOp, TestOp
from irc.dialects.building import error_at
from irc.dialects.elements import constant_of
from irc.dialects.indexed import IndexedOp
from irc.dialects.vta import KernelOp, LaunchOp, TokenOp, TransferOp
from irc.limits import MAX_LAUNCH_ITERATIONS

_LOGIC = {"arith.andi": operator.and_, "arith.ori": operator.or_, "arith.xori": operator.xor}


class Call(NamedTuple):
    op: TransferOp | KernelOp | TokenOp
    numbers: tuple[int, ...] = ()
    """The values of its expressions."""


def calls_of(launch: LaunchOp) -> Iterator[Call]:
    return _Walk(launch).block(launch.body.block)


class _Walk(dict[SSAValue, int]):
    """Holds the loops' variables, and works out other values when they are asked for."""

    def __init__(self, launch: LaunchOp) -> None:
        self._user: Operation = launch
        self._iterations = 0

    def __missing__(self, value: SSAValue) -> Any:
        op = value.owner
        if isinstance(op, IndexOp):
            return self._numbers(op)[0]
        if isinstance(op, TestOp):
            return min(self._numbers(op), default=0) >= 0
        if isinstance(op, Operation) and op.name in _LOGIC:
            return _LOGIC[op.name](*(self[operand] for operand in op.operands))
        if (constant := constant_of(value)) is not None:
            return int(constant)
        name = f"%{value.name_hint}" if value.name_hint else "a value that this uses"
        raise error_at(self._user, f"a stream is fixed when it is compiled, and {name} is not")

    def _numbers(self, op: IndexedOp) -> tuple[int, ...]:
        return tuple(index.evaluate(self) for index in op.indices)

    def block(self, block: Block) -> Iterator[Call]:
        for op in block.ops:
            self._user = op
            match op:
                case TransferOp() | KernelOp():
                    yield Call(op, self._numbers(op))
                case TokenOp():
                    yield Call(op)
                case ForOp():
                    yield from self._loop(op)
                case IfOp():
                    yield from self.block((op.then if self[op.condition] else op.otherwise).block)
                case StageOp():
                    yield from self.block(op.body.block)
                case IndexOp() | TestOp() | arith.ConstantOp():
                    pass
                case _ if op.name not in _LOGIC and not isinstance(op, ALIASING_OPS):
                    raise error_at(op, f"'{op.name}' cannot stand in irc_vta.launch")

    def _loop(self, loop: ForOp) -> Iterator[Call]:
        first = max(bound.evaluate(self) for bound in loop.lower)
        end = min(bound.evaluate(self) for bound in loop.upper)
        self._iterations += max(end - first, 0)
        if self._iterations > MAX_LAUNCH_ITERATIONS:
            raise error_at(loop, f"a launch's loops run over {MAX_LAUNCH_ITERATIONS} times in all")
        for self[loop.variable] in range(first, end):
            yield from self.block(loop.body.block)
