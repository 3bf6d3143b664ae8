"""Removing what the ranges of loops and axes make needless."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import overrun, ranges_in
from irc.analysis.loops import largest, most_trips, smallest
from irc.analysis.sizes import is_asserted
from irc.dialects.affine import ForOp, FromTensorOp, IfOp, IndexOp, TestOp, ToTensorOp
from irc.dialects.building import Builder, erase, replace
from irc.dialects.elements import constant_of, scalar_constant
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.dialects.scalars import predicate_of, scalar_op
from irc.transforms.editing import fold_index, remove_dead_ops, substitute

_LARGER, _SMALLER = ("maxsi", "minsi"), ("minsi", "maxsi")
_EXTREMA = {"sgt": _LARGER, "sge": _LARGER, "slt": _SMALLER, "sle": _SMALLER}
"""What a select on each comparison is, if it takes the operands in order, and if it swaps them."""


def simplify(scope: Operation, keep_loops: bool = False) -> None:
    """Tidies subscripts, drops guards that always hold, and removes dead ops.

    Loops that run once or never are dissolved, unless `keep_loops` saves them for a schedule.
    """
    for region in scope.regions:
        for block in region.blocks:
            for op in list(block.ops):
                _simplify_op(op, keep_loops)
    remove_dead_ops(scope)


def _simplify_op(op: Operation, keep_loops: bool) -> None:
    """Outer ops go first, so that what they learn reaches the inner ones."""
    if isinstance(op, IndexedOp):
        _simplify_indices(op)
    if isinstance(op, ForOp) and not keep_loops and most_trips(op) == 0:
        erase(op)
        return
    inner = [nested for region in op.regions for block in region.blocks for nested in block.ops]
    match op:
        case ForOp() if not keep_loops and op.trip_count == 1:
            substitute(op.variable, op.lower[0], Builder.before(op))
            _dissolve(op, inner)
        case IfOp() if (known := constant_of(op.condition)) is not None:
            inner = list((op.then if known else op.otherwise).block.ops)
            _dissolve(op, inner)
        case arith.SelectOp() if (known := constant_of(op.cond)) is not None and not known.shape:
            replace(op, [op.lhs if known else op.rhs])
        case arith.SelectOp() if name := _extremum(op):
            replace(op, [Builder.before(op).value(scalar_op(name, [op.lhs, op.rhs]))])
        case arith.SubiOp() if (known := constant_of(op.rhs)) is not None and not known.any():
            replace(op, [op.lhs])
        case FromTensorOp() if isinstance(op.source.owner, ToTensorOp):
            replace(op, [op.source.owner.source])
        case IndexOp():
            fold_index(op)
        case TestOp():
            _simplify_test(op)
        case AccessOp() if op.fallback is not None and overrun(op) is None:
            del op.properties["otherwise"]
    for nested in inner:
        _simplify_op(nested, keep_loops)


def _simplify_indices(op: IndexedOp) -> None:
    known = {v: constant_of(v) for v in op.operands[op.FIXED_OPERANDS :]}
    if constants := {v: int(value) for v, value in known.items() if value is not None}:
        op.substitute(constants)
    if isinstance(op, ForOp):
        op.set_bounds(largest(op.lower), smallest(op.upper))
    elif not all(index.is_linear for index in op.expressions.data):
        op.set_indices(index.simplify(ranges_in(op)) for index in op.indices)


def _simplify_test(op: TestOp) -> None:
    intervals = {index: index.interval(ranges_in(op)) for index in op.indices}
    undecided = [index for index, interval in intervals.items() if interval.low < 0]
    if undecided and is_asserted(op):
        return  # Analyses read it as a fact, in the form that it has.
    if undecided and all(interval.high >= 0 for interval in intervals.values()):
        op.set_indices(undecided)
    else:
        replace(op, [Builder.before(op).value(scalar_constant(not undecided, i1))])


def _extremum(select: arith.SelectOp) -> str | None:
    """The op that does the same, if `select` takes one of the two integers that it compares."""
    test = select.cond.owner
    if not isinstance(test, arith.CmpiOp) or not isinstance(select.lhs.type, IntegerType):
        return None
    names = _EXTREMA.get(predicate_of(test) or "", ())
    for name, compared in zip(names, ((test.lhs, test.rhs), (test.rhs, test.lhs)), strict=False):
        if all(map(_is_same, compared, (select.lhs, select.rhs))):
            return f"arith.{name}"
    return None


def _is_same(first: SSAValue, second: SSAValue) -> bool:
    a, b = first.owner, second.owner
    if isinstance(a, arith.ConstantOp) and isinstance(b, arith.ConstantOp):
        return a.properties == b.properties
    return first is second


def _dissolve(op: Operation, contents: list[Operation]) -> None:
    Builder.before(op).move(contents)
    erase(op)
