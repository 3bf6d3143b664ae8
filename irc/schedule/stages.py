"""Which stages feed which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from xdsl.ir import SSAValue

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import stage_of
from irc.analysis.sizes import sizes_of
from irc.dialects.affine import AllocOp, StageOp
from irc.dialects.indexed import AccessOp
from irc.index import Index
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import Operand, estimate, nest_of_stage
from irc.transforms.fusion import is_kept


def name_of(stage: StageOp) -> str:
    return stage.stage.data


def nested_stages(stage: StageOp) -> list[StageOp]:
    return [op for op in stage.body.walk() if isinstance(op, StageOp)]


def read_buffers(stage: StageOp) -> list[SSAValue]:
    """The buffer behind each of `Nest.reads`."""
    written = buffers_of(stage, written=True)
    return [access.source for access in accesses_in(stage) if access.source not in written]


def producer_of(buffer: SSAValue, consumer: StageOp) -> StageOp | None:
    """The free stage that fills `buffer` before `consumer` reads or updates it."""
    others = _users(buffer) - {consumer}
    writers = [stage for stage in others if stage and buffer in buffers_of(stage, written=True)]
    updated = buffer in buffers_of(consumer, written=True)
    if len(writers) != 1 or not (updated or len(others) == 1):
        return None
    return writers[0] if writers[0].is_before_in_block(consumer) and _is_free(writers[0]) else None


def consumer_of(producer: StageOp) -> StageOp | None:
    """The free stage that alone takes the results of `producer`, and makes no more elements."""
    buffers = buffers_of(producer, written=True)
    users = {user for buffer in buffers for user in _users(buffer)} - {producer}
    later = [user for user in users if user is None or producer.is_before_in_block(user)]
    if len(later) != 1 or (consumer := later[0]) is None or not _is_free(consumer):
        return None
    nest = nest_of_stage(consumer)
    return consumer if nest and nest.size() <= prod(map(estimate, sizes_of(buffers[0]))) else None


def with_source(read: Operand, producer: StageOp | None) -> Operand:
    """`read`, with the largest operand from which `producer` makes it as its original."""
    nest = nest_of_stage(producer) if producer else None
    if nest is None:
        return read
    sources = [source for source in nest.reads if len(nest.extents) == len(read.indices)]
    source = max(sources, key=lambda operand: operand.bytes, default=read)
    point = dict(zip(nest.extents, read.indices, strict=False))
    return replace(read, original=read if source is read else source.substituted(point))


def with_destination(write: Operand, followers: Sequence[StageOp]) -> Operand:
    """`write`, with the buffer into which one of `followers` unpacks it as its original."""
    for nest in filter(None, map(nest_of_stage, followers)):
        read = next((read for read in nest.reads if read.shape == write.shape), None)
        if read is not None and nest.writes[0].shape != write.shape:
            # Each axis of the follower is a subscript of ours, or a block and a place in it.
            ours, zero = dict(zip(read.indices, write.indices, strict=True)), Index.of(0)
            point = {}
            for axis in nest.extents:
                index, block = Index.of(axis), read.period(axis) or 1
                within = ours.get(index % block, zero) if block > 1 else zero
                point[axis] = ours.get(index // block, zero) * block + within
            return replace(write, original=nest.writes[0].substituted(point))
    return write


def _users(buffer: SSAValue) -> set[StageOp | None]:
    """The stages that access `buffer`. None stands for any other way to reach it."""
    ops = (use.operation for use in buffer.uses)
    users = {stage_of(op) if isinstance(op, AccessOp) else None for op in ops}
    return users if isinstance(buffer.owner, AllocOp) else users | {None}


def _is_free(stage: StageOp) -> bool:
    """Whether `stage` has no reduction and no schedule, so that it can go where it is needed."""
    nest = nest_of_stage(stage)
    unplaced = stage.scheduled is None and not is_kept(stage)
    return unplaced and nest is not None and not nest.reducing
