"""Which stages feed which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from xdsl.ir import SSAValue

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.loops import loops_around, perfect_nest, precedes, stage_of
from irc.analysis.sizes import sizes_of
from irc.dialects.affine import AllocOp, StageOp, StoreOp
from irc.dialects.indexed import AccessOp
from irc.index import Index
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import Operand, estimate, likely_trips, nest_of_stage, reduces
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
    others = users_of(buffer) - {consumer}
    writers = [stage for stage in others if stage and buffer in buffers_of(stage, written=True)]
    updated = buffer in buffers_of(consumer, written=True)
    if len(writers) != 1 or not (updated or len(others) == 1):
        return None
    return writers[0] if precedes(writers[0], consumer) and is_free(writers[0]) else None


def feeders_of(buffer: SSAValue, consumer: StageOp) -> list[StageOp]:
    """The producer of `buffer`, then that of the one buffer of its own that it reads, and so on."""
    chain: list[StageOp] = []
    found = {producer_of(buffer, consumer)} - {None}
    while len(found) == 1 and (producer := found.pop()) is not None:
        chain.append(producer)
        found = {producer_of(source, producer) for source in read_buffers(producer)} - {None}
    return chain


def consumer_of(producer: StageOp) -> StageOp | None:
    """The free stage that alone takes the results of `producer`, and takes each at most once."""
    buffers = buffers_of(producer, written=True)
    users = {user for buffer in buffers for user in users_of(buffer)} - {producer}
    later = [user for user in users if user is None or precedes(producer, user)]
    if len(later) != 1 or (consumer := later[0]) is None or not is_free(consumer):
        return None
    inputs = (users_of(buffer) for buffer in read_buffers(consumer) if buffer not in buffers)
    makers = (user for users in inputs for user in users if user and reduces(user))
    if any(precedes(producer, m) and precedes(m, consumer) for m in makers):
        return None  # It finishes that later reduction.
    updated = {*buffers_of(consumer, written=True)} - {*buffers}
    if any(a.source in updated and not isinstance(a, StoreOp) for a in accesses_in(consumer)):
        return None
    iterations = prod(map(likely_trips, perfect_nest(consumer)))
    reads = len({access.indices for access in accesses_in(consumer, buffers[0])})
    elements = prod(map(estimate, sizes_of(buffers[0])))
    return consumer if iterations * max(reads, 1) <= elements else None


def followers_of(stage: StageOp) -> list[StageOp]:
    """The chain of stages that finish the results of `stage`, and take them out of their layout."""
    chain = [stage]
    while (follower := consumer_of(chain[-1])) is not None:
        chain.append(follower)
    return chain[1:]


def whole_axes(operand: Operand, buffer: SSAValue, neighbour: StageOp | None) -> set[str]:
    """The axes of `operand` along which each iteration of `neighbour` reaches several elements."""
    accesses = accesses_in(neighbour, buffer) if neighbour else []
    spread = (len({a.indices[dim] for a in accesses}) > 1 for dim in range(len(operand.indices)))
    indices = (index for index, is_spread in zip(operand.indices, spread, strict=True) if is_spread)
    return {axis for index in indices for axis in index.variables if isinstance(axis, str)}


def with_source(read: Operand, producer: StageOp | None) -> Operand:
    """`read`, with the largest operand from which `producer` makes it as its original."""
    nest = nest_of_stage(producer) if producer else None
    if nest is None:
        return read
    if len(nest.writes) > 1:
        return read.as_copy()
    sources = [source for source in nest.reads if len(nest.extents) == len(read.indices)]
    source = max(sources, key=lambda operand: operand.bytes, default=read)
    point = dict(zip(nest.extents, read.indices, strict=False))
    return replace(read, original=read if source is read else source.substituted(point))


def with_destination(write: Operand, followers: Sequence[StageOp]) -> Operand:
    """`write`, with the buffer into which one of `followers` unpacks it as its original."""
    for nest in filter(None, map(nest_of_stage, followers)):
        if len(nest.writes) > 1:
            return write.as_copy()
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


def users_of(buffer: SSAValue) -> set[StageOp | None]:
    """The stages that access `buffer`. None stands for any other way to reach it."""
    ops = (use.operation for use in buffer.uses)
    users = {stage_of(op) if isinstance(op, AccessOp) else None for op in ops}
    if not isinstance(alloc := buffer.owner, AllocOp):
        return users | {None}
    # In a loop over bands, another iteration reaches a buffer that stands outside it.
    is_carried = any(user and user.parent is not alloc.parent for user in users) and all(
        user and loops_around(user) != loops_around(alloc) for user in users
    )
    return users | {None} if is_carried else users


def is_free(stage: StageOp) -> bool:
    """Whether `stage` has no reduction and no schedule, so that it can go where it is needed."""
    return stage.scheduled is None and not is_kept(stage) and reduces(stage) is False


def updates_in_place(stage: StageOp) -> bool:
    """Whether it reaches each buffer that it updates by one subscript, as a tensor op does."""
    accesses = accesses_in(stage)
    written = {root_of(access.source) for access in accesses if access.WRITES}
    updated = written & {root_of(a.source) for a in accesses if not isinstance(a, StoreOp)}
    reached = {(a.source, a.indices) for a in accesses if root_of(a.source) in updated}
    return len(reached) == len(updated)
