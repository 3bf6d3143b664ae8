"""The passes for depth-first execution."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from irc.dialects.building import position_of
from irc.errors import Error
from irc.passes.pipeline import FunctionPass
from irc.remarks import declined, remark
from irc.schedule.chains import chains_in
from irc.transforms.depth_first import Halo, fuse_layers
from irc.transforms.lower_tensors import lower_to_loops
from irc.transforms.rolling import roll_buffers


@dataclass(frozen=True)
class FuseLayersPass(FunctionPass):
    """Runs each chain of convolutions, pools and elementwise ops a few rows at a time.

    It lowers tensors to loops first. `rows` is the least that the last layer makes at a time. With
    `halo=keep`, rows that two bands need are computed once, and with `halo=recompute` in each.
    """

    name = "irc-fuse-layers"
    rows: int = 1
    halo: str = "keep"

    def __post_init__(self) -> None:
        if self.rows < 1:
            raise ValueError(f"rows must be positive, got {self.rows}")
        if self.halo not in list(Halo):
            raise ValueError(f"halo must be {' or '.join(Halo)}, got '{self.halo}'")

    def rewrite(self, function: FuncOp) -> None:
        lower_to_loops(function)
        for chain in chains_in(function):
            first, last = chain.layers[0].main, chain.layers[-1].main
            try:
                fuse_layers(chain, size := chain.band_size(self.rows), Halo(self.halo))
            except Error as refusal:
                declined(refusal)
                continue
            names = f"'{first.stage.data}' to '{last.stage.data}'"
            remark(f"the layers from {names} run in bands of {size}", position_of(last))


@dataclass(frozen=True)
class RollBuffersPass(FunctionPass):
    """Cuts each temporary down to the window that a loop moves over it, as a ring of rows."""

    name = "irc-roll-buffers"

    def rewrite(self, function: FuncOp) -> None:
        roll_buffers(function)
