"""Schedules a function: first its layouts, and once it is lowered, its loops."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import UnitAttr

from irc.analysis.loops import loops_around, loops_of, stage_of
from irc.dialects.affine import LoopKind, StageOp
from irc.dialects.tensor import ComputeOp
from irc.schedule.cpu.graph import channel_axes, needless_copies
from irc.schedule.cpu.layouts import choose_layouts, layout_menu
from irc.schedule.cpu.maps import schedule_map
from irc.schedule.cpu.reductions import schedule_reduction
from irc.schedule.cpu.rows import prefetch_rows, schedule_rows
from irc.schedule.cpu.winograd import WinogradForm, winograd_forms
from irc.schedule.cpu.written import schedule_as_written
from irc.schedule.decisions import decide
from irc.schedule.driver import schedule_stages
from irc.schedule.lookup import find_stage, stages_in
from irc.schedule.nests import Nest, nest_of_reduction, nest_of_stage
from irc.schedule.recorder import Recorder, StageRecorder
from irc.schedule.rows import RowGroup
from irc.schedule.schedule import Step
from irc.schedule.stages import updates_in_place
from irc.targets.cpu import Cpu

_NESTED_SHARE = 4
"""A stage in another's loop gets this part of the L2 cache, since its neighbours need the rest."""


def schedule_layouts(recorder: Recorder, cpu: Cpu, threads: int) -> None:
    """Producers go first, so that each stage knows how its operands arrive."""
    chosen: dict[str, tuple[Step, ...]] = {}

    def best(nest: Nest, forms: Sequence[WinogradForm]) -> tuple[Step, ...]:
        if (key := repr((nest, forms))) not in chosen:
            chosen[key] = choose_layouts(nest, forms, cpu, threads)
        return chosen[key]

    for name, compute in stages_in(recorder.function, ComputeOp):
        if compute.packed is not None:
            continue
        for axis in channel_axes(compute, cpu):
            recorder.attempt("move_last", name, axis)
            compute = find_stage(recorder.function, name, ComputeOp)
        for pad in needless_copies(compute):
            recorder.attempt("inline", pad, name)
        nest = nest_of_reduction(compute)
        if nest is None or not nest.reducing:
            continue
        compute.packed = UnitAttr()
        nameless = replace(nest, name="")
        forms = list(winograd_forms(compute, nameless))
        menu = layout_menu(nameless, forms, cpu, threads, partial(best, nameless, forms))
        for step in decide(nest, "layout", menu):
            recorder.attempt_all([replace(step, stage=name)])


def schedule_loops(recorder: Recorder, cpu: Cpu, threads: int) -> None:
    def alone(steps: StageRecorder) -> None:
        if stage_of(stage := steps.stage) is None:
            _schedule(recorder, stage, cpu, threads)
        else:
            _schedule(recorder, stage, replace(cpu, l2_bytes=cpu.l2_bytes // _NESTED_SHARE), 1)

    def rows(_: StageRecorder, group: RowGroup) -> bool:
        return schedule_rows(recorder, group, cpu, threads)

    for name in schedule_stages(recorder, rows=rows, is_open=_is_open, alone=alone):
        prefetch_rows(recorder, recorder.stage(name), cpu)


def _is_open(stage: StageOp) -> bool:
    is_serial = all(loop.kind is LoopKind.SERIAL for loop in loops_of(stage))
    return is_serial and not any(loop.kind is LoopKind.VECTOR for loop in loops_around(stage))


def _schedule(recorder: Recorder, stage: StageOp, cpu: Cpu, threads: int) -> None:
    nest = nest_of_stage(stage)
    if nest is None or not updates_in_place(stage):
        schedule_as_written(recorder, stage, cpu, threads)
    elif not nest.reducing:
        schedule_map(recorder, nest.name, cpu, threads)
    elif not schedule_reduction(recorder, nest, cpu, threads):
        schedule_as_written(recorder, stage, cpu, threads)
