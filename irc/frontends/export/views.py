"""The sizes of a buffer, and the same memory under other shapes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    MemRefType,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from irc.dialects.affine import ViewOp
from irc.dialects.building import Builder
from irc.dialects.elements import INDEX, shape_of
from irc.dialects.upstream.attributes import dense_array, integer_list
from irc.frontends.export.buffers import in_place_of
from irc.frontends.export.ops import Rule, constant, elementwise, segments, upstream
from irc.index import Index


def sizes_at_definition(builder: Builder, buffer: SSAValue) -> list[Index]:
    """Run-time sizes are read where the buffer is made, which may let them be symbols."""
    owner, location = buffer.owner, builder.location
    there = Builder.at_start(owner, location) if isinstance(owner, Block) else Builder.after(owner)
    return [
        Index.of(size_of(there, buffer, dim) if size == DYNAMIC_INDEX else size)
        for dim, size in enumerate(shape_of(buffer.type))
    ]


def size_of(builder: Builder, buffer: SSAValue, dim: int) -> SSAValue:
    return builder.value(upstream("memref.dim", [buffer, constant(builder, dim)], [INDEX]))


def _reshaped(type: Any, shape: Iterable[int]) -> Attribute:
    return MemRefType(type.element_type, shape, memory_space=type.memory_space)


def _flat_size(shape: Sequence[int]) -> int:
    return DYNAMIC_INDEX if DYNAMIC_INDEX in shape else prod(shape)


def _regrouped(
    builder: Builder, buffer: SSAValue, shape: Sequence[int], *sizes: SSAValue
) -> SSAValue:
    """Changes the rank from 1, or to 1."""
    low, high = sorted([len(shape_of(buffer.type)), len(shape)])
    if low == high:
        return buffer
    properties: dict[str, Attribute] = {
        "reassociation": ArrayAttr([integer_list(range(high))] * low)
    }
    name = "memref.collapse_shape"
    if len(shape) == high:
        name, properties["static_output_shape"] = "memref.expand_shape", dense_array(shape)
    type = _reshaped(buffer.type, shape)
    return builder.value(upstream(name, [buffer, *sizes], [type], (), **properties))


def flattened(builder: Builder, buffer: SSAValue) -> SSAValue:
    return _regrouped(builder, buffer, [_flat_size(shape_of(buffer.type))])


def _view(op: ViewOp, builder: Builder) -> list[SSAValue]:
    shape = shape_of(op.result.type)
    # MLIR 22 lowers `expand_shape` by dividing the whole by the static sizes to find the other one.
    if len(op.dynamic_sizes) > 1 or (op.dynamic_sizes and 0 in shape):
        return [in_place_of(op, _reinterpreted(builder, op.source, shape, op.dynamic_sizes))]
    flat = flattened(builder, op.source)
    if flat.type != (type := _reshaped(flat.type, [_flat_size(shape)])):
        flat = builder.value(upstream("memref.cast", [flat], [type]))
    return [in_place_of(op, _regrouped(builder, flat, shape, *op.dynamic_sizes))]


def _reinterpreted(
    builder: Builder, buffer: SSAValue, shape: Sequence[int], sizes: Sequence[SSAValue]
) -> SSAValue:
    static = [_flat_size(shape[dim + 1 :]) for dim in range(len(shape))]
    strides = []
    for dim in range(static.count(DYNAMIC_INDEX)):
        inner = shape[dim + 1 :]
        stride = constant(builder, prod(size for size in inner if size != DYNAMIC_INDEX))
        for size in sizes[-inner.count(DYNAMIC_INDEX) :]:
            stride = elementwise(builder, "arith.muli", [stride, size])
        strides.append(stride)
    cast = upstream(
        "memref.reinterpret_cast",
        [buffer, *sizes, *strides],
        [_reshaped(buffer.type, shape)],
        static_offsets=dense_array([0]),
        static_sizes=dense_array(shape),
        static_strides=dense_array(static),
        operandSegmentSizes=segments(1, 0, len(sizes), len(strides)),
    )
    return builder.value(cast)


RULES: dict[type[Operation], Rule] = {ViewOp: _view}
