"""The passes that apply a schedule which the user gives."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.dialects.building import position_of
from irc.dialects.functions import entry_of
from irc.dialects.tensor import ComputeOp
from irc.passes.lowering import ImportPass, LowerLayoutsPass, LowerToLoopsPass
from irc.passes.tensors import FoldConstantsPass, FusePass
from irc.remarks import remark
from irc.schedule.apply import apply_to_loops, apply_to_tensors
from irc.schedule.lookup import stages_in
from irc.schedule.primitives import ON_TENSORS
from irc.schedule.recorder import record
from irc.schedule.schedule import Schedule
from irc.transforms.fusion import tidy_reads
from irc.transforms.outline import inline_kernels


@dataclass(frozen=True)
class TensorStepsPass(ModulePass):
    """Applies a schedule's steps on tensors to the entry function."""

    name = "irc-tensor-steps"
    schedule: Schedule

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        function = _whole_entry(op, self.schedule)
        for _, compute in stages_in(function, ComputeOp):
            tidy_reads(compute)
        for step in apply_to_tensors(function, self.schedule):
            record(step)
            remark(str(step), step.position or position_of(function))


@dataclass(frozen=True)
class LoopStepsPass(ModulePass):
    """Applies a schedule's steps on loops to the entry function."""

    name = "irc-loop-steps"
    schedule: Schedule

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        function = _whole_entry(op, self.schedule)
        for step in apply_to_loops(function, self.schedule):
            record(step)
            remark(str(step), step.position or position_of(function))


@dataclass(frozen=True)
class ApplySchedulePass(ModulePass):
    """Applies a .sched file, lowering to loops if its steps need that, and does no more.

    If a step is refused, the module stays as it was.
    """

    name = "irc-apply-schedule"
    file: str

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        schedule = Schedule.load(self.file)
        passes = [ImportPass(), FoldConstantsPass(), TensorStepsPass(schedule)]
        if any(step.primitive not in ON_TENSORS for step in schedule):
            passes += [FusePass(), FoldConstantsPass(), LowerLayoutsPass(), FusePass()]
            passes += [LowerToLoopsPass()]
        draft = op.clone()
        for member in (*passes, LoopStepsPass(schedule)):
            member.apply(ctx, draft)
        op.detach_region(0).drop_all_references()
        op.add_region(draft.detach_region(0))


def _whole_entry(module: ModuleOp, schedule: Schedule) -> FuncOp:
    """A step may name a stage in any copy of a kernel, so each call gets its own stages back."""
    function = entry_of(module)
    if schedule.steps:
        inline_kernels(function)
    return function
