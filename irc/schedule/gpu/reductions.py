"""Scheduling reductions that use each element of their operands about once."""

from __future__ import annotations

from math import ceil

from irc.dialects.gpu import WARP
from irc.schedule.gpu.grids import BLOCK_THREADS, bind_grid, block_size, fills, vector_width
from irc.schedule.gpu.tiles import streams_of
from irc.schedule.nests import Nest
from irc.schedule.recorder import StageRecorder
from irc.targets.gpu import MAX_THREADS_IN_BLOCK, Gpu

_FEWEST_TERMS = 4
"""Each thread adds up at least this many before the threads merge their sums."""
_MOST_UNROLLED_STEPS = 64
_WINDOW_ROWS = 4
"""The results, one above another, that a thread computes from overlapping windows."""
_SHARES_PER_MULTIPROCESSOR = 4


def schedule_reduction(steps: StageRecorder, nest: Nest, gpu: Gpu) -> None:
    main = max(streams_of(nest), key=lambda read: read.bytes, default=None)
    results, terms = nest.size(nest.parallel), nest.size(nest.reducing)
    is_long = nest.unordered and main is not None and terms >= WARP
    nearest = main and min(
        (axis for axis in (*nest.parallel, *nest.reducing) if main.steps.get(axis)),
        key=lambda axis: abs(main.steps[axis]),
        default=None,
    )
    if is_long and (nearest in nest.reducing or results < WARP // 4):
        _along_rows(steps, nest, gpu)
    elif is_long and not fills(results, gpu):
        _down_columns(steps, nest)
    else:
        _thread_for_each(steps, nest, gpu)


def threads_along(terms: int, rows: int, gpu: Gpu) -> int:
    """How many threads share a row: a warp, or more of them where the rows are few or long."""
    threads = WARP
    while threads < MAX_THREADS_IN_BLOCK and terms >= 2 * threads * _FEWEST_TERMS:
        if fills(rows * threads, gpu) and (threads >= BLOCK_THREADS or terms <= threads * WARP):
            break
        threads *= 2
    return threads


def share_terms(steps: StageRecorder, term: str, threads: int) -> None:
    """Neighbouring threads take neighbouring terms, in vectors if those are aligned."""
    width, lanes = vector_width(steps, term), None
    if width > 1:
        term, lanes = steps.split(term, width)
    rounds, thread = steps.split(term, threads)
    steps.reorder(thread, rounds)
    steps.do("bind", thread, "threadIdx.x")
    if lanes and not steps.attempt("vectorize", lanes):
        steps.attempt("unroll", lanes)


def _along_rows(steps: StageRecorder, nest: Nest, gpu: Gpu) -> None:
    result, term = steps.merge_groups(nest.parallel, nest.reducing)
    rows, terms = nest.size(nest.parallel), nest.size(nest.reducing)
    if not result:
        _one_result(steps, term, terms, gpu)
        return
    threads = threads_along(terms, rows, gpu)
    block, row = steps.split(result, max(1, block_size(rows * threads, gpu) // threads))
    bind_grid(steps, [block])
    steps.do("bind", row, "threadIdx.y")
    steps.attempt("accumulate_at", row)
    share_terms(steps, term, threads)


def _one_result(steps: StageRecorder, term: str, terms: int, gpu: Gpu) -> None:
    """Blocks cannot wait for each other, so a second kernel adds up their shares."""
    chunk = BLOCK_THREADS * WARP
    if terms > chunk:
        chunk *= ceil(terms / chunk / (gpu.multiprocessors * _SHARES_PER_MULTIPROCESSOR))
        share, term = steps.split(term, chunk)
        steps.do("factor", share, share)
        bind_grid(steps, [share])
    share_terms(steps, term, min(BLOCK_THREADS, threads_along(terms, 1, gpu)))


def _down_columns(steps: StageRecorder, nest: Nest) -> None:
    """A warp takes neighbouring results, and the block's warps share their terms."""
    result, term = steps.merge_groups(nest.parallel, nest.reducing)
    warps = min(WARP // 2, 1 << (nest.size(nest.reducing) // _FEWEST_TERMS).bit_length() - 1)
    block, column = steps.split(result, WARP, tail="predicate")
    rounds, thread = steps.split(term, warps)
    steps.reorder(thread, rounds)
    bind_grid(steps, [block])
    steps.do("bind", column, "threadIdx.x")
    steps.attempt("accumulate_at", column)
    steps.do("bind", thread, "threadIdx.y")


def _thread_for_each(steps: StageRecorder, nest: Nest, gpu: Gpu) -> None:
    """The terms keep their order. Rows of windows that overlap load what they share once."""
    results, terms, own = list(nest.parallel), nest.size(nest.reducing), []
    if not results:
        return
    count = nest.size(results)
    if _windows_overlap(nest) and fills(count // _WINDOW_ROWS, gpu):
        results[-2], rows = steps.split(results[-2], _WINDOW_ROWS, tail="predicate")
        own, count = [rows], count // _WINDOW_ROWS
    result, *_ = steps.merge_groups(results, *([a] for a in (*nest.reducing, *own)))
    block, thread = steps.split(result, block_size(count, gpu))
    bind_grid(steps, [block])
    steps.do("bind", thread, "threadIdx.x")
    steps.attempt("accumulate_at", thread)
    for loop in (*own, *(nest.reducing[::-1] if terms <= _MOST_UNROLLED_STEPS else ())):
        steps.attempt("unroll", loop)


def _windows_overlap(nest: Nest) -> bool:
    if len(nest.parallel) < 2 or nest.size(nest.reducing) > _MOST_UNROLLED_STEPS:
        return False
    row = nest.parallel[-2]
    return nest.extents[row] >= _WINDOW_ROWS and any(
        0 < abs(index.terms.get(row, 0)) < nest.extents[tap]
        for read in nest.reads
        for index in read.indices
        for tap in nest.reducing
        if tap in index.terms
    )
