"""The `tensor` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import wraps

import numpy as np
from xdsl.ir import Block, Operation, SSAValue

from irc.dialects.affine import FromTensorOp, LoadOp
from irc.dialects.building import Builder
from irc.dialects.elements import (
    array_of,
    element_of,
    scalar_constant,
    shape_of,
    tensor_constant,
)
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
from irc.frontends.upstream.rules import (
    Rule,
    Unsupported,
    mixed,
    property_of,
    require_types,
    segments_of,
    yielded_by,
)
from irc.frontends.upstream.views import Slice, uncast
from irc.index import Index, linearize


def on_static_tensors(rule: Rule) -> Rule:
    @wraps(rule)
    def checked(op: Operation, builder: Builder) -> Sequence[SSAValue | None]:
        require_types([*op.result_types, *op.operand_types])
        return rule(op, builder)

    return checked


def as_buffer(tensor: SSAValue, builder: Builder) -> SSAValue:
    """`tensor` for loops to read, made where the tensor is, so outside as many as can be."""
    owner = tensor.owner
    following = owner.first_op if isinstance(owner, Block) else owner.next_op
    assert following is not None
    place = Builder.before(following, builder.location)
    while isinstance(following, FromTensorOp):
        if following.source is tensor:
            return following.result
        following = following.next_op
    return place.value(FromTensorOp(tensor))


def _extract(op: Operation, builder: Builder) -> list[SSAValue]:
    tensor, indices = uncast(op.operands[0]), indices_from(op.operands[1:])
    require_types([tensor.type])
    if isinstance(op.parent_op(), AxesOp):
        return [read(builder, tensor, indices)]
    return [builder.value(LoadOp(as_buffer(tensor, builder), indices))]


def _cast(op: Operation, builder: Builder) -> list[SSAValue]:
    source, (type,) = uncast(op.results[0]), op.result_types
    if source.type != type:
        require_types([source.type, type])
        raise Unsupported(f"it casts {source.type} to {type}")
    return [source]


def _empty(op: Operation, builder: Builder) -> list[SSAValue]:
    (type,) = op.result_types
    zero = builder.value(scalar_constant(0, element_of(type)))
    return [tabulate(builder, "zeros", type, lambda inside, indices: zero)]


def _splat(op: Operation, builder: Builder) -> list[SSAValue]:
    return [tabulate(builder, "fill", op.result_types[0], lambda inside, indices: op.operands[0])]


def _reshape(op: Operation, builder: Builder) -> list[SSAValue]:
    source, (type,) = uncast(op.operands[0]), op.result_types
    require_types([source.type, type])
    return [builder.value(ReshapeOp(source, shape_of(type)))]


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
            safe = ReadOp(tensor, indices_from(subscripts), zero_of(tensor.type))
            safe.location = nested.location
            values[nested.results[0]] = builder.value(safe)
        else:
            builder.insert(nested.clone(values))
    (value,) = yielded_by(op)
    return values.get(value, value)


def _generate(op: Operation, builder: Builder) -> list[SSAValue]:
    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        return _clone_body(op, inside, indices, guarded=False)

    return [tabulate(builder, "generate", op.result_types[0], element)]


def _pad(op: Operation, builder: Builder) -> list[SSAValue]:
    lows = indices_from(mixed(op, "static_low", segments_of(op)[1]))

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        # A compute has no branches, so the padding is found inside the source too.
        padding = _clone_body(op, inside, indices, guarded=True)
        shifted = [index - low for index, low in zip(indices, lows, strict=True)]
        return read_or(inside, op.operands[0], shifted, padding)

    return [tabulate(builder, "pad", op.result_types[0], element)]


def _extract_slice(op: Operation, builder: Builder) -> list[SSAValue]:
    part = Slice.of(op, op.results[0])

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        return read(inside, op.operands[0], part.locate(inside, indices))

    return [tabulate(builder, "slice", op.result_types[0], element)]


def _insert_slice(op: Operation, builder: Builder) -> list[SSAValue]:
    source, whole = op.operands[:2]
    part = Slice.of(op, source)
    if not all(stride.is_constant and stride.constant for stride in part.strides):
        raise Unsupported("its strides must be constants other than zero")

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        subscripts, tests = [], []
        for dim, (index, stride) in enumerate(zip(indices, part.strides, strict=True)):
            distance = (index - part.offsets[dim]) * (1 if stride.constant > 0 else -1)
            step = abs(stride.constant)
            subscripts.append(distance // step)
            tests += [distance, (part.sizes[dim] - 1) * step - distance, -(distance % step)]
        inserted = ReadOp(source, [subscripts[dim] for dim in part.kept], zero_of(source.type))
        return choose(inside, tests, inside.value(inserted), read(inside, whole, indices))

    return [tabulate(builder, "insert", whole.type, element)]


def _insert(op: Operation, builder: Builder) -> list[SSAValue]:
    scalar, whole, *position = op.operands

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        distances = [a - b for a, b in zip(indices, indices_from(position), strict=True)]
        tests = [*distances, *(-distance for distance in distances)]
        return choose(inside, tests, scalar, read(inside, whole, indices))

    return [tabulate(builder, "insert", whole.type, element)]


def _concat(op: Operation, builder: Builder) -> list[SSAValue]:
    dim = property_of(op, "dim").value.data

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        found = None
        for part in op.operands:
            value = inside.value(ReadOp(part, indices, zero_of(part.type)))
            found = value if found is None else choose(inside, [indices[dim]], value, found)
            indices[dim] -= shape_of(part.type)[dim]
        assert found is not None
        return found

    return [tabulate(builder, "concat", op.result_types[0], element)]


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

    return [tabulate(builder, "elements", type, element)]


RULES: dict[str, Rule] = {
    "tensor.cast": _cast,
    "tensor.dim": memref.dim,
    "tensor.extract": _extract,
    "tensor.collapse_shape": _reshape,
    "tensor.expand_shape": _reshape,
    "tensor.reshape": _reshape,
    "tensor.empty": on_static_tensors(_empty),
    "tensor.splat": on_static_tensors(_splat),
    "tensor.from_elements": on_static_tensors(_from_elements),
    "tensor.generate": on_static_tensors(_generate),
    "tensor.pad": on_static_tensors(_pad),
    "tensor.concat": on_static_tensors(_concat),
    "tensor.extract_slice": on_static_tensors(_extract_slice),
    "tensor.insert_slice": on_static_tensors(_insert_slice),
    "tensor.insert": on_static_tensors(_insert),
}
