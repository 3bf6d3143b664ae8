"""The cycles and the energy of one tile on one core, once its operands are in the core's stores.

For each unrolling and each of a few loop orders, every memory takes as many of the innermost loops
as it can hold the operand of. That fixes how often it is refilled, and with how much. A tile takes
the cycles of its loops, its stalls, its first load and its last store.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, permutations, takewhile
from math import inf, isqrt, prod
from typing import NamedTuple

from irc.index import Index, Interval
from irc.mapping.directives import Directive
from irc.mapping.machine import (
    FROM_HIGHER,
    FROM_LOWER,
    TO_HIGHER,
    TO_LOWER,
    Core,
    Memory,
    Unrolling,
)
from irc.mapping.unrollings import Extents, cycles_of, describe, spread_of, trips_of, unrollings
from irc.mapping.workload import Layer, Workload

_MOST_UNROLLINGS = 12
_SLOWEST = 1.5
"""An unrolling whose loops alone take this many times the best cycles so far is not tried."""
_BLOCKINGS = (1, 2, 3, 5)
"""How many of its prime factors the innermost group of loops may keep there."""
_LARGEST_FACTOR = 1 << 10

Loop = tuple[str, int]
_NO_LOOPS: Extents = {}


class Cost(NamedTuple):
    cycles: int
    energy: float
    unrolling: str = ""


@dataclass(frozen=True)
class Flow:
    """An operand on its way between a store and the array."""

    operand: str
    indices: tuple[Index, ...]
    bits: int
    held_bits: int
    """Those of a partial sum, for an output."""
    _known: dict[tuple[int, ...], int] = field(default_factory=dict, compare=False)
    axes: tuple[str, ...] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        variables = (v for index in self.indices for v in index.variables if isinstance(v, str))
        object.__setattr__(self, "axes", tuple(dict.fromkeys(variables)))

    def elements(self, spread: Extents, loops: Extents = _NO_LOOPS) -> int:
        """How many it has in a box of iterations. Padding counts, since it is fed in too."""
        key = tuple([spread.get(axis, 1) * loops.get(axis, 1) for axis in self.axes])
        if key not in self._known:
            extents = dict(zip(self.axes, key, strict=True))
            self._known[key] = prod(_points(index, extents) for index in self.indices)
        return self._known[key]


def _points(index: Index, extents: Extents) -> int:
    low, high = index.interval(lambda axis: Interval(0, extents.get(axis, 1) - 1))
    return int(min(high - low + 1, prod(extents.get(axis, 1) for axis in index.variables)))


@dataclass(frozen=True)
class Work:
    """All that the cost of a tile depends on, so that equal tiles are costed once."""

    extents: tuple[Loop, ...]
    reducing: frozenset[str]
    inputs: tuple[Flow, ...]
    output: Flow
    others: tuple[Flow, ...]
    """Biases, residuals and the like, which go from their store straight to the array, once."""
    fixed: tuple[tuple[str, tuple[Loop, ...]], ...]
    hints: tuple[tuple[str, tuple[str, ...]], ...]


def work_of(workload: Workload, layer: Layer, directive: Directive, shape: Sequence[int]) -> Work:
    """That of a tile whose outputs have `shape`."""
    flows: dict[bool, list[Flow]] = {True: [], False: []}
    for access in layer.reads:
        operand, bits = directive.operands[access.role], workload.tensors[access.tensor].bits
        flows[access.is_main].append(Flow(operand, access.indices, bits, bits))
    final, _, partial = (bits * len(layer.outputs) for bits in layer.precision)
    point = tuple(map(Index.of, layer.parallel))
    extents = chain(zip(layer.parallel, shape, strict=True), layer.reducing.items())
    return Work(
        tuple((axis, extent) for axis, extent in extents if extent > 1),
        frozenset(layer.reducing),
        tuple(flows[True]),
        Flow(directive.operands["O"], point, final, partial if layer.reducing else final),
        tuple(flows[False]),
        tuple(directive.unrolling.items()),
        tuple(directive.hints.items()),
    )


def too_narrow(work: Work, core: Core) -> tuple[Memory, int] | None:
    """A memory that cannot hold even one element of its operand, and the bits of that."""
    for flow in (*work.inputs, work.output):
        for memory in core.levels[flow.operand]:
            if memory.bits < flow.held_bits:
                return memory, flow.held_bits
    return None


def tile_cost(work: Work, core: Core) -> Cost:
    """That of the way with the least product of cycles and energy: the search weighs both."""
    extents, flows = dict(work.extents), (*work.inputs, work.output)

    def fits(unrolling: Unrolling) -> bool:
        levels = (level for flow in flows for level in _levels(flow, core, unrolling)[:-1])
        return all(level.holds(_NO_LOOPS) for level in levels)

    fixed = {**core.dataflow, **dict(work.fixed)}
    found: list[Cost] = []
    for unrolling in unrollings(core, extents, fixed, dict(work.hints), fits)[:_MOST_UNROLLINGS]:
        if found and cycles_of(extents, unrolling) > _SLOWEST * min(found).cycles:
            break
        hierarchies = [_levels(flow, core, unrolling) for flow in flows]
        for loops in _loop_orders(work, trips_of(extents, unrolling)):
            found.append(Cost(*_Tally(work, core, loops).total(hierarchies), describe(unrolling)))
    return min(found, key=lambda cost: (cost.cycles * cost.energy, cost))


class _Level(NamedTuple):
    """A memory as one operand sees it, under one unrolling."""

    flow: Flow
    memory: Memory
    room: float
    spread: Extents
    """The points of each axis that one instance serves."""
    instances: int

    def holds(self, loops: Extents, copies: int = 1) -> bool:
        elements = self.flow.elements(self.spread, loops)
        return elements == copies == 1 or elements * copies * self.flow.held_bits <= self.room


def _levels(flow: Flow, core: Core, unrolling: Unrolling) -> list[_Level]:
    levels, served = [], frozenset[str]()
    for memory in core.levels[flow.operand]:
        served |= memory.served
        apart = spread_of(unrolling, [each for each in core.array if each not in served])
        room, spread = memory.bits / len(memory.operands), spread_of(unrolling, served)
        levels.append(_Level(flow, memory, room, spread, prod(apart.values())))
    return levels


def _loop_orders(work: Work, trips: Extents) -> Iterator[list[Loop]]:
    """Innermost first. Axes that leave the same operands still stay together, as a group.

    The groups come in every order, and the innermost may leave some of its factors to the last.
    """
    groups: dict[tuple[bool, ...], list[Loop]] = {}
    for axis, count in reversed([*trips.items()]):
        moves = tuple(axis in flow.axes for flow in (*work.inputs, work.output))
        groups.setdefault(moves, []).extend((axis, factor) for factor in _factors(count))
    for order in permutations(filter(None, groups.values())):
        yield [*chain(*order)]
        for kept in (n for n in _BLOCKINGS if len(order) > 1 and n < len(order[0])):
            yield [*order[0][:kept], *chain(*order[1:]), *order[0][kept:]]


def _factors(number: int) -> Iterator[int]:
    for factor in range(2, min(isqrt(number), _LARGEST_FACTOR) + 1):
        while number % factor == 0:
            number //= factor
            yield factor
    if number > 1:
        yield number


def _reuse(flow: Flow, loops: Iterable[Loop]) -> int:
    """The trips of the first of `loops`, up to one that moves the operand."""
    return prod(count for _, count in takewhile(lambda loop: loop[0] not in flow.axes, loops))


class _Tally:
    """Adds up the accesses of one loop order."""

    def __init__(self, work: Work, core: Core, loops: Sequence[Loop]) -> None:
        self._work, self._core, self._loops = work, core, loops
        self._cycles = prod(count for _, count in loops)
        self._energy = prod(extent for _, extent in work.extents) * core.operation_energy
        self._busy: Counter[tuple[Memory, str]] = Counter()
        """The cycles for which each port is in use."""
        self._stall = 0.0

    def total(self, hierarchies: Sequence[Sequence[_Level]]) -> tuple[int, float]:
        *loads, store = map(self._follow, hierarchies)
        for flow in self._work.others:
            top = _Level(flow, self._core.levels[flow.operand][-1], inf, {}, 1)
            self._access(top, TO_LOWER, flow.elements(dict(self._work.extents)) * flow.bits, 1)
        steady = max(self._cycles + round(self._stall), *self._busy.values())
        return steady + max(loads, default=0) + store, self._energy

    def _follow(self, levels: Sequence[_Level]) -> int:
        """Follows an operand outwards. Gives the cycles of its first load, or its last store."""
        first, flow = levels[0], levels[0].flow
        bits = flow.elements(first.spread) * flow.held_bits
        if flow is not self._work.output:  # It is read again only when it changes.
            self._access(first, TO_LOWER, bits, self._cycles // _reuse(flow, self._loops))
        else:
            self._access(first, TO_LOWER, bits, self._cycles * bool(self._work.reducing))
            self._access(first, FROM_LOWER, bits, self._cycles)
        inside: dict[str, int] = {}
        taken = ends = 0
        for number, upper in enumerate(levels[1:]):
            holders = levels[number:-1]
            for axis, count in self._loops[taken:]:
                more = {**inside, axis: inside.get(axis, 1) * count}
                if axis in flow.axes and not all(each.holds(more) for each in holders):
                    break
                inside, taken = more, taken + 1
            ends += self._exchange(holders[0], upper, inside, taken)
        return ends

    def _exchange(self, lower: _Level, upper: _Level, inside: Extents, taken: int) -> int:
        """The traffic between two levels, of which the lower holds the first `taken` loops."""
        flow, outside = lower.flow, self._loops[taken:]
        rounds = prod(count for _, count in outside)
        below, above = flow.elements(lower.spread, inside), flow.elements(upper.spread, inside)

        def down(bits: int, times: int) -> int:
            sent = self._access(upper, TO_LOWER, above * bits, times)
            return max(sent, self._access(lower, FROM_HIGHER, below * bits, times))

        def up(bits: int, times: int) -> int:
            sent = self._access(lower, TO_HIGHER, below * bits, times)
            return max(sent, self._access(upper, FROM_LOWER, above * bits, times))

        if flow is self._work.output:
            finished = prod(count for axis, count in outside if axis in flow.axes)
            once, spills = up(flow.bits, finished), rounds - finished
            spill = max(up(flow.held_bits, spills), down(flow.held_bits, spills))
            waits = [(once, finished - 1), (spill, spills)]
        else:
            once = down(flow.bits, rounds)
            waits = [(once, rounds - 1)]
        # With room for only one filling, the next must wait until this one is in its last use.
        window = self._cycles / rounds
        if not lower.holds(inside, copies=2):
            window /= _reuse(flow, reversed(self._loops[:taken]))
        stall = sum(max(cycles - window, 0) * times for cycles, times in waits)
        self._stall = max(self._stall, stall)
        return once

    def _access(self, level: _Level, direction: str, bits: int, times: int) -> int:
        """Gives the cycles of one access."""
        memory, operand = level.memory, level.flow.operand
        port = memory.ports[operand, direction]
        self._energy += memory.energy(operand, direction, bits) * times * level.instances
        self._busy[memory, port.name] += port.cycles(bits) * times
        return port.cycles(bits)


Given = Mapping[tuple[int, int], Cost]
"""Costs that replace the model's: that of a layer's largest tile, by layer and core."""
