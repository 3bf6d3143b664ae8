"""The VTA pipeline, and the passes that only VTA needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from irc.dialects.accel import LaunchOp
from irc.dialects.building import ops_of
from irc.passes.accel import AllocateScratchpadsPass, PlaceTokensPass, TensorizePass
from irc.passes.loops import VirtualThreadsPass
from irc.passes.lowering import LowerLayoutsPass, LowerToLoopsPass, SimplifyPass
from irc.passes.pipeline import FunctionPass
from irc.passes.targets import OPENING, TargetPipeline, steps_on_loops, steps_on_tensors
from irc.passes.tensors import FoldConstantsPass, FusePass, WidenAccumulatorsPass
from irc.schedule.recorder import Recorder
from irc.schedule.schedule import Schedule
from irc.schedule.vta.layers import schedule_layers
from irc.schedule.vta.loops import schedule_loops
from irc.targets.vta import Vta, vta_target
from irc.transforms.vta_lowering import lower_to_vta


def vta_passes(vta: Vta, schedule: Schedule | None = None) -> Sequence[ModulePass]:
    return (
        *OPENING,
        SimplifyPass(keep_loops=True),
        *steps_on_tensors(schedule),
        FusePass(),
        WidenAccumulatorsPass(),
        VtaLayersPass(vta),
        # No fusion follows, since DMA needs each operand packed in memory.
        FoldConstantsPass(),
        LowerLayoutsPass(),
        LowerToLoopsPass(),
        *steps_on_loops(schedule),
        VtaLoopsPass(vta),
        TensorizePass("vta", vta),
        # After the instructions are known, as the threads take turns at each engine.
        VirtualThreadsPass(),
        AllocateScratchpadsPass("vta", vta),
        # After the addresses, since buffers that share space must wait for each other too.
        PlaceTokensPass("vta", vta),
        LowerToVtaPass(vta),
        SimplifyPass(),
    )


@dataclass(frozen=True)
class _ForVta(ModulePass):
    """`config` is a `vta_config.json`. Without one, a pass plans for the default build."""

    config: str | Vta | None = None
    """A pipeline's text gives a path. Python may give the build itself."""

    def __post_init__(self) -> None:
        vta_target(self.config)

    @property
    def vta(self) -> Vta:
        return vta_target(self.config)


@dataclass(frozen=True)
class VtaLayersPass(_ForVta, FunctionPass):
    """Packs each sum of products of bytes into blocks, and fits its epilogue to the ALU."""

    name = "irc-vta-layers"

    def rewrite(self, function: FuncOp) -> None:
        schedule_layers(Recorder(function), self.vta)


@dataclass(frozen=True)
class VtaLoopsPass(_ForVta, FunctionPass):
    """Chooses tiles, scratchpads and virtual threads for each unscheduled, packed layer."""

    name = "irc-vta-loops"

    def rewrite(self, function: FuncOp) -> None:
        schedule_loops(Recorder(function), self.vta)


@dataclass(frozen=True)
class LowerToVtaPass(_ForVta, FunctionPass):
    """Turns DMA into loads and stores of rows, and intrinsics into loops of micro-ops."""

    name = "irc-lower-to-vta"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            lower_to_vta(launch, self.vta)


@dataclass(frozen=True)
class VtaPipeline(TargetPipeline, _ForVta):
    """Lowers a program from any level to host loops and streams of VTA's instructions.

    `schedule` is a .sched file, whose steps go before the automatic ones.
    """

    name = "irc-vta"

    def passes_under(self, schedule: Schedule | None) -> Sequence[ModulePass]:
        return vta_passes(self.vta, schedule)
