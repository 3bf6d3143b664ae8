"""Which stages to fuse, so that fewer tensors are stored and no work is repeated."""

from __future__ import annotations

from math import prod

from irc.analysis.loops import ancestors
from irc.analysis.sizes import sizes_of
from irc.dialects.building import ops_in, position_of
from irc.dialects.elements import shape_of
from irc.dialects.tensor import AxesOp, ComputeOp, ReadOp, ReduceOp
from irc.index import Interval
from irc.remarks import remark
from irc.schedule.lookup import find_stage, stages_in
from irc.schedule.nests import estimate
from irc.schedule.recorder import Recorder
from irc.transforms.editing import body_of, remove_dead_ops
from irc.transforms.fusion import is_epilogue, is_kept, is_rearrangement, tidy_reads

_MOST_FUSED_OPS = 400
_MOST_DIVISIONS = 12
"""These bound the size of one body and of one subscript, and with them the time to compile."""


def schedule_fusion(recorder: Recorder) -> None:
    """Visits consumers in order, so that each producer is in its final form when it is read."""
    for consumer in [op for op in recorder.function.walk() if isinstance(op, ComputeOp)]:
        tidy_reads(consumer)
        settled: set[ComputeOp] = set()
        while producer := next((p for p in _producers(consumer) if p not in settled), None):
            name, reader = producer.stage.data, consumer.stage.data
            if objection := _objection(producer, consumer):
                remark(f"'{name}' stays outside '{reader}': {objection}", position_of(producer))
            if objection or not recorder.attempt(_primitive(producer), name, reader):
                settled.add(producer)
            elif consumer.parent is None:
                consumer = find_stage(recorder.function, name, ComputeOp)  # It has new axes.
    remove_dead_ops(recorder.function)


def inline_pads(recorder: Recorder) -> None:
    """On a device, a test of the border costs less than a padded copy in main memory would."""
    for name, compute in stages_in(recorder.function, ComputeOp):
        read, *others = [*body_of(compute), None]
        is_pad = others == [None] and isinstance(read, ReadOp) and read.fallback is not None
        users = (use.operation for result in compute.results for use in result.uses)
        if is_pad and not is_kept(compute) and all(isinstance(user, ReadOp) for user in users):
            recorder.attempt("inline", name)


def _primitive(producer: ComputeOp) -> str:
    return "inline" if producer.reduction is None else "fuse"


def _producers(consumer: ComputeOp) -> list[ComputeOp]:
    return [r.tensor.owner for r in consumer.reads if isinstance(r.tensor.owner, ComputeOp)]


def _objection(producer: ComputeOp, consumer: ComputeOp) -> str | None:
    reads = [read for read in consumer.reads if read.tensor.owner is producer]
    reduces = any(isinstance(read.parent_op(), ReduceOp) for read in reads)
    if is_kept(producer if producer.reduction is None else consumer):
        return "the schedule names it"
    if consumer.packed is not None and (reduces or _undoes_layout(producer, consumer)):
        return "the reduction's layouts are settled"
    inner, outer = (
        sum(i.divisions for r in rs for i in r.indices) for rs in (producer.reads, reads)
    )
    if len(ops_in(producer)) + len(ops_in(consumer)) > _MOST_FUSED_OPS or (
        (inner + 1) * (outer + 1) > _MOST_DIVISIONS and inner and outer
    ):
        return "the fused body would be too large"
    if producer.reduction is not None:
        return None if is_epilogue(consumer, producer) else "it reduces, and that is no epilogue"
    if is_rearrangement(producer) and not (inner and reduces):
        return None
    if _only_widens(producer) and all(map(_reads_once, reads)):
        return None
    if sum(len(list(result.uses)) for result in producer.results) > 1:
        return "it is read in several places"
    if not _reads_once(reads[0]):
        return "each element would be computed many times"
    if reduces and any(read.fallback is not None for read in producer.reads):
        return "its guard would be tested in the innermost loop"
    return None


def _only_widens(compute: ComputeOp) -> bool:
    """Converting again in each reader is cheaper than storing and loading the wider elements."""
    names = [op.name for op in body_of(compute)]
    return names == [ReadOp.name, "arith.extf"] and compute.reads[0].fallback is None


def _undoes_layout(producer: ComputeOp, consumer: ComputeOp) -> bool:
    """Whether `producer` transposes for a stage that has its lanes along its last axis."""
    if consumer.reduction is None and len(consumer.results) == 1:
        return False
    moving = [axis for axis, n in zip(producer.axes, producer.extents, strict=True) if n != 1]
    return producer.reduction is None and any(
        moving and moving[-1] in index.variables and size != 1
        for read in producer.reads
        for dim, index in enumerate(read.indices)
        for size in shape_of(read.tensor.type)[dim + 1 :]
    )


def _reads_once(read: ReadOp) -> bool:
    """Whether `read` runs no more often than its tensor has elements, padding aside."""
    axes = {
        axis: estimate(size)
        for op in ancestors(read)
        if isinstance(op, AxesOp)
        for axis, size in zip(op.axes, op.sizes, strict=True)
    }
    if read.fallback is None:
        return prod(axes.values()) <= prod(map(estimate, sizes_of(read.tensor)))
    intervals = (i.interval(lambda v: Interval(0, axes.get(v, 1) - 1)) for i in read.indices)
    return prod(axes.values()) <= prod(high - low + 1 for low, high in intervals)
