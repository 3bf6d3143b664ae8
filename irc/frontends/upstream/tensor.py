"""The `tensor` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import wraps

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Block, Operation, SSAValue

from irc.analysis.sizes import describe
from irc.dialects.affine import AllocOp, DimOp, FromTensorOp, LoadOp
from irc.dialects.building import Builder
from irc.dialects.elements import (
    INDEX,
    array_of,
    constant_of,
    element_of,
    scalar_constant,
    shape_of,
    tensor_constant,
)
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import build_shape
from irc.dialects.tensor import AxesOp, ReadOp, ReshapeOp
from irc.frontends.upstream import memref
from irc.frontends.upstream.computes import (
    choose,
    fits_a_compute,
    read,
    read_or,
    scalar_of,
    tabulate,
    zero_of,
)
from irc.frontends.upstream.indices import indices_from, value_of
from irc.frontends.upstream.requirements import common_shape, common_size, require, valid_sizes
from irc.frontends.upstream.rules import (
    Rule,
    Unsupported,
    mixed,
    property_of,
    require_types,
    segments_of,
    yielded_by,
)
from irc.frontends.upstream.shapes import product_of, regrouped_sizes, shape_for
from irc.frontends.upstream.views import Slice, declared_sizes, sizes_of, uncast
from irc.index import Index, linearize


def on_plain_tensors(rule: Rule) -> Rule:
    @wraps(rule)
    def checked(op: Operation, builder: Builder) -> Sequence[SSAValue | None]:
        require_types([*op.result_types, *op.operand_types])
        return rule(op, builder)

    return checked


def as_buffer(tensor: SSAValue, builder: Builder) -> SSAValue:
    """`tensor` for loops to read, made where the tensor is, so outside as many as can be."""
    tensor = uncast(tensor)
    owner = tensor.owner
    following = owner.first_op if isinstance(owner, Block) else owner.next_op
    while isinstance(following, DimOp):
        following = following.next_op
    assert following is not None
    place = Builder.before(following, builder.location)
    while isinstance(following, FromTensorOp):
        if following.source is tensor:
            return following.result
        following = following.next_op
    return place.value(FromTensorOp(tensor))


def as_new_buffer(tensor: SSAValue, builder: Builder) -> SSAValue:
    """A copy of `tensor` for loops to change."""
    buffer = builder.value(AllocOp(element_of(tensor.type), build_shape(builder, sizes_of(tensor))))
    memref.copy(builder, as_buffer(tensor, builder), buffer)
    return buffer


def _extract(op: Operation, builder: Builder) -> list[SSAValue]:
    tensor, indices = uncast(op.operands[0]), indices_from(op.operands[1:])
    require_types([tensor.type])
    if isinstance(op.parent_op(), AxesOp):
        return [read(builder, tensor, indices)]
    return [builder.value(LoadOp(as_buffer(tensor, builder), indices))]


def retyped(op: Operation, builder: Builder, tensor: SSAValue, type: Attribute) -> SSAValue:
    """`tensor` as a value of `type`, which may have a `?` for a static size, or the reverse."""
    if tensor.type == type:
        return tensor
    require_types([tensor.type, type])
    return builder.value(ReshapeOp(tensor, shape_for(op, builder, type, sizes_of(tensor))))


def _cast(op: Operation, builder: Builder) -> list[SSAValue]:
    return [uncast(op.results[0])]


def _empty(op: Operation, builder: Builder) -> list[SSAValue]:
    (type,), sizes = op.result_types, valid_sizes(op, declared_sizes(op, op.operands))
    zero = builder.value(scalar_constant(0, element_of(type)))
    return [tabulate(builder, "zeros", type, sizes, lambda inside, indices: zero)]


def _splat(op: Operation, builder: Builder) -> list[SSAValue]:
    value, *dynamic = op.operands
    sizes = valid_sizes(op, declared_sizes(op, dynamic))
    return [tabulate(builder, "fill", value.type, sizes, lambda inside, indices: value)]


def _regroup(op: Operation, builder: Builder) -> list[SSAValue]:
    shape = build_shape(builder, regrouped_sizes(op, builder))
    return [builder.value(ReshapeOp(_reshapable(op), shape))]


def _reshape(op: Operation, builder: Builder) -> list[SSAValue]:
    source, shape = _reshapable(op), shape_of(op.result_types[0])
    dynamic = [
        _entry(builder, op.operands[1], d) for d, n in enumerate(shape) if n == DYNAMIC_INDEX
    ]
    sizes = valid_sizes(op, declared_sizes(op, dynamic))
    common_size(op, [product_of(builder, sizes_of(source)), product_of(builder, sizes)])
    return [builder.value(ReshapeOp(source, build_shape(builder, sizes)))]


def _reshapable(op: Operation) -> SSAValue:
    source = uncast(op.operands[0])
    require_types([source.type, *op.result_types])
    return source


def _entry(builder: Builder, sizes: SSAValue, dim: int) -> SSAValue:
    """One of a tensor of sizes, as an index."""
    if (known := constant_of(sizes)) is not None:
        return builder.value(scalar_constant(known[dim], INDEX))
    size = builder.value(LoadOp(as_buffer(sizes, builder), [dim]))
    return (
        size if size.type == INDEX else builder.value(scalar_op("arith.index_cast", [size], INDEX))
    )


def _clone_body(op: Operation, builder: Builder, indices: list[Index], guarded: bool) -> SSAValue:
    """What the op's region yields at `indices`. If `guarded`, no read in it can fail."""
    body = op.regions[0].block
    if not fits_a_compute(body):
        raise Unsupported("its body is not straight-line scalar code")
    values: dict[SSAValue, SSAValue] = {
        argument: value_of(builder, index)
        for argument, index in zip(body.args, indices, strict=True)
    }
    for nested in list(body.ops)[:-1]:
        if guarded and nested.name == "cf.assert":
            raise Unsupported("its body holds an assertion")
        if guarded and nested.name == "tensor.extract":
            tensor, *subscripts = (values.get(operand, operand) for operand in nested.operands)
            require_types([tensor.type])
            safe = ReadOp(uncast(tensor), indices_from(subscripts), zero_of(tensor.type))
            safe.location = nested.location
            values[nested.results[0]] = builder.value(safe)
        else:
            builder.insert(nested.clone(values))
    (value,) = yielded_by(op)
    return values.get(value, value)


def _generate(op: Operation, builder: Builder) -> list[SSAValue]:
    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        return _clone_body(op, inside, indices, guarded=False)

    sizes = valid_sizes(op, declared_sizes(op, op.operands))
    return [tabulate(builder, "generate", op.result_types[0], sizes, element)]


def _pad(op: Operation, builder: Builder) -> list[SSAValue]:
    lows = indices_from(mixed(op, "static_low", segments_of(op)[1]))
    highs = indices_from(mixed(op, "static_high", segments_of(op)[2]))
    parts = zip(lows, sizes_of(op.operands[0]), highs, strict=True)
    sizes = valid_sizes(op, _as_declared(op, list(map(Index.sum, parts))))

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        # A compute has no branches, so the padding is found inside the source too.
        padding = _clone_body(op, inside, indices, guarded=True)
        shifted = [index - low for index, low in zip(indices, lows, strict=True)]
        return read_or(inside, op.operands[0], shifted, padding)

    return [tabulate(builder, "pad", op.result_types[0], sizes, element)]


def _as_declared(op: Operation, sizes: Sequence[Index]) -> list[Index]:
    """`sizes`, but for those that the result's type states, which they must equal."""
    pairs = zip(shape_of(op.result_types[0]), sizes, strict=True)
    return [
        size if n == DYNAMIC_INDEX else common_size(op, [Index.of(n), size]) for n, size in pairs
    ]


def _extract_slice(op: Operation, builder: Builder) -> list[SSAValue]:
    part = Slice.of(op, op.results[0])

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        return read(inside, op.operands[0], part.locate(inside, indices))

    sizes = valid_sizes(op, (part.sizes[dim] for dim in part.kept))
    return [tabulate(builder, "slice", op.result_types[0], sizes, element)]


def _insert_slice(op: Operation, builder: Builder) -> list[SSAValue]:
    source, whole = op.operands[:2]
    part = Slice.of(op, source)
    if not all(stride.is_constant and stride.constant for stride in part.strides):
        raise Unsupported("its strides must be constants other than zero")
    common_shape(op, [sizes_of(source), [part.sizes[dim] for dim in part.kept]])
    _require_inside(op, part, whole)

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        subscripts, tests = [], []
        for dim, (index, stride) in enumerate(zip(indices, part.strides, strict=True)):
            distance = (index - part.offsets[dim]) * (1 if stride.constant > 0 else -1)
            step = abs(stride.constant)
            subscripts.append(distance // step)
            tests += [distance, (part.sizes[dim] - 1) * step - distance, -(distance % step)]
        inserted = read(
            inside, source, [subscripts[dim] for dim in part.kept], zero_of(source.type)
        )
        return choose(inside, tests, inserted, read(inside, whole, indices))

    return [tabulate(builder, "insert", whole.type, sizes_of(whole), element)]


def _require_inside(op: Operation, part: Slice, whole: SSAValue) -> None:
    """What is inserted is selected and not stored, so no access would find it out of bounds."""
    dims = zip(part.offsets, part.sizes, part.strides, sizes_of(whole), strict=True)
    for first, count, stride, size in dims:
        last = first + (count - 1) * stride.constant
        low, high = (first, last) if stride.constant > 0 else (last, first)
        message = f"the slice from {describe(low)} to {describe(high)} must lie in {describe(size)}"
        require(
            op,
            [(low, size - 1 - high), *((-n,) for n in part.sizes if n.terms or not n.constant)],
            message,
        )


def _insert(op: Operation, builder: Builder) -> list[SSAValue]:
    scalar, whole, *position = op.operands
    for at, size in zip(indices_from(position), sizes_of(whole), strict=True):
        message = f"the position {describe(at)} must lie in {describe(size)}"
        require(op, [(at, size - 1 - at)], message)

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        distances = [a - b for a, b in zip(indices, indices_from(position), strict=True)]
        tests = [*distances, *(-distance for distance in distances)]
        return choose(inside, tests, scalar, read(inside, whole, indices))

    return [tabulate(builder, "insert", whole.type, sizes_of(whole), element)]


def _concat(op: Operation, builder: Builder) -> list[SSAValue]:
    dim = property_of(op, "dim").value.data
    shapes = [sizes_of(part) for part in op.operands]
    sizes = common_shape(op, (shape[:dim] + shape[dim + 1 :] for shape in shapes))
    sizes.insert(dim, Index.sum(shape[dim] for shape in shapes))

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        found = None
        for part in op.operands:
            value = read(inside, part, indices, zero_of(part.type))
            found = value if found is None else choose(inside, [indices[dim]], value, found)
            indices[dim] -= sizes_of(part)[dim]
        assert found is not None
        return found

    return [tabulate(builder, "concat", op.result_types[0], _as_declared(op, sizes), element)]


def _from_elements(op: Operation, builder: Builder) -> list[SSAValue]:
    (type,) = op.result_types
    constants = [array_of(c) for c in map(scalar_of, op.operands) if c is not None]
    if len(constants) == len(op.operands):
        array = np.array(constants).reshape(shape_of(type))
        return [builder.value(tensor_constant(array, element_of(type)))]

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        position, found = linearize(indices, shape_of(type)), op.operands[0]
        for number, value in enumerate(op.operands[1:], 1):
            found = choose(inside, [position - number], value, found)
        return found

    return [tabulate(builder, "elements", type, indices_from(shape_of(type)), element)]


RULES: dict[str, Rule] = {
    "tensor.cast": _cast,
    "tensor.dim": memref.dim,
    "tensor.extract": _extract,
    "tensor.collapse_shape": _regroup,
    "tensor.expand_shape": _regroup,
    "tensor.reshape": _reshape,
    "tensor.empty": on_plain_tensors(_empty),
    "tensor.splat": on_plain_tensors(_splat),
    "tensor.from_elements": on_plain_tensors(_from_elements),
    "tensor.generate": on_plain_tensors(_generate),
    "tensor.pad": on_plain_tensors(_pad),
    "tensor.concat": on_plain_tensors(_concat),
    "tensor.extract_slice": on_plain_tensors(_extract_slice),
    "tensor.insert_slice": on_plain_tensors(_insert_slice),
    "tensor.insert": on_plain_tensors(_insert),
}
