"""The calls of the runtime API that a launch makes, once its loops have run."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from irc.analysis.buffers import ALIASING_OPS
from irc.dialects.affine import ForOp, IfOp, IndexOp, StageOp, TestOp
from irc.dialects.building import error_at
from irc.dialects.elements import constant_of
from irc.dialects.vta import KernelOp, LaunchOp, TokenOp, TransferOp
from irc.index import Index
from irc.limits import MAX_LAUNCH_ITERATIONS

_LOGIC = {"arith.andi": operator.and_, "arith.ori": operator.or_, "arith.xori": operator.xor}
_VALUES = (IndexOp, TestOp, arith.ConstantOp, *ALIASING_OPS)


class Call(NamedTuple):
    op: TransferOp | KernelOp | TokenOp
    numbers: tuple[int, ...] = ()
    """The values of its expressions."""


_Step = Callable[[], Iterable[Call]]
_Plan = Sequence[tuple[Operation, _Step]]


def calls_of(launch: LaunchOp) -> Iterator[Call]:
    walk = _Walk(launch)
    return walk.run(walk.plan(launch.body.block))


class _Walk(dict[SSAValue, int]):
    """Holds the loops' variables, and works out other values when they are asked for.

    An op may run millions of times, so each is read once and turned into a function.
    """

    def __init__(self, launch: LaunchOp) -> None:
        self._user: Operation = launch
        self._iterations = 0
        self._formulas: dict[SSAValue, Callable[[], Any]] = {}

    def __missing__(self, value: SSAValue) -> Any:
        if (formula := self._formulas.get(value)) is None:
            formula = self._formulas[value] = self._formula_for(value)
        return formula()

    def _formula_for(self, value: SSAValue) -> Callable[[], Any]:
        op = value.owner
        if isinstance(op, IndexOp):
            return partial(op.indices[0].evaluate, self)
        if isinstance(op, TestOp):
            indices = op.indices
            return lambda: not indices or min(self._numbers(indices)) >= 0
        if isinstance(op, Operation) and op.name in _LOGIC:
            combine, (left, right) = _LOGIC[op.name], op.operands
            return lambda: combine(self[left], self[right])
        if (constant := constant_of(value)) is not None:
            return partial(int, constant)
        name = f"%{value.name_hint}" if value.name_hint else "a value that this uses"
        raise error_at(self._user, f"a stream is fixed when it is compiled, and {name} is not")

    def _numbers(self, indices: Sequence[Index]) -> list[int]:
        return [index.evaluate(self) for index in indices]

    def plan(self, block: Block) -> _Plan:
        ops = (op for op in block.ops if not isinstance(op, _VALUES) and op.name not in _LOGIC)
        return [(op, self._step_for(op)) for op in ops]

    def run(self, plan: _Plan) -> Iterator[Call]:
        for self._user, step in plan:
            yield from step()

    def _step_for(self, op: Operation) -> _Step:
        match op:
            case TransferOp() | KernelOp():
                indices = op.indices
                return lambda: [Call(op, tuple(self._numbers(indices)))]
            case TokenOp():
                return lambda: [Call(op)]
            case ForOp():
                body = self.plan(op.body.block)
                return partial(self._loop, op, op.variable, op.lower, op.upper, body)
            case IfOp():
                test, plans = op.condition, [self.plan(r.block) for r in (op.then, op.otherwise)]
                return lambda: self.run(plan) if (plan := plans[not self[test]]) else ()
            case StageOp():
                return partial(self.run, self.plan(op.body.block))
        return partial(_refuse, op)

    def _loop(
        self,
        loop: ForOp,
        variable: SSAValue,
        lower: Sequence[Index],
        upper: Sequence[Index],
        body: _Plan,
    ) -> Iterator[Call]:
        first, end = max(self._numbers(lower)), min(self._numbers(upper))
        self._iterations += max(end - first, 0)
        if self._iterations > MAX_LAUNCH_ITERATIONS:
            raise error_at(loop, f"a launch's loops run over {MAX_LAUNCH_ITERATIONS} times in all")
        for self[variable] in range(first, end):
            yield from self.run(body)


def _refuse(op: Operation) -> NoReturn:
    raise error_at(op, f"'{op.name}' cannot stand in irc_vta.launch")
