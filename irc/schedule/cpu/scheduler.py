"""Schedules a function: first its layouts, and once it is lowered, its loops."""

from __future__ import annotations

from collections.abc import Container

from xdsl.dialects.builtin import UnitAttr

from irc.analysis.loops import stage_of
from irc.dialects.affine import StageOp
from irc.dialects.tensor import ComputeOp
from irc.schedule.cpu.layouts import choose_layouts
from irc.schedule.cpu.maps import schedule_map
from irc.schedule.cpu.reductions import schedule_reduction
from irc.schedule.nests import nest_of_reduction, nest_of_stage
from irc.schedule.recorder import Recorder
from irc.targets.cpu import Cpu


def schedule_layouts(recorder: Recorder, cpu: Cpu, threads: int, by_hand: Container[str]) -> None:
    """The stages in `by_hand` have a schedule that counts on their axes staying as they are."""
    for compute in [op for op in recorder.function.walk() if isinstance(op, ComputeOp)]:
        nest = nest_of_reduction(compute)
        if compute.packed is None and nest is not None and nest.reducing:
            compute.packed = UnitAttr()
            for step in () if nest.name in by_hand else choose_layouts(nest, cpu, threads):
                recorder.attempt(step.primitive, step.stage, *step.arguments)


def schedule_loops(recorder: Recorder, cpu: Cpu, threads: int) -> None:
    """Reductions go first, since they take the stages around them into their own loops."""
    stages = [op for op in recorder.function.walk() if isinstance(op, StageOp)]
    for reduces in (True, False):
        for stage in stages:
            if stage.scheduled is not None or stage_of(stage) is not None:
                continue
            nest = nest_of_stage(stage)
            if nest is not None and reduces and nest.reducing:
                schedule_reduction(recorder, nest, cpu, threads)
            elif nest is not None and not reduces and not nest.reducing:
                schedule_map(recorder, nest.name, cpu, threads)
    for stage in stages:
        stage.scheduled = UnitAttr()
