"""Schedules a function for a GPU: each kernel's main stage, and then the stages inside it."""

from __future__ import annotations

from contextlib import suppress

from xdsl.dialects.builtin import UnitAttr

from irc.analysis.bindings import holds_blocks, kernel_around
from irc.analysis.loops import loops_around, loops_of, perfect_nest
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import ops_of
from irc.dialects.gpu import LaunchOp, launch_around
from irc.schedule.gpu.contractions import schedule_contraction
from irc.schedule.gpu.maps import schedule_map
from irc.schedule.gpu.nested import schedule_nested
from irc.schedule.gpu.reductions import schedule_reduction
from irc.schedule.gpu.rows import rows_fit, schedule_rows
from irc.schedule.gpu.tiles import plan_tiles, product_of
from irc.schedule.gpu.written import schedule_as_written
from irc.schedule.lookup import stages_in
from irc.schedule.nests import nest_of_stage, reduces
from irc.schedule.recorder import Recorder, Refused, StageRecorder
from irc.schedule.rows import row_group
from irc.schedule.stages import updates_in_place
from irc.targets.gpu import Gpu


def schedule_loops(recorder: Recorder, gpu: Gpu) -> None:
    """Rows and then reductions go first, since they take other stages into their loops."""
    done: set[str] = set()
    for name, host in reversed(stages_in(recorder.function, StageOp)):
        group = row_group(host) if host.parent_op() is recorder.function else None
        if group and _is_plain(host) and rows_fit(group):
            done.add(name)
            with suppress(Refused):
                schedule_rows(StageRecorder(recorder, name), group, gpu)
    for only_reductions in (True, False):
        while stage := _next_stage(recorder, done, only_reductions):
            done.add(stage.stage.data)
            with suppress(Refused):
                _schedule(StageRecorder(recorder, stage.stage.data), gpu)
    for _, stage in stages_in(recorder.function, StageOp):
        stage.scheduled = UnitAttr()


def _next_stage(recorder: Recorder, done: set[str], only_reductions: bool) -> StageOp | None:
    """Looked up afresh each time, since scheduling one stage makes and remakes others."""
    for name, stage in stages_in(recorder.function, StageOp):
        is_lowered = launch_around(stage) or ops_of(stage, LaunchOp)
        kinds = {loop.kind for loop in loops_of(stage) if not loop.kind.is_independent}
        is_marked = kinds - {LoopKind.SERIAL} or holds_blocks(stage)
        is_marked = is_marked or any(o.kind is LoopKind.VECTOR for o in loops_around(stage))
        if name in done or stage.scheduled is not None or is_marked or is_lowered:
            continue
        if not only_reductions or reduces(stage):
            return stage
    return None


def _schedule(steps: StageRecorder, gpu: Gpu) -> None:
    stage = steps.stage
    if any(loop.kind.gpu_axis for loop in ops_of(kernel_around(stage), ForOp)):
        schedule_nested(steps)
    elif not _is_plain(stage) or (nest := nest_of_stage(stage)) is None:
        schedule_as_written(steps, gpu)
    elif not nest.reducing:
        schedule_map(steps, nest, gpu)
    elif found := product_of(nest):
        schedule_contraction(steps, nest, found, plan_tiles(nest, found, gpu))
    else:
        schedule_reduction(steps, nest, gpu)


def _is_plain(stage: StageOp) -> bool:
    """Whether the stage is a rectangular nest that works as a tensor op does."""
    is_rectangular = all(not loop.operands and loop.trip_count for loop in perfect_nest(stage))
    return is_rectangular and updates_in_place(stage)
