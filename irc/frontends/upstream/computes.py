"""Building `irc_tensor.compute` ops, and moving upstream's scalar bodies into them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from irc.dialects.affine import IndexOp, TestOp
from irc.dialects.building import Builder
from irc.dialects.elements import (
    ELEMENT_TYPES,
    array_of,
    element_of,
    scalar_attribute,
    scalar_constant,
    shape_of,
)
from irc.dialects.indexed import Scalar
from irc.dialects.scalars import SCALAR_OPS, scalar_op
from irc.dialects.sizes import build_shape
from irc.dialects.tensor import ComputeOp, ReadOp, ReshapeOp, YieldOp
from irc.frontends.upstream.names import axis_names
from irc.frontends.upstream.rules import producer_of, property_of
from irc.frontends.upstream.views import sizes_of, uncast
from irc.index import Index

Element = Callable[[Builder, list[Index]], SSAValue]
"""Builds the element at some subscripts."""

_BODY_OPS = {
    *SCALAR_OPS,
    *("arith.constant", "arith.index_castui", "cf.assert", "linalg.index"),
    *("math.clampf", "math.isfinite", "math.isinf", "math.isnan", "math.isnormal"),
    *("math.ipowi", "math.sincos"),
    *("tensor.extract", "tensor.dim", "affine.apply", "affine.min", "affine.max"),
    *(ReadOp.name, IndexOp.name, TestOp.name),
}


def fits_a_compute(body: Block) -> bool:
    """Whether all but the terminator is, or imports as, straight-line scalar code."""
    return all(
        op.name in _BODY_OPS and all(type in ELEMENT_TYPES for type in op.result_types)
        for op in list(body.ops)[:-1]
    )


def tabulate(
    builder: Builder, stage: str, type: Attribute, sizes: Sequence[Index], element: Element
) -> SSAValue:
    """The tensor with the elements of `type` that has `element` at each position."""
    axes = dict(zip(axis_names(len(sizes)), build_shape(builder, sizes), strict=True))
    compute = builder.insert(ComputeOp(stage, axes, [element_of(type)]))
    inside = builder.inside(compute)
    inside.insert(YieldOp([element(inside, [Index.of(axis) for axis in compute.axes])]))
    return compute.results[0]


def zero_of(type: Attribute) -> Scalar:
    zero: Scalar = scalar_attribute(0, element_of(type))
    return zero


def scalar_of(value: SSAValue) -> Scalar | None:
    """The attribute of a scalar constant."""
    constant = producer_of(value, "arith.constant")
    return None if constant is None else property_of(constant, "value")


def read(
    builder: Builder, tensor: SSAValue, indices: Iterable[Index], fallback: Scalar | None = None
) -> SSAValue:
    return builder.value(ReadOp(uncast(tensor), indices, fallback))


def element_at(builder: Builder, tensor: SSAValue, indices: Iterable[Index]) -> SSAValue:
    """Like `read`, but of a fill or a splat it gives the scalar itself."""
    source = tensor
    while isinstance(source.owner, ReshapeOp):
        source = source.owner.source
    if isinstance(fill := source.owner, ComputeOp) and len(fill.body.block.ops) == 1:
        scalar = fill.yielded[fill.results.index(source)]
        if scalar not in fill.axes:
            return scalar
    constant = producer_of(source, "arith.constant")
    if constant and _is_splat(dense := property_of(constant, "value")):
        return builder.value(scalar_constant(array_of(dense).flat[0], element_of(dense.type)))
    return read(builder, tensor, indices)


def _is_splat(dense: Attribute) -> bool:
    if not isinstance(dense, DenseIntOrFPElementsAttr) or 0 in shape_of(dense.type):
        return False
    data, width = dense.data.data, array_of(dense).itemsize
    return data.startswith(memoryview(data)[width:])


def choose(
    builder: Builder, non_negative: Iterable[Index], then: SSAValue, otherwise: SSAValue
) -> SSAValue:
    """`then` where no expression is negative."""
    tests = [i for i in non_negative if not (i.is_constant and i.constant >= 0)]
    if not tests:
        return then
    return builder.value(scalar_op("arith.select", [builder.value(TestOp(tests)), then, otherwise]))


def read_or(
    builder: Builder, tensor: SSAValue, indices: Sequence[Index], otherwise: SSAValue
) -> SSAValue:
    """An element of `tensor`, or `otherwise` outside it."""
    if (constant := scalar_of(otherwise)) is not None:
        return read(builder, tensor, indices, constant)
    inside = read(builder, tensor, indices, zero_of(tensor.type))
    ends = [size - 1 - index for index, size in zip(indices, sizes_of(tensor), strict=True)]
    return choose(builder, [*indices, *ends], inside, otherwise)


def slice_of(body: Block, wanted: Iterable[SSAValue]) -> tuple[list[Operation], set[SSAValue]]:
    """The ops of a straight-line body that lead to `wanted` or assert, and the values they use."""
    live, ops = set(wanted), []
    for op in list(body.ops)[-2::-1]:
        if not op.results or not live.isdisjoint(op.results):
            live.update(op.operands)
            ops.append(op)
    return ops[::-1], live
