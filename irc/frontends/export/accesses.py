"""Loads and stores of one element."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from irc.dialects.affine import AccumulateOp, LoadOp, PrefetchOp, StoreOp
from irc.dialects.building import Builder
from irc.dialects.elements import element_of
from irc.dialects.indexed import Scalar
from irc.frontends.export.control import branch
from irc.frontends.export.indices import is_affine, map_of, values_of
from irc.frontends.export.ops import Rule, elementwise, upstream
from irc.frontends.export.views import sizes_at_definition
from irc.index import Index


def guards_of(builder: Builder, buffer: SSAValue, indices: Sequence[Index]) -> list[Index]:
    """Expressions that are not negative while `indices` lie inside `buffer`."""
    dims = zip(indices, sizes_at_definition(builder, buffer), strict=True)
    sides = (side for index, size in dims for side in (index, size - 1 - index))
    return [side for side in sides if not (side.is_constant and side.constant >= 0)]


def load(
    builder: Builder, buffer: SSAValue, indices: Sequence[Index], fallback: Scalar | None = None
) -> SSAValue:
    if fallback is None or not (guards := guards_of(builder, buffer, indices)):
        return _access(builder, "load", [buffer], indices).results[0]
    inside, outside = Builder(Block(), builder.location), Builder(Block(), builder.location)
    loaded, default = load(inside, buffer, indices), outside.value(arith.ConstantOp(fallback))
    return branch(builder, guards, (inside.block, [loaded]), (outside.block, [default])).results[0]


def store(builder: Builder, value: SSAValue, buffer: SSAValue, indices: Sequence[Index]) -> None:
    _access(builder, "store", [value, buffer], indices)


def _access(
    builder: Builder, verb: str, fixed: Sequence[SSAValue], indices: Sequence[Index]
) -> Operation:
    types = [element_of(fixed[0].type)] if verb == "load" else []
    if is_affine(indices):
        map, operands = map_of(indices)
        return builder.insert(upstream(f"affine.{verb}", [*fixed, *operands], types, map=map))
    return builder.insert(upstream(f"memref.{verb}", [*fixed, *values_of(builder, indices)], types))


def _store(op: StoreOp, builder: Builder) -> list[SSAValue]:
    store(builder, op.value, op.buffer, op.indices)
    return []


def _accumulate(op: AccumulateOp, builder: Builder) -> list[SSAValue]:
    terms = load(builder, op.buffer, op.indices), op.value
    store(builder, elementwise(builder, f"arith.{op.combiner.data}", terms), op.buffer, op.indices)
    return []


RULES: dict[type[Operation], Rule] = {
    LoadOp: lambda op, builder: [load(builder, op.buffer, op.indices, op.fallback)],
    StoreOp: _store,
    AccumulateOp: _accumulate,
    PrefetchOp: lambda op, builder: [],
}
