"""Schedules a function: first its layouts, and once it is lowered, its loops."""

from __future__ import annotations

from xdsl.dialects.builtin import UnitAttr

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.loops import loops_around, loops_of, stage_of
from irc.dialects.affine import LoopKind, StageOp
from irc.dialects.tensor import ComputeOp
from irc.schedule.cpu.layouts import choose_layouts
from irc.schedule.cpu.maps import schedule_map
from irc.schedule.cpu.reductions import schedule_reduction
from irc.schedule.cpu.written import schedule_as_written
from irc.schedule.lookup import stages_in
from irc.schedule.nests import nest_of_reduction, nest_of_stage
from irc.schedule.recorder import Recorder
from irc.targets.cpu import Cpu


def schedule_layouts(recorder: Recorder, cpu: Cpu, threads: int) -> None:
    for _, compute in stages_in(recorder.function, ComputeOp):
        nest = nest_of_reduction(compute)
        if compute.packed is None and nest is not None and nest.reducing:
            compute.packed = UnitAttr()
            for step in choose_layouts(nest, cpu, threads):
                recorder.attempt_all([step])


def schedule_loops(recorder: Recorder, cpu: Cpu, threads: int) -> None:
    """Reductions go first, since they take the stages around them into their own loops."""
    done: set[str] = set()
    for only_reductions in (True, False):
        while stage := _next_stage(recorder, done, only_reductions):
            done.add(stage.stage.data)
            _schedule(recorder, stage, cpu, threads if stage_of(stage) is None else 1)
    for _, stage in stages_in(recorder.function, StageOp):
        stage.scheduled = UnitAttr()


def _next_stage(recorder: Recorder, done: set[str], only_reductions: bool) -> StageOp | None:
    """Looked up afresh each time, since scheduling one stage makes and remakes others."""
    for name, stage in stages_in(recorder.function, StageOp):
        marked = any(loop.kind is not LoopKind.SERIAL for loop in loops_of(stage))
        marked |= any(loop.kind is LoopKind.VECTOR for loop in loops_around(stage))
        if name in done or stage.scheduled is not None or marked:
            continue
        if not only_reductions or ((nest := nest_of_stage(stage)) and nest.reducing):
            return stage
    return None


def _schedule(recorder: Recorder, stage: StageOp, cpu: Cpu, threads: int) -> None:
    nest = nest_of_stage(stage)
    if nest is None or not _updates_in_place(stage):
        schedule_as_written(recorder, stage, cpu, threads)
    elif not nest.reducing:
        schedule_map(recorder, nest.name, cpu, threads)
    elif not schedule_reduction(recorder, nest, cpu, threads):
        schedule_as_written(recorder, stage, cpu, threads)


def _updates_in_place(stage: StageOp) -> bool:
    """Whether each written buffer is reached by one subscript only, as in a lowered tensor op."""
    accesses = accesses_in(stage)
    written = {root_of(access.source) for access in accesses if access.WRITES}
    reached = {(a.source, a.indices) for a in accesses if root_of(a.source) in written}
    return len(reached) == len(written)
