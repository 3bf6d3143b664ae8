"""What the simulator has to say about a run. Every time in it is modelled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from irc.backends.engines.timeline import Span, Task, Timeline, Times
from irc.backends.nki.simulator.stream import DMA, LOADS, STORES, Instruction
from irc.backends.nki.simulator.timing import DMA_ISSUE, DMA_TRANSFER
from irc.targets.trainium import ENGINES, Trainium

LAUNCH = "launch"
_DMA_KINDS = {LOADS: "load", STORES: "store"}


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

    @cached_property
    def timeline(self) -> Timeline:
        """In cycles of the tensor engine. A DMA has a span for its issue and one for its bytes."""
        clock, (starts, ends) = self.machine.tensor_ghz, self.times
        spans: list[Span] = []

        def add(resource: str, kind: str, label: str, start: float, end: float) -> None:
            task = Task(resource, kind, label, (end - start) * clock)
            spans.append(Span(task, start * clock, end * clock, end * clock))

        add(LAUNCH, LAUNCH, LAUNCH, 0, self.machine.overheads.launch_ns)
        last_spans, arrows = list[int](), list[tuple[int, int]]()
        for each, start, end in zip(self.instructions, starts, ends, strict=True):
            holders = [n for n in each.waits if ends[n] == start]
            arrows += [(last_spans[holder], len(spans)) for holder in holders[:1]]
            kind, label = _DMA_KINDS.get(each.queue, each.name), f"{each.name}, line {each.line}"
            add(_resource(each), kind, label, start, start + each.nanoseconds)
            if each.queue in DMA:
                add(DMA_TRANSFER, kind, f"{label}, {each.size:,} bytes", end - each.transfer, end)
            last_spans.append(len(spans) - 1)
        return Timeline(tuple(self.utilisation), clock * 1000, tuple(spans), tuple(arrows))

    def report(self) -> dict[str, object]:
        """The figures, ready for JSON."""
        names = "microseconds utilisation bound dma_count dma_bytes peak_sbuf_bytes peak_psum_banks"
        return {name: getattr(self, name) for name in names.split()}


def _resource(instruction: Instruction) -> str:
    return DMA_ISSUE if instruction.queue in DMA else instruction.queue
