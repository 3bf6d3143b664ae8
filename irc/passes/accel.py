"""The passes that every accelerator with scratchpads shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from irc.dialects.accel import LaunchOp
from irc.dialects.building import ops_of
from irc.errors import Error, suggestion
from irc.passes.pipeline import FunctionPass
from irc.targets import trainium_engines, vta_engines
from irc.targets.accelerator import Accelerator
from irc.targets.trainium import TRAINIUMS
from irc.targets.vta import Vta, vta_target
from irc.transforms.index_sets import split_index_sets
from irc.transforms.scratchpads import allocate_scratchpads
from irc.transforms.tensorizing import offload, tensorize
from irc.transforms.tokens import place_tokens
from irc.transforms.transfers import hoist_transfers

_MACHINES: dict[str, Callable[[str, str | Vta | None], Accelerator]] = {
    "vta": lambda _, config: vta_engines.accelerator_of(vta_target(config)),
    **dict.fromkeys(TRAINIUMS, lambda name, _: trainium_engines.accelerator_of(TRAINIUMS[name])),
}


@dataclass(frozen=True)
class _ForAccelerator(FunctionPass):
    machine: str = "vta"
    config: str | Vta | None = None

    def __post_init__(self) -> None:
        if self.machine not in _MACHINES:
            known = f"{', '.join(_MACHINES)}{suggestion(self.machine, _MACHINES)}"
            raise Error(f"unknown machine '{self.machine}', expected {known}")
        if self.config is not None and self.machine != "vta":
            raise Error(f"config goes with the machine 'vta', not '{self.machine}'")

    @property
    def accelerator(self) -> Accelerator:
        return _MACHINES[self.machine](self.machine, self.config)


@dataclass(frozen=True)
class SplitIndexSetsPass(FunctionPass):
    """Cuts a stage that chooses by its indices, as a concatenation does, into one for each case."""

    name = "irc-split-index-sets"

    def rewrite(self, function: FuncOp) -> None:
        split_index_sets(function)


@dataclass(frozen=True)
class TensorizePass(_ForAccelerator):
    """Makes a launch of each stage that uses a scratchpad, and DMA or intrinsics of its statements.

    A statement that is no single instruction is first cut into one nest for each of its ops.
    """

    name = "irc-tensorize"

    def rewrite(self, function: FuncOp) -> None:
        machine = self.accelerator
        for launch in offload(function.body.blocks[0], machine):
            tensorize(launch, machine)


@dataclass(frozen=True)
class HoistTransfersPass(FunctionPass):
    """Moves a DMA out of the loops in which every iteration would fetch the same."""

    name = "irc-hoist-transfers"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            hoist_transfers(launch)


@dataclass(frozen=True)
class AllocateScratchpadsPass(_ForAccelerator):
    """Gives each buffer of a launch an address. Those that are never live together share space."""

    name = "irc-allocate-scratchpads"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            allocate_scratchpads(launch, self.accelerator)


@dataclass(frozen=True)
class PlaceTokensPass(_ForAccelerator):
    """Has each instruction wait for the last one of another engine that touches its addresses."""

    name = "irc-place-tokens"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            place_tokens(launch, self.accelerator)
