"""The NKI pipeline, and the passes that only Trainium needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.dialects.accel import LaunchOp
from irc.dialects.building import ops_of
from irc.passes.accel import (
    AllocateScratchpadsPass,
    HoistTransfersPass,
    SplitIndexSetsPass,
    TensorizePass,
)
from irc.passes.loops import VirtualThreadsPass
from irc.passes.lowering import LowerLayoutsPass, LowerToLoopsPass, SimplifyPass
from irc.passes.pipeline import FunctionPass
from irc.passes.targets import OPENING, TargetPipeline, fusing, steps_on_loops
from irc.passes.tensors import (
    FoldConstantsPass,
    InlinePadsPass,
    WidenAccumulatorsPass,
)
from irc.schedule.nki.scheduler import schedule_loops, schedule_sums
from irc.schedule.recorder import Recorder
from irc.schedule.schedule import Schedule
from irc.targets.trainium import DEFAULT_TRAINIUM, Trainium, trainium_target
from irc.transforms.nki_legalizing import legalize_for_nki, require_float_arithmetic
from irc.transforms.nki_lowering import lower_to_nki


def nki_passes(core: Trainium, schedule: Schedule | None = None) -> Sequence[ModulePass]:
    return (
        *OPENING,
        *fusing(schedule),
        FoldConstantsPass(),
        LowerLayoutsPass(),
        InlinePadsPass(),
        WidenAccumulatorsPass(),
        NkiLegalizePass(),
        LowerToLoopsPass(),
        SplitIndexSetsPass(),
        *steps_on_loops(schedule),
        NkiLoopsPass(core.name),
        TensorizePass(core.name),
        VirtualThreadsPass(),
        HoistTransfersPass(),
        # NKI's compiler places the tiles again and orders the engines. This proves that they fit.
        AllocateScratchpadsPass(core.name),
        LowerToNkiPass(core.name),
        SimplifyPass(),
    )


@dataclass(frozen=True)
class _ForTrainium(ModulePass):
    machine: str = DEFAULT_TRAINIUM

    def __post_init__(self) -> None:
        trainium_target(self.machine)


@dataclass(frozen=True)
class NkiLegalizePass(FunctionPass):
    """Divides through reciprocals in f32, and starts sums of products from zero.

    A leaky ReLU becomes a maximum and a minimum, and a half that meets an f32 in a matmul is
    widened first. It refuses f64, other comparisons, unknown functions, and arithmetic on integers.
    """

    name = "irc-nki-legalize"

    def rewrite(self, function: FuncOp) -> None:
        legalize_for_nki(function)
        schedule_sums(Recorder(function))
        require_float_arithmetic(function)


@dataclass(frozen=True)
class NkiLoopsPass(_ForTrainium, FunctionPass):
    """Chooses the partition axis, the tiles and their places for each unscheduled stage."""

    name = "irc-nki-loops"

    def rewrite(self, function: FuncOp) -> None:
        schedule_loops(Recorder(function), trainium_target(self.machine))


@dataclass(frozen=True)
class LowerToNkiPass(_ForTrainium, FunctionPass):
    """Turns DMA and intrinsics into NKI's instructions on views."""

    name = "irc-lower-to-nki"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            lower_to_nki(launch, trainium_target(self.machine))


@dataclass(frozen=True)
class NkiPipeline(TargetPipeline, _ForTrainium):
    """Lowers a program from any level to one kernel for Trainium: trn1 or trn2.

    `schedule` is a .sched file, whose steps go before the automatic ones.
    """

    name = "irc-nki"

    def passes_under(self, schedule: Schedule | None) -> Sequence[ModulePass]:
        return nki_passes(trainium_target(self.machine), schedule)
