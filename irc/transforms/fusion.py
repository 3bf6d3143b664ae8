"""Which reads to inline, so that fewer tensors are stored and no work is repeated."""

from __future__ import annotations

from contextlib import suppress
from math import prod

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import is_static
from irc.analysis.loops import ancestors, interval_of, owner_of
from irc.dialects.building import Builder, erase, replace
from irc.dialects.elements import constant_of, scalar_constant, shape_of
from irc.dialects.tensor import AxesOp, ComputeOp, ReadOp, ReduceOp
from irc.errors import Error
from irc.index import Index
from irc.transforms.editing import body_of, is_dead, remove_dead_ops
from irc.transforms.inline import inline, through_reshape
from irc.transforms.simplify import simplify

_MOST_FUSED_OPS = 400
"""Bounds the size of one body, and with it the time that LLVM takes."""


def fuse(scope: Operation) -> None:
    """Visits consumers in order, so that each producer is in its final form when it is read."""
    for compute in [op for op in scope.walk() if isinstance(op, ComputeOp)]:
        _share_reads(compute)
        while any(_fuse_read(read, compute) for read in compute.reads):
            simplify(compute)
            _share_reads(compute)
    remove_dead_ops(scope)


def is_rearrangement(compute: ComputeOp) -> bool:
    """Whether `compute` only copies, repeats or moves elements, so that inlining it is free."""
    return all(
        isinstance(op, arith.ConstantOp) or (isinstance(op, ReadOp) and op.fallback is None)
        for op in body_of(compute)
    )


def _fuse_read(read: ReadOp, consumer: ComputeOp) -> bool:
    """Removes one step between `read` and its data, if that pays."""
    constant = constant_of(read.tensor)
    if constant is not None and constant.size and not any(constant.strides):
        if read.fallback is not None or not is_static(read):
            return False
        splat = scalar_constant(constant.flat[0], read.result.type)
        replace(read, [Builder.before(read).value(splat)])
        return True
    if (original := through_reshape(read)) and all(index.is_linear for index in original[1]):
        reshape = owner_of(read.tensor)
        read.retarget(*original)
        _erase_if_dead(reshape)
        return True
    producer = read.tensor.owner
    if not isinstance(producer, ComputeOp) or not _pays(producer, read, consumer):
        return False
    with suppress(Error):
        inline(read)
        if producer.reduction is not None:
            consumer.stage, consumer.packed = producer.stage, producer.packed
            consumer.location = producer.location
            _adopt_axis_names(consumer, producer)
        _erase_if_dead(producer)
        return True
    return False


def _pays(producer: ComputeOp, read: ReadOp, consumer: ComputeOp) -> bool:
    reduces = isinstance(read.parent_op(), ReduceOp)
    if reduces and consumer.packed is not None:
        return False  # The consumer's operands were put in their layouts on purpose.
    if is_rearrangement(producer):
        linear = all(i.is_linear for inner in producer.reads for i in inner.indices)
        return linear or not reduces or _reads_once(read)
    uses = [use for result in producer.results for use in result.uses]
    if len(uses) > 1 or len([*producer.walk(), *consumer.walk()]) > _MOST_FUSED_OPS:
        return False
    if producer.reduction is not None:
        return producer.extents == consumer.extents and _is_identity(read, consumer)
    # Inside a reduction, a guard would be tested in the innermost loop.
    guarded = any(inner.fallback is not None for inner in producer.reads)
    return _reads_once(read) and not (reduces and guarded)


def _reads_once(read: ReadOp) -> bool:
    """Whether `read` runs no more often than its tensor has elements, padding aside."""
    scopes = [op for op in ancestors(read) if isinstance(op, AxesOp)]
    runs = prod(extent for op in scopes for extent in op.extents)
    if read.fallback is None:
        return runs <= prod(shape_of(read.tensor.type))
    intervals = (index.interval(interval_of) for index in read.indices)
    return runs <= prod(high - low + 1 for low, high in intervals)


def _is_identity(read: ReadOp, consumer: ComputeOp) -> bool:
    return read.fallback is None and all(
        index == Index.of(axis) or (extent == 1 and index == Index.of(0))
        for index, axis, extent in zip(read.indices, consumer.axes, consumer.extents, strict=True)
    )


def _adopt_axis_names(consumer: ComputeOp, producer: ComputeOp) -> None:
    assert consumer.reduction is not None and producer.reduction is not None
    consumer.set_names(producer.names)
    consumer.reduction.set_names(producer.reduction.names)


def _share_reads(compute: ComputeOp) -> None:
    """Makes equal reads in one body a single read."""
    seen: dict[object, SSAValue] = {}
    for read in compute.reads:
        key = (read.parent, read.tensor, read.indices, str(read.fallback))
        if seen.setdefault(key, read.result) is not read.result:
            replace(read, [seen[key]])


def _erase_if_dead(producer: Operation) -> None:
    """An inlined producer must not go on counting as a user of its own operands."""
    if is_dead(producer):
        erase(producer)
