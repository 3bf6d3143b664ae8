"""Scheduling nests without a reduction, so that a warp reads and writes whole lines of memory."""

from __future__ import annotations

from irc.dialects.gpu import SHARED, WARP
from irc.schedule.gpu.grids import BLOCK_THREADS, bind_grid, block_size, fills, vector_width
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import Nest, Operand
from irc.schedule.recorder import StageRecorder
from irc.schedule.stages import name_of, nested_stages, read_buffers
from irc.targets.gpu import Gpu

_ROUNDS = 4
"""The elements that a thread has in flight, where they cannot be one vector."""


def schedule_map(steps: StageRecorder, nest: Nest, gpu: Gpu) -> None:
    order = sorted(nest.parallel, key=lambda axis: -abs(nest.writes[0].steps.get(axis, 0)))
    if not order:
        return
    if transposed := _transposed(nest, order[-1]):
        _transpose_in_tiles(steps, nest, order, *transposed)
        return
    (element,) = steps.merge_groups(order)
    width, own = vector_width(steps, element), None
    if width > 1:
        element, own = steps.split(element, width)
    threads = block_size(nest.size() // width, gpu)
    block, thread = steps.split(element, threads)
    if own is None and fills(nest.size() // _ROUNDS, gpu):
        block, own = steps.split(block, _ROUNDS)
        steps.reorder(thread, own)
    bind_grid(steps, [block])
    steps.do("bind", thread, "threadIdx.x")
    if own and not (width > 1 and steps.attempt("vectorize", own)):
        steps.attempt("unroll", own)


def _transposed(nest: Nest, written: str) -> tuple[Operand, str] | None:
    """An operand that is contiguous along another axis than the results, and that axis."""
    for read in nest.reads:
        along = [axis for axis in nest.parallel if read.steps.get(axis) == 1]
        is_once = all(axis in read.steps for axis in nest.parallel)
        is_wide = all(nest.extents[axis] >= WARP // 4 for axis in (*along, written))
        if along and is_once and is_wide and abs(read.steps[written]) > 2:
            return read, along[0]
    return None


def _transpose_in_tiles(
    steps: StageRecorder, nest: Nest, order: list[str], read: Operand, along: str
) -> None:
    """A square tile goes through shared memory, so that both sides of it are coalesced."""
    *others, written = (axis for axis in order if axis != along)
    batch, _, _ = steps.merge_groups(others, [along], [written])
    block_row, row = steps.split(along, WARP, tail="predicate")
    block_column, column = steps.split(written, WARP, tail="predicate")
    grid = [*filter(None, [batch]), block_row, block_column]
    steps.reorder(*grid, row, column)
    buffer = read_buffers(steps.stage)[nest.reads.index(read)]
    number = buffers_of(steps.stage, written=False).index(buffer)
    # The tile is turned as it is stored, element by element, so any padding can part its banks.
    steps.attempt("cache_read", number, block_column, space=SHARED, by=(row, column))
    own, row = steps.split(row, BLOCK_THREADS // WARP)
    steps.reorder(row, column, own)
    bind_grid(steps, grid)
    steps.do("bind", row, "threadIdx.y")
    steps.do("bind", column, "threadIdx.x")
    for fetch in nested_stages(steps.stage):
        steps.on(name_of(fetch)).do("cooperate")
    steps.attempt("unroll", own)
