"""Affine maps as index expressions.

xDSL's operators on affine expressions miscompute some of them, so a map is only storage: a tree of
raw nodes, as it was written.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)

from irc.index import Division, Index, Variable
from irc.limits import MAX_NESTED_DIVISIONS
from irc.wording import counted

_DIVISIONS = {
    AffineBinaryOpKind.FloorDiv: Index.__floordiv__,
    AffineBinaryOpKind.CeilDiv: Index.ceildiv,
    AffineBinaryOpKind.Mod: Index.__mod__,
}


def indices_of(
    affine_map: AffineMap | AffineMapAttr, dims_and_symbols: Sequence[Index | int | Variable]
) -> tuple[Index, ...]:
    """The map's results, given what each dimension and then each symbol stands for.

    Raises ValueError for a product of two variables, a divisor that is not a positive constant, or
    a result that is past a limit.
    """
    data = affine_map.data if isinstance(affine_map, AffineMapAttr) else affine_map
    count = data.num_dims + data.num_symbols
    if len(dims_and_symbols) != count:
        raise ValueError(f"the map takes {counted(count, 'value')}, got {len(dims_and_symbols)}")
    values = [Index.of(value) for value in dims_and_symbols]
    dims, symbols = values[: data.num_dims], values[data.num_dims :]
    return tuple(index_of(result, dims, symbols) for result in data.results)


def index_of(expression: AffineExpr, dims: Sequence[Index], symbols: Sequence[Index]) -> Index:
    """One expression of a map or a set. It raises as `indices_of` does."""
    match expression:
        case AffineConstantExpr():
            return Index.of(expression.value)
        case AffineDimExpr():
            return dims[expression.position]
        case AffineSymExpr():
            return symbols[expression.position]
    assert isinstance(expression, AffineBinaryOpExpr)
    left, right = index_of(expression.lhs, dims, symbols), index_of(expression.rhs, dims, symbols)
    index = _combined(expression.kind, left, right)
    if excess := excess_of(index):
        raise ValueError(excess)
    return index


def excess_of(index: Index) -> str | None:
    """What keeps `index` from being a subscript, if its dividends are fit to be."""
    divisors = (atom.divisor for atom in index.terms if isinstance(atom, Division))
    if max(map(abs, (index.constant, *index.terms.values(), *divisors))) >= 1 << 63:
        return "the constants of an index combine to a number that is out of range for i64"
    if _nested_divisions(index) > MAX_NESTED_DIVISIONS:
        return f"divisions nest deeper than the limit of {MAX_NESTED_DIVISIONS}"
    return None


def _nested_divisions(index: Index) -> int:
    dividends = (atom.dividend for atom in index.terms if isinstance(atom, Division))
    return max((1 + _nested_divisions(dividend) for dividend in dividends), default=0)


def _combined(kind: AffineBinaryOpKind, left: Index, right: Index) -> Index:
    if kind == AffineBinaryOpKind.Add:
        return left + right
    if kind == AffineBinaryOpKind.Mul:
        if not (left.is_constant or right.is_constant):
            raise ValueError("an index multiplies two variables; one factor must be a constant")
        return right * left.constant if left.is_constant else left * right.constant
    if not right.is_constant:
        raise ValueError("an index is divided by a variable; a divisor must be a constant")
    return _DIVISIONS[kind](left, right.constant)


def projection(rank: int, dims: Iterable[int]) -> AffineMapAttr:
    """The map that picks `dims` from `rank` dimensions."""
    return AffineMapAttr(AffineMap(rank, 0, tuple(map(AffineDimExpr, dims))))
