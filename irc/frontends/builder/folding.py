"""Emitting scalar ops once each, with index arithmetic in affine form wherever it has one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from xdsl.dialects import arith
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.traits import is_side_effect_free

from irc.dialects.building import Builder, erase
from irc.dialects.elements import INDEX, constant_of, scalar_constant
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import IndexOp, TestOp
from irc.dialects.tensor import AxesOp
from irc.frontends.builder.dtypes import REMAINDER
from irc.index import Index

_COMPARISONS: dict[str | None, Callable[[Index], list[Index]]] = {
    "sge": lambda difference: [difference],
    "sgt": lambda difference: [difference - 1],
    "sle": lambda difference: [-difference],
    "slt": lambda difference: [-difference - 1],
    "eq": lambda difference: [difference, -difference],
}
"""What is not negative when `a` compares so with `b`, given `a - b`."""


def index_of(value: SSAValue) -> Index:
    if isinstance(value.owner, IndexOp):
        return value.owner.indices[0]
    return Index.of(value if (known := constant_of(value)) is None else int(known))


def remove_unused(scope: Operation) -> None:
    """Folding leaves behind the operands that it has absorbed."""
    for op in list(scope.walk(reverse=True)):
        unused = op.results and not any(result.first_use for result in op.results)
        if unused and not op.regions and is_side_effect_free(op):
            erase(op)


class Folder:
    """Appends to one block."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._emitted: dict[Hashable, SSAValue] = {}

    def once(self, key: Hashable, make: Callable[[], Operation]) -> SSAValue:
        if key not in self._emitted:
            self._emitted[key] = self.builder.value(make())
        return self._emitted[key]

    def constant(self, number: float, type: Attribute) -> SSAValue:
        # By its text, since 0.0 equals -0.0.
        return self.once((repr(number), type), lambda: scalar_constant(number, type))

    def index(self, index: Index) -> SSAValue:
        if index.is_constant:
            return self.constant(index.constant, INDEX)
        return index.variable or self.once(index, lambda: IndexOp(index))

    def test(self, non_negative: Sequence[Index]) -> SSAValue:
        return self.once(frozenset(non_negative), lambda: TestOp(dict.fromkeys(non_negative)))

    def apply(
        self, op: str, operands: Sequence[SSAValue], type: Attribute, predicate: str | None = None
    ) -> SSAValue:
        if (folded := self._fold(op, operands, type, predicate)) is not None:
            return folded
        if op == REMAINDER:
            a, b = operands
            quotient = self.apply("arith.floordivsi", [a, b], type)
            op, operands = "arith.subi", [a, self.apply("arith.muli", [quotient, b], type)]
        key = (op, predicate, type, *operands)
        return self.once(key, lambda: scalar_op(op, operands, type, predicate))

    def _fold(
        self, op: str, operands: Sequence[SSAValue], type: Attribute, predicate: str | None
    ) -> SSAValue | None:
        tests = [x.owner for x in operands if isinstance(x.owner, TestOp)]
        if op == "arith.andi" and len(tests) == 2:
            return self.test([index for test in tests for index in test.indices])
        if len(operands) != 2 or not all(map(_is_affine, operands)):
            return None
        a, b = map(index_of, operands)
        if predicate == "ne":
            equal = self.test(_COMPARISONS["eq"](a - b))
            return self.apply("arith.xori", [equal, self.constant(1, type)], type)
        if predicate is not None:
            return self.test(_COMPARISONS[predicate](a - b))
        return None if (index := _arithmetic(op, a, b)) is None else self.index(index)


def _is_affine(value: SSAValue) -> bool:
    """Whether `value` is an index that is affine in axes and in what no axis changes."""
    if value.type != INDEX:
        return False
    if isinstance(value, BlockArgument):
        owner = value.block.parent_op()
        return not isinstance(owner, AxesOp) or value in owner.axes
    outside = not isinstance(value.owner.parent_op(), AxesOp)
    return outside or isinstance(value.owner, IndexOp | arith.ConstantOp)


def _arithmetic(op: str, a: Index, b: Index) -> Index | None:
    constant = b.constant if b.is_constant else 0
    sign = -1 if constant < 0 else 1
    match op:
        case "arith.addi":
            return a + b
        case "arith.subi":
            return a - b
        case "arith.muli" if a.is_constant or b.is_constant:
            return b * a.constant if a.is_constant else a * constant
        case "arith.floordivsi" if constant:
            return a * sign // abs(constant)
    return a * sign % abs(constant) * sign if op == REMAINDER and constant else None
