"""The CPU pipeline, and the two passes in it that choose a schedule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.backends.cpu.runtime import available_threads
from irc.passes.lowering import (
    ImportPass,
    LowerLayoutsPass,
    LowerToLoopsPass,
    LowerVectorsPass,
    SimplifyPass,
    SpecializeTailsPass,
)
from irc.passes.pipeline import FunctionPass, Pipeline
from irc.passes.tensors import FoldConstantsPass, FusePass, WidenAccumulatorsPass
from irc.schedule.cpu.scheduler import schedule_layouts, schedule_loops
from irc.schedule.primitives import TENSOR_PRIMITIVES, apply_step
from irc.schedule.recorder import Recorder
from irc.schedule.schedule import Schedule, Step
from irc.targets.cpu import Cpu, cpu_target


def cpu_passes(
    cpu: Cpu, threads: int, schedule: Schedule | None = None, log: list[Step] | None = None
) -> Sequence[ModulePass]:
    """Each pass leaves finished work alone, so a program may enter at any level.

    The steps of `schedule` go before the automatic ones. Every step is added to `log`.
    """
    choices = _Choices(cpu, threads, schedule or Schedule(), [] if log is None else log)
    return (
        ImportPass(),
        # Before fusion, which would spread a computation on weights over every pixel.
        FoldConstantsPass(),
        FusePass(),
        WidenAccumulatorsPass(),
        CpuLayoutsPass.making(choices),
        # A pack that became a computation merges with the pad or transpose that feeds it.
        LowerLayoutsPass(),
        FoldConstantsPass(),
        FusePass(),
        LowerToLoopsPass(),
        CpuLoopsPass.making(choices),
        SpecializeTailsPass(),
        # After the tails, whose constant lengths settle guards and dissolve loops.
        SimplifyPass(),
        LowerVectorsPass(),
    )


@dataclass(frozen=True)
class _Choices:
    cpu: Cpu
    threads: int
    schedule: Schedule
    log: list[Step]


@dataclass(frozen=True)
class _ForCpu(ModulePass):
    """By default, a pass plans for this machine and all the cores that the process may use."""

    cpu: str = "host"
    threads: int | None = None
    given: _Choices | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        cpu_target(self.cpu)
        if self.threads is not None and self.threads < 1:
            raise ValueError(f"threads must be positive, got {self.threads}")

    @classmethod
    def making(cls, choices: _Choices) -> Self:
        """The pass with choices that a pipeline's text cannot express."""
        made = cls(threads=choices.threads)
        object.__setattr__(made, "given", choices)
        return made

    @property
    def choices(self) -> _Choices:
        threads = self.threads or available_threads()
        return self.given or _Choices(cpu_target(self.cpu), threads, Schedule(), [])

    def replay(self, function: FuncOp, on_tensors: bool) -> Recorder:
        """Applies the given steps of one level."""
        choices = self.choices
        for step in choices.schedule:
            if (step.primitive in TENSOR_PRIMITIVES) == on_tensors:
                apply_step(function, step)
                choices.log.append(step)
        return Recorder(function, choices.log)


@dataclass(frozen=True)
class CpuLayoutsPass(_ForCpu, FunctionPass):
    """Chooses NCHWc or panels for each reduction, where the cost model says that they pay."""

    name = "irc-cpu-layouts"

    def rewrite(self, function: FuncOp) -> None:
        choices = self.choices
        by_hand = {step.stage for step in choices.schedule}
        recorder = self.replay(function, on_tensors=True)
        schedule_layouts(recorder, choices.cpu, choices.threads, by_hand)


@dataclass(frozen=True)
class CpuLoopsPass(_ForCpu, FunctionPass):
    """Chooses cache blocks, register tiles, vectors and threads for each unscheduled stage."""

    name = "irc-cpu-loops"

    def rewrite(self, function: FuncOp) -> None:
        choices = self.choices
        schedule_loops(self.replay(function, on_tensors=False), choices.cpu, choices.threads)


@dataclass(frozen=True)
class CpuPipeline(_ForCpu, Pipeline):
    """Lowers a program from any level to scheduled loops and vectors for a CPU."""

    name = "irc-cpu"

    def passes(self) -> Sequence[ModulePass]:
        return cpu_passes(self.choices.cpu, self.choices.threads)
