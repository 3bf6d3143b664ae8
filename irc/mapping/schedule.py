"""A schedule as plain records: when each tile runs, and where each block is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from irc.mapping.order import Stacks
from irc.mapping.problem import Allocation, Problem


class Run(NamedTuple):
    tile: int
    core: int
    start: int
    end: int


class Transfer(NamedTuple):
    block: int
    source: int
    target: int
    start: int
    end: int


class Stay(NamedTuple):
    """A block has room in a store on the chip, from before it is written until it is dropped."""

    block: int
    store: int
    start: int
    end: int


@dataclass(frozen=True)
class Schedule:
    problem: Problem
    allocation: Allocation
    stacks: Stacks
    runs: Sequence[Run]
    transfers: Sequence[Transfer]
    stays: Sequence[Stay]
    evictions: int

    @cached_property
    def latency(self) -> int:
        return max(event.end for events in (self.runs, self.transfers) for event in events)

    @cached_property
    def energies(self) -> dict[str, float]:
        """That of the tiles, of the transfers between cores, and of those that leave the chip."""
        problem, blocks = self.problem, self.problem.graph.blocks
        tiles = sum(problem.costs[run.tile][run.core].energy for run in self.runs)
        found = {"tiles": tiles, "on_chip_transfers": 0.0, "off_chip_transfers": 0.0}
        alike = Counter((t.source, t.target, blocks[t.block].bits) for t in self.transfers)
        for (source, target, bits), count in alike.items():
            kind = "off" if problem.machine.offchip in (source, target) else "on"
            found[f"{kind}_chip_transfers"] += problem.routes[source, target].energy(bits) * count
        return found

    @property
    def energy(self) -> float:
        return sum(self.energies.values())

    def traffic(self) -> dict[str, int]:
        """In bits."""
        offchip, blocks = self.problem.machine.offchip, self.problem.graph.blocks
        found = {"off_chip_reads": 0, "off_chip_writes": 0, "on_chip": 0}
        for block, source, target, _, _ in self.transfers:
            kinds = {source: "off_chip_reads", target: "off_chip_writes"}
            found[kinds.get(offchip, "on_chip")] += blocks[block].bits
        return found

    def occupancy(self) -> dict[int, list[tuple[int, int]]]:
        """For each store that is used, the times at which its content changes, and its bits."""
        changes: dict[int, Counter[int]] = {}
        for block, store, start, end in self.stays:
            bits, change = (
                self.problem.graph.blocks[block].bits,
                changes.setdefault(store, Counter()),
            )
            change[start] += bits
            change[end] -= bits
        return {
            store: [*zip(times, accumulate(change[time] for time in times), strict=True)]
            for store, change in sorted(changes.items())
            for times in [sorted(change)]
        }
