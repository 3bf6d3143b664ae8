"""The instructions that a kernel issues, in order, and which must wait for which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from irc.backends.nki.simulator.storage import Memory
from irc.backends.nki.simulator.tensors import Tensor

DMA = LOADS, STORES = "loads", "stores"
"""The queues of DMAs: those from HBM, and those from SBUF. Each engine is a queue too."""

Region = tuple[int, int, int, int]
"""The first and last partition, and the first and last element in each."""
_WHOLE: Region = (0, 0, 0, 0)
_Log = dict[str, dict[Region, int]]
"""For each queue, its latest instruction on each region, with the latest of all at the end."""


@dataclass(slots=True)
class Instruction:
    name: str
    line: int
    queue: str
    nanoseconds: float
    """How long it holds its engine. For a DMA that is the time to issue it."""
    transfer: float = 0
    """How long a DMA then takes to move its bytes."""
    size: int = 0
    """Those bytes."""
    waits: list[int] = field(default_factory=list)
    """Earlier instructions that must have ended, by their numbers."""


@dataclass(slots=True, eq=False)
class Lifetime:
    """When a tile is in use. It holds no contents, so it is kept to the end of the run."""

    memory: Memory
    size: int
    """Bytes of each partition in SBUF, and banks in PSUM."""
    site: tuple[int, int]
    """The line of the call that made it, and the call's place in its function's bytecode."""
    firsts: dict[str, int] = field(default_factory=dict)
    lasts: dict[str, int] = field(default_factory=dict)
    """The first and the last instruction of each queue that uses it."""


@dataclass(slots=True)
class Accesses:
    lifetime: Lifetime | None
    """None in HBM."""
    reads: _Log = field(default_factory=dict)
    writes: _Log = field(default_factory=dict)


class Stream:
    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.lifetimes: list[Lifetime] = []
        """In the order of their first use."""

    def append(
        self, instruction: Instruction, reads: Sequence[Tensor], writes: Sequence[Tensor]
    ) -> None:
        """A queue keeps its own order, but a DMA starts before the one ahead of it has ended."""
        queue, waits = instruction.queue, instruction.waits
        for view in reads:
            if not view.storage.is_argument:
                accesses, region = view.storage.accesses, _region(view)
                _conflicts(accesses.writes, region, None if queue in DMA else queue, waits)
                self._log(accesses.reads, region, queue, accesses.lifetime)
        for view in writes:
            accesses, region = view.storage.accesses, _region(view)
            _conflicts(accesses.writes, region, queue, waits)
            _conflicts(accesses.reads, region, queue, waits)
            self._log(accesses.writes, region, queue, accesses.lifetime)
        self.instructions.append(instruction)

    def _log(self, log: _Log, region: Region, queue: str, lifetime: Lifetime | None) -> None:
        number = len(self.instructions)
        regions = log.setdefault(queue, {})
        regions.pop(region, None)
        regions[region] = number
        if lifetime is not None:
            if not lifetime.firsts:
                self.lifetimes.append(lifetime)
            lifetime.firsts.setdefault(queue, number)
            lifetime.lasts[queue] = number


def _region(view: Tensor) -> Region:
    """The box around a view of a tile. A tensor in HBM is one region."""
    storage = view.storage
    if not storage.on_chip:
        return _WHOLE
    layout, (partition, start) = view.layout, divmod(view.offset, storage.row)
    return partition, partition + view.shape[0] - 1, start + layout.low, start + layout.high


def _conflicts(log: _Log, region: Region, skipped: str | None, waits: list[int]) -> None:
    """Adds the latest instruction of each queue that touched the region."""
    top, bottom, low, high = region
    for queue, regions in log.items():
        if queue != skipped:
            for other in reversed(regions):
                if other[2] <= high and low <= other[3] and other[0] <= bottom and top <= other[1]:
                    waits.append(regions[other])
                    break
