"""Schedules a function for a GPU: each kernel's main stage, and then the stages inside it."""

from __future__ import annotations

from functools import partial

from irc.analysis.bindings import holds_blocks, kernel_around
from irc.analysis.loops import loops_around, loops_of, perfect_nest
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import ops_of
from irc.dialects.gpu import LaunchOp, launch_around
from irc.schedule.driver import schedule_stages
from irc.schedule.gpu.contractions import schedule_contraction
from irc.schedule.gpu.maps import schedule_map
from irc.schedule.gpu.nested import schedule_nested
from irc.schedule.gpu.reductions import schedule_reduction
from irc.schedule.gpu.rows import rows_fit, schedule_rows
from irc.schedule.gpu.tiles import plan_tiles, product_of
from irc.schedule.gpu.written import schedule_as_written
from irc.schedule.nests import nest_of_stage
from irc.schedule.recorder import Recorder, StageRecorder
from irc.schedule.rows import RowGroup
from irc.schedule.stages import updates_in_place
from irc.targets.gpu import Gpu


def schedule_loops(recorder: Recorder, gpu: Gpu) -> None:
    def rows(steps: StageRecorder, group: RowGroup) -> bool:
        if fits := _is_plain(group.host) and rows_fit(group):
            schedule_rows(steps, group, gpu)
        return fits

    schedule_stages(recorder, rows=rows, is_open=_is_open, alone=partial(_schedule, gpu=gpu))


def _is_open(stage: StageOp) -> bool:
    is_lowered = launch_around(stage) or ops_of(stage, LaunchOp)
    is_plain = all(o.kind is LoopKind.SERIAL or o.kind.is_independent for o in loops_of(stage))
    in_vector = any(loop.kind is LoopKind.VECTOR for loop in loops_around(stage))
    return is_plain and not (is_lowered or in_vector or holds_blocks(stage))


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
