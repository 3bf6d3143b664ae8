"""Index expressions as affine maps and sets, and where MLIR allows those."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce

from xdsl.dialects import arith
from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSet,
    AffineSymExpr,
)

from irc.dialects.affine import IndexOp, TestOp
from irc.dialects.building import Builder
from irc.dialects.elements import INDEX
from irc.frontends.export.ops import Rule, constant, elementwise, upstream
from irc.index import Division, Index, Mod

_AFFINE_LOOPS = ("affine.for", "affine.parallel")


def is_affine(indices: Iterable[Index]) -> bool:
    """Whether `affine`'s loops, branches and accesses may use every variable."""
    return all(_is_symbol(v) or _is_dimension(v) for index in indices for v in index.variables)


def _is_symbol(value: SSAValue) -> bool:
    """A symbol has one value for the whole of a call."""
    owner = value.owner
    return isinstance(owner, arith.ConstantOp) or isinstance(owner.parent_op(), FuncOp)


def _is_dimension(value: SSAValue) -> bool:
    if isinstance(owner := value.owner, Operation) and owner.name == "affine.apply":
        return all(_is_symbol(operand) or _is_counter(operand) for operand in owner.operands)
    return _is_counter(value)


def _is_counter(value: SSAValue) -> bool:
    block = value.owner
    loop = block.parent_op() if isinstance(block, Block) else None
    if loop is None or loop.name not in _AFFINE_LOOPS:
        return False
    # What follows the first argument of an `affine.for` is carried between iterations.
    return loop.name == "affine.parallel" or value is loop.regions[0].block.args[0]


def map_of(indices: Sequence[Index]) -> tuple[AffineMapAttr, list[SSAValue]]:
    """A map with a result for each of `indices`, and its operands."""
    variables = dict.fromkeys(v for index in indices for v in index.variables)
    dims = [v for v in variables if not _is_symbol(v)]
    symbols = [v for v in variables if _is_symbol(v)]
    leaves: dict[SSAValue, AffineExpr] = {v: AffineDimExpr(n) for n, v in enumerate(dims)}
    leaves |= {v: AffineSymExpr(n) for n, v in enumerate(symbols)}
    results = tuple(_expression(index, leaves) for index in indices)
    return AffineMapAttr(AffineMap(len(dims), len(symbols), results)), dims + symbols


def set_of(non_negative: Sequence[Index]) -> tuple[AffineSetAttr, list[SSAValue]]:
    attribute, operands = map_of(non_negative or [Index()])
    map, zero = attribute.data, AffineConstantExpr(0)
    constraints = tuple(
        AffineConstraintExpr(AffineConstraintKind.ge, side, zero, canonicalize=False)
        for side in map.results
    )
    return AffineSetAttr(AffineSet(map.num_dims, map.num_symbols, constraints)), operands


def _expression(index: Index, leaves: Mapping[SSAValue, AffineExpr]) -> AffineExpr:
    """Builds raw nodes, since xDSL's operators miscompute some expressions."""

    def by(kind: AffineBinaryOpKind, left: AffineExpr, number: int) -> AffineExpr:
        return AffineBinaryOpExpr(kind, left, AffineConstantExpr(number))

    terms: list[AffineExpr] = []
    for atom, weight in index.terms.items():
        if isinstance(atom, Division):
            kind = AffineBinaryOpKind.Mod if isinstance(atom, Mod) else AffineBinaryOpKind.FloorDiv
            term = by(kind, _expression(atom.dividend, leaves), atom.divisor)
        else:
            term = leaves[atom]
        terms.append(term if weight == 1 else by(AffineBinaryOpKind.Mul, term, weight))
    if index.constant or not terms:
        terms.append(AffineConstantExpr(index.constant))
    return reduce(partial(AffineBinaryOpExpr, AffineBinaryOpKind.Add), terms)


def value_of(builder: Builder, index: Index) -> SSAValue:
    """`affine.apply` takes any operands, and unlike `arith` it has irc's `mod`."""
    if isinstance(index.variable, SSAValue):
        return index.variable
    if index.is_constant:
        return constant(builder, index.constant)
    return _applied(builder, "affine.apply", [index])


def values_of(builder: Builder, indices: Iterable[Index]) -> list[SSAValue]:
    return [value_of(builder, index) for index in indices]


def extremum_of(builder: Builder, name: str, indices: Sequence[Index]) -> SSAValue:
    """The `affine.min` or the `affine.max` of one expression or more."""
    return _applied(builder, name, indices) if indices[1:] else value_of(builder, indices[0])


def _applied(builder: Builder, name: str, indices: Sequence[Index]) -> SSAValue:
    map, operands = map_of(indices)
    return builder.value(upstream(name, operands, [INDEX], map=map))


def all_hold(builder: Builder, non_negative: Sequence[Index]) -> SSAValue:
    if not non_negative:
        return constant(builder, 1, i1)
    sides = extremum_of(builder, "affine.min", non_negative), constant(builder, 0)
    return elementwise(builder, "arith.cmpi", sides, predicate="sge")


RULES: dict[type[Operation], Rule] = {
    IndexOp: lambda op, builder: values_of(builder, op.indices),
    TestOp: lambda op, builder: [all_hold(builder, op.indices)],
}
