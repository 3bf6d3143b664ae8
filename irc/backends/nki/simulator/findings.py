"""What the simulator has to say about a run. Every time in it is modelled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from irc.backends.nki.simulator.stream import DMA, Instruction
from irc.backends.nki.simulator.timing import Times
from irc.targets.trainium import ENGINES, Trainium

DMA_ISSUE, DMA_TRANSFER, LAUNCH = "dma issue", "dma transfer", "launch"


@dataclass(frozen=True)
class Findings:
    machine: Trainium = field(repr=False)
    instructions: Sequence[Instruction] = field(repr=False)
    times: Times = field(repr=False)
    peak_sbuf_bytes: int
    """The most that is live at once in each partition."""
    peak_psum_banks: int

    @cached_property
    def microseconds(self) -> float:
        return max(self.times.ends, default=self.machine.overheads.launch_ns) / 1000

    @cached_property
    def utilisation(self) -> dict[str, float]:
        """The share of the time for which each resource is busy, its overheads included."""
        busy = dict.fromkeys((*ENGINES, DMA_ISSUE, DMA_TRANSFER), 0.0)
        for instruction in self.instructions:
            busy[_resource(instruction)] += instruction.nanoseconds
            busy[DMA_TRANSFER] += instruction.transfer
        busy[LAUNCH] = self.machine.overheads.launch_ns
        return {resource: time / 1000 / self.microseconds for resource, time in busy.items()}

    @property
    def bound(self) -> str:
        """The busiest resource."""
        return max(self.utilisation, key=self.utilisation.__getitem__)

    @property
    def dma_count(self) -> int:
        return sum(instruction.queue in DMA for instruction in self.instructions)

    @property
    def dma_bytes(self) -> int:
        return sum(instruction.size for instruction in self.instructions)

    def report(self) -> dict[str, object]:
        """The figures, ready for JSON."""
        names = "microseconds utilisation bound dma_count dma_bytes peak_sbuf_bytes peak_psum_banks"
        return {name: getattr(self, name) for name in names.split()}


def _resource(instruction: Instruction) -> str:
    return DMA_ISSUE if instruction.queue in DMA else instruction.queue
