"""The list scheduler: given an allocation, places each tile and the transfers that it needs.

A core runs its tiles in the order of the list. A transfer takes the first gap on its channels, so
it overlaps earlier tiles. When a store is full, the block whose next use is furthest away leaves,
by way of the off-chip memory if it is the last copy.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from irc.mapping.machine import Channel
from irc.mapping.order import Stacks, fused_stacks, tile_order
from irc.mapping.problem import Allocation, Problem
from irc.mapping.resources import Calendar, Pool, book_together
from irc.mapping.schedule import Run, Schedule, Stay, Transfer

_HEAD_START = 2
"""A tile's transfers may start this many times their length before its core is free."""


def schedule(
    problem: Problem, allocation: Allocation, *, fused: bool = True, lag: int = 0
) -> Schedule:
    """Unless `fused`, a layer starts when the one before has ended. Transfers still overlap."""
    layers = range(len(problem.workload.layers))
    stacks = fused_stacks(problem, allocation) if fused else tuple(layers)
    return _Scheduler(problem, allocation, stacks, lag).run(in_turn=not fused)


@dataclass(slots=True)
class _Copy:
    """A block in one store."""

    claimed: int
    ready: int
    busy: int
    """The end of its last use so far."""
    urgency: int | None = None
    """Its key in the store's heap. The tile that is being placed needs those that have none."""


class _Scheduler:
    def __init__(self, problem: Problem, allocation: Allocation, stacks: Stacks, lag: int) -> None:
        self._problem, self._allocation, self._stacks = problem, allocation, stacks
        graph, machine = problem.graph, problem.machine
        self._order, self._offchip = tile_order(graph, stacks, lag), machine.offchip
        self._bits = [block.bits for block in graph.blocks]
        self._pools = [Pool(store.memory.bits) for store in machine.stores]
        self._victims: list[list[tuple[int, int]]] = [[] for _ in machine.stores]
        calendars: defaultdict[Channel, Calendar] = defaultdict(Calendar)
        self._calendars = {
            ends: [calendars[channel] for channel in route.channels]
            for ends, route in problem.routes.items()
        }
        self._copies: list[dict[int, _Copy]] = [
            {self._offchip: _Copy(0, 0, 0)} if block.producer is None else {}
            for block in graph.blocks
        ]
        self._dropped: dict[tuple[int, int], int] = {}
        self._needs: list[Sequence[tuple[int, int]]] = [()] * len(graph.tiles)
        """For each tile, its blocks and the stores in which they must be."""
        self._wanted: list[dict[int, list[int]]] = [{} for _ in graph.blocks]
        """For each block and store, the places in the list that still need it, the next last."""
        for place, number in reversed([*enumerate(self._order)]):
            tile = graph.tiles[number]
            homes = machine.homes[allocation[tile.part]]
            needs = dict.fromkeys([(block, homes[operand]) for block, operand in tile.reads])
            self._needs[number] = [*needs]
            for block, store in needs:
                self._wanted[block].setdefault(store, []).append(place)
        self._transfers: list[Transfer] = []
        self._stays: list[Stay] = []
        self._evictions = 0

    def run(self, in_turn: bool) -> Schedule:
        problem, runs = self._problem, list[Run]()
        latest: dict[int, Run] = {}
        layer = barrier = finish = 0
        for number in self._order:
            tile = problem.graph.tiles[number]
            core = self._allocation[tile.part]
            if in_turn and tile.layer != layer:
                layer, barrier = tile.layer, finish
            run = latest[core] = self._place(number, core, latest.get(core), barrier)
            finish = max(finish, run.end)
            runs.append(run)
        parts = runs, self._transfers, self._stays, self._evictions
        return Schedule(problem, self._allocation, self._stacks, *parts)

    def _place(self, number: int, core: int, previous: Run | None, barrier: int) -> Run:
        problem, copies, needs = self._problem, self._copies, self._needs[number]
        tile, home = problem.graph.tiles[number], problem.machine.homes[core]["O"]
        start = max(previous.end if previous else 0, barrier)
        if missing := [(block, store) for block, store in needs if store not in copies[block]]:
            length = sum(self._source(block, store, start)[1] for block, store in missing)
            earliest = max(min(previous.start if previous else 0, start - _HEAD_START * length), 0)
            for block, store in missing:
                self._fetch(block, store, earliest)
        for block, store in needs:
            start = max(start, copies[block][store].ready)
        start = self._claim(home, sum(self._bits[block] for block in tile.writes), start)
        end = start + problem.costs[number][core].cycles

        for block, store in needs:
            copy, places = copies[block][store], self._wanted[block][store]
            copy.busy = max(copy.busy, end)
            places.pop()
            if not places:
                del self._wanted[block][store]
        for block, _ in needs:
            self._review(block)
        for block in tile.writes:
            copies[block][home] = _Copy(start, end, end)
            if problem.workload.tensors[problem.graph.blocks[block].tensor].is_result:
                self._send(block, home, self._offchip, end)
            self._review(block)
        return Run(number, core, start, end)

    def _source(self, block: int, target: int, earliest: int) -> tuple[int, int]:
        """The store from which the block would arrive first, and the cycles that it would take."""
        options = []
        for store, copy in self._copies[block].items():
            cycles = self._problem.routes[store, target].cycles(self._bits[block])
            arrival = max(copy.ready, earliest) + cycles
            options.append((arrival, store == self._offchip, store, cycles))
        return min(options)[2:]

    def _fetch(self, block: int, store: int, earliest: int) -> None:
        self._make_room(store, self._bits[block])
        source, _ = self._source(block, store, earliest)
        ready = max(
            earliest, self._copies[block][source].ready, self._dropped.get((block, store), 0)
        )
        self._send(block, source, store, self._pools[store].claim(self._bits[block], ready))

    def _send(self, block: int, source: int, target: int, earliest: int) -> None:
        cycles = self._problem.routes[source, target].cycles(self._bits[block])
        start = book_together(self._calendars[source, target], earliest, cycles)
        copies, end = self._copies[block], start + cycles
        copies[source].busy = max(copies[source].busy, end)
        copies[target] = _Copy(start, end, end)
        self._transfers.append(Transfer(block, source, target, start, end))

    def _claim(self, store: int, bits: int, wish: int) -> int:
        self._make_room(store, bits)
        return self._pools[store].claim(bits, wish)

    def _make_room(self, store: int, bits: int) -> None:
        """The tile fits, and what it needs is the most urgent, so none of that is evicted."""
        while self._pools[store].free < bits:
            urgency, block = heappop(self._victims[store])
            copy = self._copies[block].get(store)
            if copy is not None and copy.urgency == urgency:
                if len(self._copies[block]) == 1:
                    self._send(block, store, self._offchip, copy.ready)
                self._drop(block, store)
                self._evictions += 1

    def _review(self, block: int) -> None:
        """Drops the copies that nobody will need, and ranks the others by their next use."""
        copies, wanted = self._copies[block], self._wanted[block]
        for store, copy in [*copies.items()]:
            if store in wanted:
                urgency = -2 * wanted[store][-1]
            elif store == self._offchip:
                continue
            elif wanted and len(copies) == 1:  # It waits here for another core to fetch it.
                urgency = -2 * min(places[-1] for places in wanted.values()) - 1
            else:
                self._drop(block, store)
                continue
            if urgency != copy.urgency:
                copy.urgency = urgency
                heappush(self._victims[store], (urgency, block))

    def _drop(self, block: int, store: int) -> None:
        copy = self._copies[block].pop(store)
        self._pools[store].release(self._bits[block], copy.busy)
        self._dropped[block, store] = copy.busy
        self._stays.append(Stay(block, store, copy.claimed, copy.busy))
