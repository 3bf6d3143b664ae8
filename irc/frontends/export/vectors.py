"""`irc_vector` as upstream's `vector`. A 2-D vector is loaded and stored row by row."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import f64, i1
from xdsl.ir import Attribute, Operation, SSAValue

from irc.dialects import vector
from irc.dialects.building import Builder
from irc.dialects.elements import element_of, scalar_attribute, shape_of, vector_of
from irc.dialects.indexed import Lane, Scalar
from irc.dialects.scalars import identity_of, predicate_of
from irc.dialects.upstream.attributes import dense_array, enum_attribute
from irc.frontends.export.accesses import guards_of, load, store
from irc.frontends.export.indices import value_of, values_of
from irc.frontends.export.lanes import broadcast, mask_of, varies, vector_index
from irc.frontends.export.ops import Rule, constant, elementwise, upstream
from irc.frontends.export.views import flattened, sizes_at_definition
from irc.index import Index

_KINDS = {
    "addf": "add", "addi": "add", "mulf": "mul", "muli": "mul",
    "andi": "and", "ori": "or", "xori": "xor",
}  # fmt: skip
"""The combiners that have another name in `vector.reduction`."""

_ONE_DIMENSIONAL = ("math.absi", "math.ctlz", "math.cttz")
"""MLIR 22 cannot lower these on a 2-D vector."""


def _at(indices: Sequence[Index], lane: Lane, position: int) -> list[Index]:
    return [index.substitute({lane: position}) for index in indices]


def _is_packed(buffer: SSAValue) -> bool:
    """An `i1` takes a byte in a memref and a bit in a vector, so it moves one lane at a time."""
    return element_of(buffer.type) == i1


def _is_contiguous(indices: Sequence[Index]) -> bool:
    strides = [index.stride(Lane.LANE) for index in indices]
    return strides == [0] * (len(indices) - 1) + [1]


def _load(op: vector.LoadOp, builder: Builder) -> list[SSAValue]:
    *rows, count = shape = shape_of(op.result.type)

    def row(number: int) -> SSAValue:
        return _load_row(builder, op.buffer, _at(op.indices, Lane.ROW, number), count, op.fallback)

    if not rows:
        return [row(0)]
    whole = broadcast(builder, row(0), shape)
    if any(Lane.ROW in index.variables for index in op.indices):
        for number in range(1, rows[0]):
            operands, position = [row(number), whole], dense_array([number])
            whole = builder.value(
                upstream("vector.insert", operands, [whole.type], static_position=position)
            )
    return [whole]


def _load_row(
    builder: Builder,
    buffer: SSAValue,
    indices: Sequence[Index],
    count: int,
    fallback: Scalar | None,
) -> SSAValue:
    element = element_of(buffer.type)

    def result(name: str, *operands: SSAValue) -> SSAValue:
        return builder.value(upstream(f"vector.{name}", operands, [vector_of(element, [count])]))

    if not any(map(varies, indices)):
        return broadcast(builder, load(builder, buffer, indices, fallback), [count])
    if _is_packed(buffer):
        lanes = (load(builder, buffer, _at(indices, Lane.LANE, n), fallback) for n in range(count))
        return result("from_elements", *lanes)
    if _is_contiguous(indices):
        name, place = "maskedload", [buffer, *values_of(builder, _at(indices, Lane.LANE, 0))]
        if fallback is None:
            return result("load", *place)
    else:
        name, place = "gather", _scattered_place(builder, buffer, indices, count)
    guards = [] if fallback is None else guards_of(builder, buffer, indices)
    default = arith.ConstantOp(scalar_attribute(0, element) if fallback is None else fallback)
    defaults = broadcast(builder, builder.value(default), [count])
    return result(name, *place, mask_of(builder, guards, [count]), defaults)


def _scattered_place(
    builder: Builder, buffer: SSAValue, indices: Sequence[Index], count: int
) -> list[SSAValue]:
    """The buffer, start and offsets of a gather or scatter, which moves along one dimension."""
    sizes = sizes_at_definition(builder, buffer)
    position = indices[0]
    if all(size.is_constant for size in sizes[1:]):
        for index, size in zip(indices[1:], sizes[1:], strict=True):
            position = position * size.constant + index
        offsets = vector_index(builder, position, [count])
    else:
        offsets = vector_index(builder, position, [count])
        for index, size in zip(indices[1:], sizes[1:], strict=True):
            factor = broadcast(builder, value_of(builder, size), [count])
            scaled = elementwise(builder, "arith.muli", [offsets, factor])
            term = vector_index(builder, index, [count])
            offsets = elementwise(builder, "arith.addi", [scaled, term])
    return [flattened(builder, buffer), constant(builder, 0), offsets]


def _store(op: vector.StoreOp, builder: Builder) -> list[SSAValue]:
    *rows, _ = shape_of(op.value.type)
    for number in range(prod(rows)):
        row = _extract(builder, op.value, number) if rows else op.value
        _store_row(builder, row, op.buffer, _at(op.indices, Lane.ROW, number))
    return []


def _store_row(builder: Builder, row: SSAValue, buffer: SSAValue, indices: Sequence[Index]) -> None:
    (count,) = shape_of(row.type)
    # Where two lanes share an element the later one wins, which a scatter does not promise.
    if _is_packed(buffer) or not any(index.stride(Lane.LANE) for index in indices):
        for lane in range(count):
            store(builder, _extract(builder, row, lane), buffer, _at(indices, Lane.LANE, lane))
    elif _is_contiguous(indices):
        start = values_of(builder, _at(indices, Lane.LANE, 0))
        builder.insert(upstream("vector.store", [row, buffer, *start]))
    else:
        place = _scattered_place(builder, buffer, indices, count)
        builder.insert(upstream("vector.scatter", [*place, mask_of(builder, [], [count]), row]))


def _extract(builder: Builder, whole: SSAValue, position: int) -> SSAValue:
    element, rest = element_of(whole.type), shape_of(whole.type)[1:]
    type, where = vector_of(element, rest) if rest else element, dense_array([position])
    return builder.value(upstream("vector.extract", [whole], [type], static_position=where))


def _cast(builder: Builder, value: SSAValue, shape: Sequence[int]) -> SSAValue:
    type = vector_of(element_of(value.type), shape)
    if type == value.type:
        return value
    return builder.value(upstream("vector.shape_cast", [value], [type]))


def _flat(builder: Builder, value: SSAValue) -> SSAValue:
    return _cast(builder, value, [prod(shape_of(value.type))])


def _reduce(op: vector.ReduceOp, builder: Builder) -> list[SSAValue]:
    operands, element, combiner = [_flat(builder, op.source)], op.result.type, op.combiner.data
    if combiner == "addf":  # Upstream would start from +0, and so lose the sign of a sum of -0.
        start = scalar_attribute(identity_of(combiner, element), element)
        operands.append(builder.value(arith.ConstantOp(start)))
    kind = enum_attribute("vector.kind", _KINDS.get(combiner, combiner))
    return [builder.value(upstream("vector.reduction", operands, [element], kind=kind))]


def _integer_power(builder: Builder, base: SSAValue, exponent: SSAValue) -> SSAValue:
    """MLIR cannot lower `math.fpowi` on vectors, so this spells out what irc computes."""
    wide = vector_of(f64, shape_of(base.type))

    def cast(name: str, value: SSAValue, type: Attribute) -> SSAValue:
        return value if value.type == type else elementwise(builder, name, [value], type)

    operands = cast("arith.extf", base, wide), cast("arith.sitofp", exponent, wide)
    return cast("arith.truncf", elementwise(builder, "math.powf", operands), base.type)


def _map(op: vector.MapOp, builder: Builder) -> list[SSAValue]:
    name = op.function.data
    if name == "math.fpowi":
        return [_integer_power(builder, *op.arguments)]
    if name in _ONE_DIMENSIONAL:
        flat = elementwise(builder, name, [_flat(builder, value) for value in op.arguments])
        return [_cast(builder, flat, _shape(op))]
    return [elementwise(builder, name, op.arguments, op.result.type, predicate_of(op))]


def _fma(op: vector.FmaOp, builder: Builder) -> list[SSAValue]:
    return [builder.value(upstream("vector.fma", op.operands, op.result_types))]


def _transpose(op: vector.TransposeOp, builder: Builder) -> list[SSAValue]:
    swap = dense_array([1, 0])
    return [
        builder.value(upstream("vector.transpose", [op.source], op.result_types, permutation=swap))
    ]


def _shape(op: Operation) -> tuple[int, ...]:
    return shape_of(op.results[0].type)


RULES: dict[type[Operation], Rule] = {
    vector.LoadOp: _load,
    vector.StoreOp: _store,
    vector.IndexOp: lambda op, builder: [vector_index(builder, op.indices[0], _shape(op))],
    vector.TestOp: lambda op, builder: [mask_of(builder, op.indices, _shape(op))],
    vector.SplatOp: lambda op, builder: [broadcast(builder, op.scalar, _shape(op))],
    vector.MapOp: _map,
    vector.FmaOp: _fma,
    vector.TransposeOp: _transpose,
    vector.ReduceOp: _reduce,
}
