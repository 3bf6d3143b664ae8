"""Turning the tiling of a contraction into steps. A convolution becomes an implicit matmul."""

from __future__ import annotations

from typing import NamedTuple

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import stage_of
from irc.dialects.gpu import LOCAL, SHARED
from irc.schedule.gpu.grids import bind_grid
from irc.schedule.gpu.tiles import Product, Side, Tiling
from irc.schedule.lookup import buffers_of, find_loop
from irc.schedule.nests import Nest
from irc.schedule.recorder import StageRecorder
from irc.schedule.stages import name_of, nested_stages


class _Loops(NamedTuple):
    warp: str
    runs: str
    lane: str
    run: str


def schedule_contraction(steps: StageRecorder, nest: Nest, found: Product, tiling: Tiling) -> None:
    groups = (found.batch, found.rows, found.columns, nest.reducing)
    batch, rows, columns, reducing = steps.merge_groups(*groups)
    block_row, row = steps.split(rows, tiling.rows.size, "predicate", _names(rows, "block", "tile"))
    block_column, column = steps.split(
        columns, tiling.columns.size, "predicate", _names(columns, "block", "tile")
    )
    slices, step = steps.split(reducing, tiling.slice, names=_names(reducing, "slice", "step"))
    grid = [*filter(None, [batch]), block_row, block_column]
    steps.reorder(*grid, slices, step, row, column)
    fetches = [name for side in (row, column) for name in _cache(steps, slices, SHARED, step, side)]

    down, across = _cut(steps, row, tiling.rows), _cut(steps, column, tiling.columns)
    # Threads 0 and 1 then load the same rows, and 0 and 2 the same columns, in half the cycles.
    pairs, pair = steps.split(across.lane, 2, names=_names(columns, "pair", "twin"))
    warps, lanes = (down.warp, across.warp), (pairs, down.lane, pair)
    registers = (down.runs, down.run, across.runs, across.run)
    steps.reorder(*warps, *lanes, step, *registers)
    bind_grid(steps, grid)
    for loops, axis in ((warps, "threadIdx.y"), (lanes, "threadIdx.x")):
        for loop in loops:
            steps.do("bind", loop, axis)
    steps.do("accumulate_at", block_column, space=LOCAL)
    for side in (down, across):
        _cache(steps, step, LOCAL, side.runs, side.run)
    for fetch in fetches:
        steps.on(fetch).do("cooperate")
    for loop in (*reversed(registers), step):
        steps.attempt("unroll", loop)
    for fetch in fetches if nest.size(nest.reducing) > tiling.slice else ():
        steps.on(fetch).attempt("double_buffer")


def _cut(steps: StageRecorder, loop: str, side: Side) -> _Loops:
    axis = loop.removesuffix("_tile")
    warp, rest = steps.split(loop, side.size // side.warps, names=_names(axis, "warp", "rest"))
    runs, rest = steps.split(rest, side.lanes * side.run, names=_names(axis, "run", "span"))
    return _Loops(warp, runs, *steps.split(rest, side.run, names=_names(axis, "lane", "own")))


def _names(axis: str, *roles: str) -> list[str]:
    return [f"{axis}_{role}" for role in roles]


def _cache(steps: StageRecorder, loop: str, space: str, *by: str) -> list[str]:
    """Copies each operand that moves with the last of `by`. Gives the stages that do it."""
    earlier = [*map(name_of, nested_stages(steps.stage))]
    moving = {find_loop(steps.stage, label).variable for label in by}
    own = (access for access in accesses_in(steps.stage) if stage_of(access) is steps.stage)
    loads = {(a.source, a.indices) for a in own if moving <= {*a.operands} and not a.WRITES}
    for buffer in buffers_of(steps.stage, written=False):
        is_read_only = buffer not in buffers_of(steps.stage, written=True)
        for _ in range(sum(source is buffer for source, _ in loads) * is_read_only):
            number = buffers_of(steps.stage, written=False).index(buffer)
            steps.attempt("cache_read", number, loop, space=space, by=by)
    return [name for name in map(name_of, nested_stages(steps.stage)) if name not in earlier]
