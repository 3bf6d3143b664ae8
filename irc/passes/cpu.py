"""The CPU pipeline, and the passes in it that choose a schedule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.backends.cpu.runtime import available_threads
from irc.limits import MAX_THREADS
from irc.passes.arithmetic import ApproximatePass, ShareReciprocalsPass
from irc.passes.kernels import OutlineKernelsPass, schedule_each_kernel
from irc.passes.layers import RollBuffersPass
from irc.passes.lowering import (
    LowerLayoutsPass,
    LowerToLoopsPass,
    LowerVectorsPass,
    PeelPass,
    SimplifyPass,
    SpecializeTailsPass,
)
from irc.passes.pipeline import FunctionPass
from irc.passes.targets import OPENING, TargetPipeline, fusing, steps_on_loops
from irc.passes.tensors import FoldConstantsPass, FusePass, WidenAccumulatorsPass
from irc.schedule.cpu.layers import schedule_layers
from irc.schedule.cpu.scheduler import schedule_layouts, schedule_loops
from irc.schedule.recorder import Recorder
from irc.schedule.schedule import Schedule
from irc.targets.cpu import Cpu, cpu_target
from irc.transforms.editing import remembering_stages


def cpu_passes(cpu: Cpu, threads: int, schedule: Schedule | None = None) -> Sequence[ModulePass]:
    machine = cpu, threads
    return (
        *OPENING,
        *fusing(schedule),
        WidenAccumulatorsPass(),
        CpuLayoutsPass(*machine),
        FoldConstantsPass(),
        # A pack that became a computation merges with the pad or transpose that feeds it.
        LowerLayoutsPass(),
        FusePass(),
        # After the layouts, which settle what a row is.
        ShareReciprocalsPass(),
        LowerToLoopsPass(),
        *steps_on_loops(schedule),
        CpuLayersPass(*machine),
        OutlineKernelsPass(),
        CpuLoopsPass(*machine),
        # After the loops are chosen, which is easier while subscripts are plain.
        RollBuffersPass(),
        SpecializeTailsPass(),
        # After the tails, whose constant lengths settle guards and dissolve loops.
        SimplifyPass(),
        PeelPass(),
        LowerVectorsPass(),
        # Last, so that every pass before it handles one op instead of forty.
        ApproximatePass(),
    )


@dataclass(frozen=True)
class _ForCpu(ModulePass):
    """By default, a pass plans for this machine and all the cores that the process may use."""

    cpu: str | Cpu = "host"
    """A pipeline's text gives a name. Python may describe any processor."""
    threads: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.cpu, str):
            cpu_target(self.cpu)
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise ValueError(f"threads must be from 1 to {MAX_THREADS}, got {self.threads}")

    @property
    def machine(self) -> tuple[Cpu, int]:
        cpu = cpu_target(self.cpu) if isinstance(self.cpu, str) else self.cpu
        return cpu, self.threads or available_threads()


@dataclass(frozen=True)
class CpuLayoutsPass(_ForCpu, FunctionPass):
    """Chooses NCHWc or panels for each reduction, where the cost model says that they pay."""

    name = "irc-cpu-layouts"

    def rewrite(self, function: FuncOp) -> None:
        with remembering_stages(function):
            schedule_layouts(Recorder(function), *self.machine)


@dataclass(frozen=True)
class CpuLayersPass(_ForCpu, FunctionPass):
    """Runs chains of layers a few rows at a time, where the cost model says that it pays."""

    name = "irc-cpu-layers"

    def rewrite(self, function: FuncOp) -> None:
        schedule_layers(Recorder(function), *self.machine)


@dataclass(frozen=True)
class CpuLoopsPass(_ForCpu):
    """Chooses cache blocks, register tiles, vectors and threads for each unscheduled stage."""

    name = "irc-cpu-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        schedule_each_kernel(op, lambda recorder: schedule_loops(recorder, *self.machine))


@dataclass(frozen=True)
class CpuPipeline(TargetPipeline, _ForCpu):
    """Lowers a program from any level to scheduled loops and vectors for a CPU.

    `schedule` is a .sched file, whose steps go before the automatic ones.
    """

    name = "irc-cpu"

    def passes_under(self, schedule: Schedule | None) -> Sequence[ModulePass]:
        return cpu_passes(*self.machine, schedule)
