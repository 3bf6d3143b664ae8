"""Upstream's index values and affine maps as `Index` expressions, and back to values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)

from irc.analysis.sizes import is_counter, is_size, symbol_range
from irc.dialects.affine import DimOp, IndexOp
from irc.dialects.building import Builder
from irc.dialects.elements import INDEX
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import canonical
from irc.dialects.sizes import value_of as value_of
from irc.dialects.upstream.maps import excess_of
from irc.frontends.upstream.rules import producer_of, property_of
from irc.index import Index, Interval
from irc.limits import MAX_SYMBOL

_DEEPEST_LOOK = 24
"""How many ops in a row are looked through. What lies behind them stays a variable."""

_LARGEST_WEIGHT = 1 << 62
"""Past this, arithmetic stays in ops, which wrap."""

_AFFINE: dict[str, Callable[[Index, Index], Index | None]] = {
    "arith.addi": lambda a, b: a + b,
    "arith.subi": lambda a, b: a - b,
    "arith.muli": lambda a, b: (
        a * b.constant if b.is_constant else b * a.constant if a.is_constant else None
    ),
    "arith.floordivsi": lambda a, b: a // b.constant if _is_divisor(b) else None,
    "arith.ceildivsi": lambda a, b: a.ceildiv(b.constant) if _is_divisor(b) else None,
    **dict.fromkeys(
        ("arith.divsi", "arith.divui"),
        lambda a, b: a // b.constant if _is_divisor(b) and _is_sum_of_sizes(a) else None,
    ),
}
"""What each op on indices gives, or None where that is not affine."""

_OP_FOR_KIND = {
    AffineBinaryOpKind.Add: "arith.addi",
    AffineBinaryOpKind.Mul: "arith.muli",
    AffineBinaryOpKind.FloorDiv: "arith.floordivsi",
    AffineBinaryOpKind.CeilDiv: "arith.ceildivsi",
}


def _is_divisor(index: Index) -> bool:
    return index.is_constant and index.constant > 0


def _is_sum_of_sizes(index: Index) -> bool:
    return index.constant >= 0 and all(is_size(atom) and w > 0 for atom, w in index.terms.items())


def _before_round_trip(value: SSAValue) -> SSAValue | None:
    """The index that `value` was before a cast to i64 and back."""
    back = producer_of(value, "arith.index_cast")
    there = back and producer_of(back.operands[0], "arith.index_cast")
    return (
        there.operands[0]
        if there and value.type == INDEX and there.result_types == (i64,)
        else None
    )


def integer_of(value: SSAValue) -> int | None:
    """What `value` holds, if it is an integer constant."""
    constant = producer_of(value, "arith.constant")
    attribute = constant and property_of(constant, "value")
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None


def index_of(value: SSAValue | int) -> Index:
    """`value` as an expression, seen through the affine arithmetic that made it."""

    @cache
    def look(value: SSAValue, depth: int) -> Index:
        op, found = value.owner, None
        if (integer := integer_of(value)) is not None:
            return Index.of(integer)
        if isinstance(op, DimOp):
            return canonical(value)
        if depth and isinstance(op, IndexOp):
            found = op.indices[0]
        elif depth and (original := _before_round_trip(value)) is not None:
            found = look(original, depth - 1)
        elif depth and isinstance(op, Operation) and op.name in _AFFINE:
            a, b = (look(operand, depth - 1) for operand in op.operands)
            found = None if "div" in op.name and _may_wrap(a) else _AFFINE[op.name](a, b)
        return found if found is not None and _is_small(found) else Index.of(value)

    return Index.of(value) if isinstance(value, int) else look(value, _DEEPEST_LOOK)


def _may_wrap(index: Index) -> bool:
    """Sums and products survive wrapping, but a quotient of a wrapped value is another number."""

    def ranges(variable: object) -> Interval:
        return Interval(-MAX_SYMBOL, MAX_SYMBOL) if is_counter(variable) else symbol_range(variable)

    return not index.interval(ranges).within(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)


def _is_small(index: Index) -> bool:
    weights = (index.constant, *index.terms.values())
    is_short = len(index.format(lambda _: "")) < 400
    return is_short and max(map(abs, weights)) < _LARGEST_WEIGHT and not excess_of(index)


def indices_from(values: Iterable[SSAValue | int]) -> list[Index]:
    return [index_of(value) for value in values]


def bounds_from(value: SSAValue, extremum: str) -> list[Index]:
    """The expressions of which `value` is the `extremum`: `arith.minsi` or `arith.maxsi`."""
    leaves, pending, seen = [], [value], set()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        if op := producer_of(value, extremum):
            pending += reversed(op.operands)
        else:
            leaves.append(index_of(value))
    return leaves


def combine(builder: Builder, name: str, a: Index, b: Index) -> Index:
    """The `arith` op `name` on two expressions. It is built only if the result is not affine."""
    found = _AFFINE[name](a, b) if name in _AFFINE else None
    if found is not None and not excess_of(found):
        return found
    return Index.of(builder.value(scalar_op(name, [value_of(builder, a), value_of(builder, b)])))


def extremum_of(builder: Builder, name: str, indices: Iterable[Index]) -> Index:
    return reduce(lambda a, b: combine(builder, name, a, b), indices)


def apply_map(builder: Builder, map: AffineMap, operands: Sequence[SSAValue]) -> list[Index]:
    """The map's results. Products of variables, and divisions by them, become `arith` ops."""
    arguments = indices_from(operands)

    def convert(expression: AffineExpr) -> Index:
        match expression:
            case AffineConstantExpr():
                return Index.of(expression.value)
            case AffineDimExpr():
                return arguments[expression.position]
            case AffineSymExpr():
                return arguments[map.num_dims + expression.position]
        assert isinstance(expression, AffineBinaryOpExpr)
        a, b = convert(expression.lhs), convert(expression.rhs)
        if expression.kind != AffineBinaryOpKind.Mod:
            return combine(builder, _OP_FOR_KIND[expression.kind], a, b)
        if _is_divisor(b) and not excess_of(remainder := a % b.constant):
            return remainder
        return a - combine(builder, "arith.muli", combine(builder, "arith.floordivsi", a, b), b)

    return [convert(result) for result in map.results]
