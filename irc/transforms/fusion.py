"""Fusing one stage of tensors into another."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import is_safe
from irc.analysis.loops import ancestors, interval_of, owner_of, tidy
from irc.dialects.building import Builder, erase, error_at, replace
from irc.dialects.elements import constant_of, scalar_constant, shape_of
from irc.dialects.layout import LayoutOp
from irc.dialects.tensor import ComputeOp, ReadOp, ReshapeOp, YieldOp
from irc.index import Index, delinearize, linearize
from irc.transforms.editing import body_of, copy_ops, is_dead
from irc.transforms.inline import check_inline, inline, through_reshape
from irc.transforms.layouts import expand_layout
from irc.transforms.simplify import simplify

_KEPT = "irc.keep"


def keep(stage: Operation, with_axes: bool = False) -> None:
    """Marks a stage as one that no scheduler may inline or move, or `with_axes` lay out anew."""
    stage.attributes[_KEPT] = UnitAttr()
    if with_axes and isinstance(stage, ComputeOp):
        stage.packed = UnitAttr()


def is_kept(stage: Operation) -> bool:
    return _KEPT in stage.attributes


def inline_into(producer: ComputeOp | LayoutOp, consumer: ComputeOp | LayoutOp | None) -> None:
    """Inlines `producer` into one reader, or into all of them so that it is gone."""
    refusal = f"cannot inline '{producer.stage.data}'"
    if isinstance(producer, ComputeOp) and producer.reduction is not None:
        raise error_at(producer, f"{refusal}: it reduces; fuse an epilogue, or use compute_at")
    users = [use.operation for result in producer.results for use in result.uses]
    if consumer is not None:
        users = [user for user in users if consumer.is_ancestor(user)]
    if not users:
        raise error_at(producer, f"{refusal}: that stage does not read it")
    for user in users:
        if not isinstance(user, ReadOp | LayoutOp):
            raise error_at(user, f"{refusal}: this op needs the whole tensor")
        check_inline(producer, user)
    _inline_all(producer if isinstance(producer, ComputeOp) else expand_layout(producer), users)


def fuse_epilogue(producer: ComputeOp | LayoutOp, epilogue: ComputeOp | LayoutOp) -> None:
    """Makes one stage, under the producer's name, of a reduction and its only reader."""
    refusal = f"cannot fuse '{epilogue.stage.data}' into '{producer.stage.data}'"
    if not isinstance(producer, ComputeOp) or producer.reduction is None:
        raise error_at(producer, f"{refusal}: only a reduction has an epilogue; use inline")
    users = [use.operation for result in producer.results for use in result.uses]
    if not isinstance(epilogue, ComputeOp) or not is_epilogue(epilogue, producer):
        raise error_at(epilogue, f"{refusal}: it must be the only reader, element for element")
    check_inline(producer, users[0])
    if epilogue.sizes != producer.sizes:
        epilogue = _reshaped(epilogue, producer.extents)
        users = [use.operation for result in producer.results for use in result.uses]
    names, reducing = producer.names, producer.reduction.names
    epilogue.stage, epilogue.location = producer.stage, producer.location
    epilogue.packed = producer.packed
    epilogue.attributes.update(producer.attributes)
    _inline_all(producer, users)
    epilogue.set_names(names)
    if epilogue.reduction is not None:
        epilogue.reduction.set_names(reducing)


def is_epilogue(consumer: ComputeOp, producer: ComputeOp) -> bool:
    """Whether `consumer` alone reads `producer`, once, at its own position, and does not reduce.

    The two may group their leading dimensions differently, as a reshape between them does.
    """
    users = [use.operation for result in producer.results for use in result.uses]
    read = users[0] if len(users) == 1 else None
    if not isinstance(read, ReadOp) or read.parent_op() is not consumer or consumer.reduction:
        return False
    if read.fallback is not None:
        return False
    if producer.sizes != consumer.sizes:
        same_rows = producer.extents[-1:] == consumer.extents[-1:]
        return same_rows and _runs_in_step(read, consumer)
    return all(
        index == Index.of(axis) or (extent == 1 and index == Index.of(0))
        for index, axis, extent in zip(read.indices, consumer.axes, consumer.extents, strict=True)
    )


def is_rearrangement(compute: ComputeOp) -> bool:
    """Whether `compute` only copies, repeats or moves elements, so that inlining it is free."""
    return all(
        isinstance(op, arith.ConstantOp) or (isinstance(op, ReadOp) and op.fallback is None)
        for op in body_of(compute)
    )


def tidy_reads(compute: ComputeOp) -> None:
    """Reads through reshapes, takes splats as scalars, and makes equal reads in a body one read."""
    seen: dict[object, SSAValue] = {}
    for read in compute.reads:
        while (original := through_reshape(read)) and all(i.is_linear for i in original[1]):
            reshape = owner_of(read.tensor)
            read.retarget(*original)
            _erase_if_dead(reshape)
        constant = constant_of(read.tensor)
        is_splat = constant is not None and constant.size and not any(constant.strides)
        key = (read.parent, read.tensor, read.indices, str(read.fallback))
        if constant is not None and is_splat and read.fallback is None and is_safe(read):
            splat = scalar_constant(constant.flat[0], read.result.type)
            replace(read, [Builder.before(read).value(splat)])
        elif seen.setdefault(key, read.result) is not read.result:
            replace(read, [seen[key]])


def _runs_in_step(read: ReadOp, compute: ComputeOp) -> bool:
    """Whether `read` takes each element of a tensor at the row-major position of the result."""
    shape, extents = shape_of(read.tensor.type), compute.extents
    if min((*shape, *extents), default=0) <= 0 or prod(shape) != prod(extents):
        return False
    gap = linearize(read.indices, shape) - linearize(map(Index.of, compute.axes), extents)
    return read.fallback is None and tidy(gap).interval(interval_of) == (0, 0)


def _reshaped(compute: ComputeOp, extents: Sequence[int]) -> ComputeOp:
    """Computes the same elements over other axes, and reshapes the results."""
    builder, axes = Builder.before(compute), {f"d{dim}": n for dim, n in enumerate(extents)}
    new = ComputeOp(compute.stage.data, axes, [value.type for value in compute.yielded])
    body, values = builder.inside(new), dict[SSAValue, SSAValue | Index]()
    for read in (read for read in compute.reads if _runs_in_step(read, compute)):
        tensor = read.tensor
        if shape_of(tensor.type) != tuple(extents):
            tensor = builder.value(ReshapeOp(tensor, extents))
        values[read.result] = body.value(ReadOp(tensor, new.axes))
    builder.insert(new).attributes.update(compute.attributes)
    point = delinearize(linearize(map(Index.of, new.axes), extents), compute.extents)
    rest = [op for op in body_of(compute) if values.keys().isdisjoint(op.results)]
    values |= zip(compute.axes, map(tidy, point), strict=True)
    body.insert(YieldOp(copy_ops(rest, compute.yielded, body, values)))
    replace(compute, [builder.value(ReshapeOp(result, compute.extents)) for result in new.results])
    return new


def _inline_all(producer: ComputeOp, users: list[Operation]) -> None:
    readers: dict[ComputeOp, None] = {}
    for user in users:
        read = expand_layout(user).reads[0] if isinstance(user, LayoutOp) else user
        assert isinstance(read, ReadOp)
        readers |= dict.fromkeys(op for op in ancestors(read) if isinstance(op, ComputeOp))
        inline(read)
    _erase_if_dead(producer)
    for reader in readers:
        simplify(reader)
        tidy_reads(reader)


def _erase_if_dead(producer: Operation) -> None:
    """An inlined producer must not go on counting as a user of its own operands."""
    if is_dead(producer):
        erase(producer)
