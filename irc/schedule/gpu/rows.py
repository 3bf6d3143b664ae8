"""Running a softmax or a normalisation as one kernel, on rows that stay in shared memory."""

from __future__ import annotations

from irc.analysis.buffers import accesses_in
from irc.dialects.elements import bytes_of
from irc.schedule.gpu.grids import bind_grid, block_size, vector_width
from irc.schedule.gpu.reductions import threads_along
from irc.schedule.lookup import buffers_of, find_loop
from irc.schedule.nests import nest_of_stage
from irc.schedule.recorder import StageRecorder
from irc.schedule.rows import RowGroup
from irc.schedule.stages import name_of
from irc.targets.gpu import MAX_SHARED_BYTES, Gpu

_ROOM = MAX_SHARED_BYTES * 7 // 8
"""The rest is for the threads' partial sums."""


def rows_fit(group: RowGroup) -> bool:
    """Statistics along an outer axis are many to a row, and get more threads as kernels.

    A reader that adds a border stays apart too, since it would fix the layout of the rows.
    """
    rows, nests = _rows_in(group), (nest_of_stage(stage) for stage in group.producers)
    are_single = all(n.size(n.parallel) == rows for n in nests if n and n.reducing)
    has_border = any(access.fallback is not None for access in accesses_in(group.host))
    return are_single and not has_border and _row_bytes(group) <= _ROOM


def schedule_rows(steps: StageRecorder, group: RowGroup, gpu: Gpu) -> None:
    """A warp or more takes each row. The stages that move here are scheduled afterwards."""
    nest = nest_of_stage(group.host)
    assert nest is not None
    axes = list(nest.extents)
    (*outer, last), (element, *inner) = axes[: group.depth], axes[group.depth :]
    rows = nest.size([*outer, last])
    threads = threads_along(nest.size() // rows, rows, gpu)
    together = min(block_size(rows * threads, gpu) // threads, _ROOM // _row_bytes(group))
    block, row = steps.split(last, max(1, together))
    for name in map(name_of, group.producers):
        if steps.on(name).stage.parent is group.host.parent:
            steps.on(name).attempt("compute_at", steps.name, row)
    for axis in inner:
        element = steps.merge(element, axis)
    width, lanes = vector_width(steps, element), None
    if width > 1:
        element, lanes = steps.split(element, width)
    # Whole warps can shuffle their sums, however short the row is.
    is_even = lanes is None or find_loop(steps.stage, lanes).trip_count is not None
    rounds, thread = steps.split(element, threads, tail="predicate" if is_even else "guard")
    bind_grid(steps, [*outer, block])
    steps.do("bind", row, "threadIdx.y")
    steps.reorder(thread, rounds)
    steps.do("bind", thread, "threadIdx.x")
    if lanes and not steps.attempt("vectorize", lanes):
        steps.attempt("unroll", lanes)


def _rows_in(group: RowGroup) -> int:
    nest = nest_of_stage(group.host)
    assert nest is not None
    return nest.size(list(nest.extents)[: group.depth])


def _row_bytes(group: RowGroup) -> int:
    made = {buffer for stage in group.producers for buffer in buffers_of(stage, written=True)}
    return max(1, sum(bytes_of(buffer.type) // _rows_in(group) + 16 for buffer in made))
