"""Turning the plan for a reduction into steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, prod

from irc.analysis.buffers import accesses_in, is_weight, root_of
from irc.dialects.affine import StageOp
from irc.dialects.elements import shape_of
from irc.schedule.cpu.blocks import FORK_CYCLES, Plan
from irc.schedule.cpu.maps import parallelize_outer
from irc.schedule.cpu.plans import LanePlan, plan_reduction, reconsidered
from irc.schedule.cpu.tiles import unrollable
from irc.schedule.decisions import Menu, decide
from irc.schedule.lookup import buffers_of, find_loop
from irc.schedule.nests import Nest, Operand, likely_trips, nest_of_stage
from irc.schedule.recorder import Recorder
from irc.schedule.stages import (
    feeders_of,
    followers_of,
    name_of,
    nested_stages,
    producer_of,
    read_buffers,
    whole_axes,
    with_destination,
    with_source,
)
from irc.targets.cpu import Cpu

_SHARES = 16
"""The parts into which a sum with one result is cut, whatever the number of threads."""
_MOST_UNROLLED_STEPS = 100
"""Accumulator updates in the body of the innermost loop."""
_SHORT_STEP = 12
"""Beside this few updates, counting the steps takes a share of the issue slots that shows."""
_STEPS_AT_ONCE = 4


def schedule_reduction(recorder: Recorder, nest: Nest, cpu: Cpu, threads: int) -> bool:
    """False if there is no plan for the nest, or its loops cannot be put in the plan's order."""
    stage = recorder.stage(nest.name)
    buffers, followers = read_buffers(stage), followers_of(stage)
    producers = [producer_of(buffer, stage) for buffer in buffers]
    written = buffers_of(stage, written=True)[0]
    whole = whole_axes(nest.writes[0], written, next(iter(followers), None))
    nest = replace(
        nest,
        reads=tuple(
            _cacheable(with_source(*pair), nest) for pair in zip(nest.reads, producers, strict=True)
        ),
        writes=tuple(with_destination(write, followers) for write in nest.writes),
        whole=frozenset(whole.union(*map(whole_axes, nest.reads, buffers, producers))),
    )
    match plan_reduction(nest, cpu, threads):
        case Plan() as plan:
            plan = reconsidered(nest, plan, cpu, threads)
            return _TiledReduction(recorder, nest, plan, cpu).apply(followers)
        case LanePlan() as plan:
            return _reduce_in_lanes(recorder, nest, plan, cpu, threads)
    return False


def _cacheable(read: Operand, nest: Nest) -> Operand:
    """An operand of unknown size cannot be packed beforehand, but each task can copy its panel."""
    along_lanes = any(read.steps.get(a) == 1 == nest.writes[0].steps.get(a) for a in nest.parallel)
    reused = any(axis not in read.steps for axis in nest.parallel)
    return read.as_copy() if read.dynamic and along_lanes and reused else read


class _TiledReduction:
    def __init__(self, recorder: Recorder, nest: Nest, plan: Plan, cpu: Cpu) -> None:
        self.recorder, self.nest, self.plan, self.cpu = recorder, nest, plan, cpu
        self.name, self.tile = nest.name, plan.blocking.tile

    def apply(self, followers: Sequence[StageOp]) -> bool:
        recorder, name = self.recorder, self.name
        stage = recorder.stage(name)
        if not self._tile_loops():
            return False
        in_task = self.tasks[-1] if self.tasks else None
        in_slice = self.slices[-1] if self.slices else in_task
        in_tile = self.tiles[-1] if self.tiles else in_slice
        # Once a reduction is sliced, a tile is visited several times before it is finished.
        in_finished = in_task if self.slices else in_tile

        for buffer, local in zip(read_buffers(stage), self.plan.copied_in_block, strict=True):
            if local and (feeders := feeders_of(buffer, stage)):
                for feeder in feeders:
                    self._place(feeder, in_slice)
            elif local and in_slice and buffer in (read := buffers_of(stage, written=False)):
                recorder.attempt("cache_read", name, read.index(buffer), in_slice)
        for buffer in buffers_of(stage, written=True):
            self._place(producer_of(buffer, stage), in_finished)
        for follower in followers if self.plan.finished_in_block else []:
            in_finished = in_finished if _keeps_layout(follower, self.nest) else in_task
            self._place(follower, in_finished)
        for number, buffer in enumerate(buffers_of(stage, written=True)):
            if in_tile and shape_of(buffer.type) != tuple(self._tile_shape()):
                recorder.attempt("cache_write", name, number, in_tile)
        self._mark_loops()
        if self.plan.prefetched:
            self._prefetch_weights()
        return True

    def _tile_loops(self) -> bool:
        recorder, nest, blocking = self.recorder, self.nest, self.plan.blocking
        tasks: dict[str, list[str]] = {}
        tiles: dict[str, list[str]] = {}
        within: dict[str, list[str]] = {}
        for axis in nest.parallel:
            size = self.tile.sizes.get(axis, 1)
            outer, within[axis] = recorder.cut(self.name, axis, size)
            tasks[axis], tiles[axis] = [], []
            for loop in outer:
                tasks[axis], tiles[axis] = recorder.cut(self.name, loop, blocking.tiles[axis])
        first, *rest = nest.reducing
        self.slices, inner = recorder.cut(self.name, first, blocking.slice)
        self.steps = [*inner, *rest]
        self.tasks = [loop for axis in blocking.task_order for loop in tasks[axis]]
        self.tiles = [loop for axis in blocking.tile_order for loop in tiles[axis]]
        self.registers = [loop for axis in self.tile.sizes for loop in within[axis]]
        units = [axis for axis, extent in nest.extents.items() if extent == 1]
        self.tasks = units[-1:] if not self.tasks else self.tasks
        outermost = [unit for unit in units if unit not in self.tasks]
        order = [*outermost, *self.tasks, *self.slices, *self.tiles, *self.steps, *self.registers]
        return recorder.reorder(self.name, order)

    def _place(self, stage: StageOp | None, loop: str | None) -> None:
        if stage is not None and loop is not None:
            self.recorder.attempt("compute_at", name_of(stage), self.name, loop)

    def _tile_shape(self) -> list[int]:
        return [self.tile.sizes[axis] for axis in self.nest.parallel if axis in self.tile.sizes]

    def _mark_loops(self) -> None:
        recorder, name, nest = self.recorder, self.name, self.nest
        recorder.attempt("kernelize", name, *self.registers)
        updates = ceil(prod(self.tile.sizes.values()) / self.cpu.lanes(nest.item_bytes))
        is_small = updates <= unrollable(self.cpu)
        if not is_small and self._steps_stand_alone():
            count = _STEPS_AT_ONCE if updates <= _SHORT_STEP else 1
            count = decide(nest, "unroll", Menu.of(count, 1, 2, _STEPS_AT_ONCE))
            for loop in recorder.cut(name, self.steps[-1], count)[1]:
                recorder.attempt("unroll", name, loop)
        for loop in reversed(self.steps if is_small else []):
            updates *= nest.extents.get(loop, self.plan.blocking.slice)
            if updates > _MOST_UNROLLED_STEPS:
                break
            recorder.attempt("unroll", name, loop)
        if self.plan.blocking.threads > 1:
            for loop in self.tasks:
                recorder.attempt("parallelize", name, loop)

    def _steps_stand_alone(self) -> bool:
        """Whether a few steps at once need no tail, and no register for a load that they share."""
        axis = self.steps[-1] if self.steps else None
        if axis not in self.nest.reducing or axis in self.nest.dynamic or self.plan.prefetched:
            return False
        moved = (i for read in self.nest.reads for i in read.indices if axis in i.variables)
        return self.nest.extents[axis] % _STEPS_AT_ONCE == 0 and all(i.variable for i in moved)

    def _prefetch_weights(self) -> None:
        """For the innermost loop outside the reduction's steps that moves on to other weights."""
        stage = self.recorder.stage(self.name)
        for number, buffer in enumerate(buffers_of(stage, written=False)):
            if is_weight(buffer):
                used = accesses_in(stage, root_of(buffer))[0].operands
                outer = (*self.tasks, *self.slices, *self.tiles)
                moving = [loop for loop in outer if find_loop(stage, loop).variable in used]
                if moving and self.steps:
                    self.recorder.attempt("prefetch", self.name, number, moving[-1], self.steps[-1])


def _reduce_in_lanes(
    recorder: Recorder, nest: Nest, plan: LanePlan, cpu: Cpu, threads: int
) -> bool:
    name, stage = nest.name, recorder.stage(nest.name)
    outer, (lanes,) = recorder.cut(name, plan.axis, plan.width)
    steps = [*(axis for axis in nest.reducing if axis != plan.axis), *outer, lanes]
    units = [axis for axis, extent in nest.extents.items() if extent == 1]
    if not recorder.reorder(name, [*units, *nest.parallel, *steps]):
        return False
    tasks = {axis: nest.extents[axis] for axis in nest.parallel}
    is_long = threads > 1 and plan.cycles * min(threads, nest.size(tasks)) > 3 * FORK_CYCLES
    if is_long and not tasks and len(steps) > 1 and not nest.dynamic:
        # There is one result, so the threads share its terms.
        trips = likely_trips(find_loop(stage, steps[0]))
        shares, rest = recorder.cut(name, steps[0], ceil(trips / _SHARES))
        if shares and recorder.attempt("factor", name, shares[0], shares[0]):
            tasks, steps = {shares[0]: _SHARES}, [*rest, *steps[1:]]
    earlier = nested_stages(stage)
    if len(steps) > 1 and recorder.attempt("factor", name, lanes, steps[0]):
        for added in (nested for nested in nested_stages(stage) if nested not in earlier):
            recorder.attempt("vectorize", name_of(added), lanes)
    if is_long:
        parallelize_outer(recorder, name, tasks, threads)
    return recorder.attempt("vectorize", name, lanes)


def _keeps_layout(follower: StageOp, nest: Nest) -> bool:
    own = nest_of_stage(follower)
    return own is not None and own.writes[0].shape == nest.writes[0].shape
