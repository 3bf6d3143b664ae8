"""What the pipelines of all targets share: their first passes, and a user's schedule."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.passes import ModulePass

from irc.passes.arithmetic import ReduceStrengthPass
from irc.passes.lowering import ImportPass
from irc.passes.pipeline import Pipeline
from irc.passes.schedules import ApplySchedulePass, LoopStepsPass, TensorStepsPass
from irc.passes.tensors import (
    DropDeadResultsPass,
    FoldConstantsPass,
    FoldScalesPass,
    FusePass,
    ResolveSubscriptsPass,
)
from irc.schedule.schedule import Schedule

OPENING = (
    ImportPass(),
    # Before fusion, which would spread a computation on weights over every pixel.
    FoldConstantsPass(),
    DropDeadResultsPass(),
    ResolveSubscriptsPass(),
)


@dataclass(frozen=True)
class TargetPipeline(Pipeline):
    """Each pass leaves finished work alone, so a program may enter at any level.

    At each level, the steps in the file `schedule` go before the automatic ones.
    """

    schedule: str | None = None

    @abstractmethod
    def passes_under(self, schedule: Schedule | None) -> Sequence[ModulePass]: ...

    def passes(self) -> Sequence[ModulePass]:
        return self.passes_under(None if self.schedule is None else Schedule.load(self.schedule))


def steps_on_tensors(schedule: Schedule | None) -> Sequence[ModulePass]:
    return [] if schedule is None else [TensorStepsPass(schedule)]


def fusing(schedule: Schedule | None) -> Sequence[ModulePass]:
    """A user's steps name the stages as they stand before fusion."""
    return (ReduceStrengthPass(), *steps_on_tensors(schedule), FusePass(), FoldScalesPass())


def steps_on_loops(schedule: Schedule | None) -> Sequence[ModulePass]:
    return [] if schedule is None else [LoopStepsPass(schedule)]


def with_schedule(passes: Sequence[ModulePass], file: str) -> list[ModulePass]:
    """Hands the schedule to the first pipeline that takes one, or else applies it first."""
    for at, member in enumerate(passes):
        if isinstance(member, TargetPipeline) and member.schedule is None:
            return [*passes[:at], replace(member, schedule=file), *passes[at + 1 :]]
    return [ApplySchedulePass(file), *passes]
