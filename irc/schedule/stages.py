"""Which stages feed which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from xdsl.ir import SSAValue

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import stage_of
from irc.dialects.affine import AllocOp, StageOp
from irc.dialects.elements import shape_of
from irc.dialects.indexed import AccessOp
from irc.index import Index
from irc.schedule.nests import Operand, nest_of_stage


def name_of(stage: StageOp) -> str:
    return stage.stage.data


def nested_stages(stage: StageOp) -> list[StageOp]:
    return [op for op in stage.body.walk() if isinstance(op, StageOp)]


def written_buffers(stage: StageOp) -> list[SSAValue]:
    own = (access for access in accesses_in(stage) if stage_of(access) is stage)
    return list(dict.fromkeys(access.source for access in own if access.WRITES))


def read_buffers(stage: StageOp) -> list[SSAValue]:
    """The buffer behind each of `Nest.reads`."""
    written = written_buffers(stage)
    return [access.source for access in accesses_in(stage) if access.source not in written]


def producer_of(buffer: SSAValue, consumer: StageOp) -> StageOp | None:
    """The free stage that fills `buffer` before `consumer` reads or updates it."""
    others = _users(buffer) - {consumer}
    writers = [stage for stage in others if stage and buffer in written_buffers(stage)]
    updated = buffer in written_buffers(consumer)
    if len(writers) != 1 or not (updated or len(others) == 1):
        return None
    return writers[0] if writers[0].is_before_in_block(consumer) and _is_free(writers[0]) else None


def consumer_of(producer: StageOp) -> StageOp | None:
    """The free stage that alone takes the results of `producer`, and makes no more elements."""
    buffers = written_buffers(producer)
    users = {user for buffer in buffers for user in _users(buffer)} - {producer}
    later = [user for user in users if user is None or producer.is_before_in_block(user)]
    if len(later) != 1 or (consumer := later[0]) is None or not _is_free(consumer):
        return None
    nest = nest_of_stage(consumer)
    return consumer if nest and nest.size() <= prod(shape_of(buffers[0].type)) else None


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
    return stage.scheduled is None and nest is not None and not nest.reducing
