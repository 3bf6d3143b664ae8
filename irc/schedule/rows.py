"""Finding the stages that can run together a few rows at a time, as those of a softmax can."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import SSAValue

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import perfect_nest
from irc.dialects.affine import AllocOp, ForOp, StageOp
from irc.dialects.indexed import AccessOp
from irc.index import Index
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import nest_of_stage, reduces
from irc.schedule.stages import is_free, read_buffers, users_of
from irc.transforms.fusion import is_kept


@dataclass(frozen=True)
class RowGroup:
    """The first `depth` loops of every stage count the same rows, and no row needs another."""

    host: StageOp
    producers: list[StageOp]
    """From the last to the first."""
    depth: int


def row_group(host: StageOp) -> RowGroup | None:
    """The stages that only `host` needs, if it spreads a statistic of each row over that row."""
    if not is_free(host) or not any(_is_repeated(a, host) for a in accesses_in(host)):
        return None
    members, depth = [host], len(perfect_nest(host)) - 1
    while (found := _next_producers(members, depth)) is not None:
        members, depth = [*members, *found[0]], found[1]
    if not any(map(reduces, members)):
        return None
    producers = sorted(members[1:], key=host.parent.get_operation_index if host.parent else id)
    return RowGroup(host, producers[::-1], depth)


def _is_repeated(access: AccessOp, stage: StageOp) -> bool:
    """Whether several iterations read one element of what another stage has made."""
    loops = (loop for loop in perfect_nest(stage) if loop.trip_count != 1)
    is_made = isinstance(access.source.owner, AllocOp)
    return is_made and any(loop.variable not in access.operands for loop in loops)


def _next_producers(members: list[StageOp], depth: int) -> tuple[list[StageOp], int] | None:
    """The writers of a buffer that only `members` read, and the loops that they then share."""
    for buffer in dict.fromkeys(buffer for stage in members for buffer in read_buffers(stage)):
        others = users_of(buffer) - {*members}
        writers = [stage for stage in others if stage and _is_rowwise(stage, buffer)]
        if not writers or len(writers) < len(others):
            continue
        if any(users_of(b) - {*members, *writers} for s in writers for b in buffers_of(s, True)):
            continue
        rows = perfect_nest(members[0])[:depth]
        shared = min(
            _shared_depth(access, perfect_nest(stage), rows)
            for stage in (*members, *writers)
            for access in accesses_in(stage, buffer)
        )
        if shared > 0 and all(map(_reuses_nothing, writers)):
            return writers, shared
    return None


def _is_rowwise(stage: StageOp, buffer: SSAValue) -> bool:
    is_unplaced = stage.scheduled is None and not is_kept(stage)
    return is_unplaced and reduces(stage) is not None and buffer in buffers_of(stage, True)


def _shared_depth(access: AccessOp, loops: list[ForOp], rows: list[ForOp]) -> int:
    """How many of the first subscripts are the variables of loops that run as `rows` do."""
    depth = 0
    for index, loop, row in zip(access.indices, loops, rows, strict=False):
        is_own = index.variable is loop.variable or (loop.trip_count == 1 and index == Index())
        if not is_own or loop.indices != row.indices:
            break
        depth += 1
    return depth


def _reuses_nothing(stage: StageOp) -> bool:
    """A matmul or a pooling is better cut into register tiles, and so is what finishes it."""
    if not reduces(stage) or (nest := nest_of_stage(stage)) is None:
        buffers = read_buffers(stage)
        makers = {m for b in buffers for m in users_of(b) if m and b in buffers_of(m, written=True)}
        return all(_reuses_nothing(maker) for maker in makers if reduces(maker))
    terms = [read for read in nest.reads if any(axis in read.steps for axis in nest.reducing)]
    is_own = all(axis in read.steps for read in terms for axis in nest.parallel)
    return is_own and not any(len(index.terms) > 1 for read in terms for index in read.indices)
