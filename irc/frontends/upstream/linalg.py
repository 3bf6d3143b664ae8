"""The `linalg` dialect."""

from __future__ import annotations

from math import inf

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation, SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import element_of, is_float, scalar_constant, shape_of
from irc.dialects.layout import Layout, PackOp, UnpackOp
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import build_shape
from irc.dialects.tensor import ReduceOp, YieldOp
from irc.dialects.upstream.linalg import STRUCTURED
from irc.frontends.upstream.computes import read, read_or, tabulate
from irc.frontends.upstream.requirements import common_shape, common_size
from irc.frontends.upstream.rules import Rule, Unsupported, integers_of, property_of, segments_of
from irc.frontends.upstream.structured import import_structured
from irc.frontends.upstream.tensor import on_plain_tensors
from irc.frontends.upstream.views import sizes_of
from irc.index import Index


def _source_of(op: Operation) -> SSAValue:
    if not op.results:
        raise Unsupported("it compiles on tensors only")
    return op.operands[0]


def _softmax(op: Operation, builder: Builder) -> list[SSAValue]:
    """exp(x - max x) / sum exp(x - max x)"""
    source, dim = _source_of(op), property_of(op, "dimension").value.data
    type, scalar, shape = source.type, element_of(source.type), sizes_of(source)
    if not is_float(type):
        raise Unsupported(f"it needs floats, got {scalar}")
    shape = common_shape(op, [shape, sizes_of(op.operands[1])])
    (length,) = build_shape(builder, [shape[dim]])

    def reduced(stage: str, tensor: SSAValue, combiner: str, start: float) -> SSAValue:
        def element(inside: Builder, indices: list[Index]) -> SSAValue:
            initial = inside.value(scalar_constant(start, scalar))
            reduce = inside.insert(ReduceOp({"along": length}, [initial], [combiner]))
            body, (axis,) = inside.inside(reduce), map(Index.of, reduce.axes)
            body.insert(YieldOp([read(body, tensor, [*indices[:dim], axis, *indices[dim:]])]))
            return reduce.results[0]

        return tabulate(builder, stage, scalar, shape[:dim] + shape[dim + 1 :], element)

    def against(
        inside: Builder, name: str, tensor: SSAValue, totals: SSAValue, indices: list[Index]
    ) -> SSAValue:
        row = indices[:dim] + indices[dim + 1 :]
        return inside.value(
            scalar_op(name, [read(inside, tensor, indices), read(inside, totals, row)])
        )

    def exponential(inside: Builder, indices: list[Index]) -> SSAValue:
        shifted = against(inside, "arith.subf", source, largest, indices)
        return inside.value(scalar_op("math.exp", [shifted]))

    def share(inside: Builder, indices: list[Index]) -> SSAValue:
        return against(inside, "arith.divf", powers, total, indices)

    largest = reduced("max", source, "maximumf", -inf)
    powers = tabulate(builder, "exp", type, shape, exponential)
    total = reduced("sum", powers, "addf", 0)
    return [tabulate(builder, "softmax", type, shape, share)]


def _layout_of(op: Operation, plain: SSAValue, packed: SSAValue) -> Layout:
    """The tiles are taken from the packed type, since the op may give them as operands."""
    rank = len(shape_of(plain.type))
    blocks = zip(integers_of(op, "inner_dims_pos"), shape_of(packed.type)[rank:], strict=True)
    layout = Layout(tuple(blocks), tuple(integers_of(op, "outer_dims_perm") or range(rank)))
    cut = [n for dim, size in layout.blocks for n in (shape_of(plain.type)[dim], size)]
    if DYNAMIC_INDEX in cut:
        raise Unsupported("a tile, and the dimension that it cuts, must have static sizes")
    if any(size == 0 for _, size in layout.blocks):
        raise Unsupported("a tile is empty")
    if layout.packed_shape(shape_of(plain.type)) != list(shape_of(packed.type)):
        raise Unsupported(f"{packed.type} is not {plain.type} cut into tiles")
    before, after = sizes_of(plain), sizes_of(packed)
    for dim, size in zip(layout.order, after, strict=False):
        if dim not in dict(layout.blocks):
            common_size(op, [before[dim], size])
    return layout


def _pack(op: Operation, builder: Builder) -> list[SSAValue]:
    source, packed = _source_of(op), op.operands[1]
    layout, padding = _layout_of(op, source, packed), segments_of(op)[2]
    if not padding or all(shape_of(source.type)[dim] % size == 0 for dim, size in layout.blocks):
        return [builder.value(PackOp("pack", source, layout, shape_of(packed.type)))]

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        return read_or(inside, source, layout.plain_indices(indices), padding[0])

    return [tabulate(builder, "pack", packed.type, sizes_of(packed), element)]


def _unpack(op: Operation, builder: Builder) -> list[SSAValue]:
    source, plain = _source_of(op), op.operands[1]
    layout = _layout_of(op, plain, source)
    return [builder.value(UnpackOp("unpack", source, layout, shape_of(plain.type)))]


RULES: dict[str, Rule] = {
    **dict.fromkeys(STRUCTURED, import_structured),
    "linalg.softmax": on_plain_tensors(_softmax),
    "linalg.pack": on_plain_tensors(_pack),
    "linalg.unpack": on_plain_tensors(_unpack),
}
