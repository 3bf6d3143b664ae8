"""Cache blocking: how register tiles are grouped into tasks, and what moving their data costs.

A reduction runs as these loops, outermost first:

    tasks     a block of tiles each, in parallel
    slices    of the outermost reducing axis, if the operands are too large for the cache
    tiles     of one block
    steps     of the reduction, on one tile in registers
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import ceil, inf, prod
from operator import attrgetter, mul

from irc.schedule.cpu.tiles import Tile
from irc.schedule.decisions import Menu, decide, sizes_label
from irc.schedule.nests import Extents, Footprint, Nest, Operand
from irc.targets.cpu import Cpu

FORK_CYCLES = 4000
"""What it costs to start a parallel loop and wait for its end."""

_TASK_CYCLES = 100
_SLICE_CYCLES = 5
"""To store one register of a tile after a slice, and load it for the next."""
_COPY_BYTES_PER_CYCLE = 10
_RESTART_L2 = 4
_RESTART_MEMORY = 20
"""Cycles lost at the start of each contiguous piece, which no prefetcher sees coming."""
_STREAMS = 32
"""The rows that the hardware prefetches at once."""
_USABLE = 0.7
"""The share of a cache that a loop can count on."""
_EXPOSED_L2 = 0.08
_EXPOSED_AHEAD = 0.15
EXPOSED_MEMORY = 0.35
"""The shares of the time for transfers that arithmetic does not hide."""
_HIDDEN_L2 = 0.7
_HIDDEN_MEMORY = 0.5
"""Transfers that take more than this share of the arithmetic's time are not hidden."""
_HIDDEN_AHEAD = 0.8
"""The same where weights are prefetched, which keeps the memory busy all the time."""
_PREFETCH_DRAG = 0.03
"""The share by which a prefetch in each step slows the arithmetic."""
_PARTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256)
_BYTES = attrgetter("bytes")

Loop = tuple[str, int]
"""An axis, and the extent along it that the loop covers."""
Vary = Callable[["_Model", "Blocking"], Iterator["Blocking"]]


@dataclass(frozen=True)
class Blocking:
    """`tiles` has the number of tiles in a block along each parallel axis."""

    tile: Tile
    tiles: Extents
    task_order: tuple[str, ...]
    tile_order: tuple[str, ...]
    slice: int
    threads: int


@dataclass(frozen=True)
class Plan:
    blocking: Blocking
    cycles: float
    copied_in_block: tuple[bool, ...]
    """For each read, whether each task makes its own part, rather than all sharing one copy."""
    finished_in_block: bool
    """Whether each task hands its results on, rather than a later stage taking them all."""
    prefetched: bool
    """Whether to fetch the next panel of weights while the tiles of a block share this one."""


def plan_blocks(nest: Nest, tile: Tile, cpu: Cpu, threads: int) -> Plan:
    """Blocks pay only together with a slice and an order, so the descent has several starts."""
    model, extent = _Model(nest, tile, cpu), nest.extents[nest.reducing[0]]
    order = model.orders[0]
    start = Blocking(tile, model.trips, order, order, extent, threads)
    plans = [model.descend(start), model.plan(replace(start, threads=1))]
    if model.overflows:
        plans.append(model.descend(replace(start, slice=ceil(extent / 8))))
    if (other := model.orders[1]) != order:
        slice = min(plans, key=_cycles).blocking.slice
        plans.append(model.descend(replace(start, task_order=other, tile_order=other, slice=slice)))
    return min(plans, key=_cycles)


def reconsider_blocks(nest: Nest, plan: Plan, cpu: Cpu) -> Plan:
    """Leaves each part of the blocking open to a tuner, in turn."""
    model = cache(lambda: _Model(nest, plan.blocking.tile, cpu))

    def reconsider(plan: Plan, knob: str, vary: Vary, label: Callable[[Blocking], str]) -> Plan:
        menu = Menu(
            lambda: plan.blocking,
            lambda: vary(model(), plan.blocking),
            lambda blocking: model().plan(blocking).cycles,
            label,
        )
        chosen = decide(nest, knob, menu)
        return plan if chosen is plan.blocking else model().plan(chosen)

    plan = reconsider(plan, "block", _Model.with_blocks, _block_label)
    plan = reconsider(plan, "order", _Model.with_orders, lambda b: model().order_label(b))
    return reconsider(plan, "slice", _Model.with_slices, lambda blocking: str(blocking.slice))


def _block_label(blocking: Blocking) -> str:
    return sizes_label(dict(sorted(blocking.tiles.items())))


def fewest_cycles(nest: Nest, tile: Tile, cpu: Cpu, threads: int) -> float:
    """What no blocking beats: the arithmetic, and fetching each operand once."""
    arithmetic = tile.cycles / threads
    sizes = [operand.footprint(nest.extents, cpu.line_bytes).bytes for operand in nest.operands]
    times = [size / threads / cpu.memory_bandwidth for size in sizes]
    shares = (_EXPOSED_AHEAD if operand.constant else EXPOSED_MEMORY for operand in nest.operands)
    exposed = max(sum(map(mul, shares, times)), sum(times) - _HIDDEN_AHEAD * arithmetic)
    return arithmetic + exposed + min(FORK_CYCLES, tile.cycles - arithmetic)


def _cycles(plan: Plan) -> float:
    return plan.cycles


def _total(parts: Sequence[Footprint]) -> Footprint:
    return Footprint(*map(sum, zip(*parts, strict=True)))


class _Model:
    def __init__(self, nest: Nest, tile: Tile, cpu: Cpu) -> None:
        self.nest, self.tile, self.cpu = nest, tile, cpu
        self.trips = {a: ceil(nest.extents[a] / tile.sizes.get(a, 1)) for a in nest.parallel}
        vectors = {axis for read in nest.reads if tile.vector in read.steps for axis in read.steps}
        scalars = {axis for r in nest.reads if tile.vector not in r.steps for axis in r.steps}
        # As in a matmul: rows move the broadcast operands, columns the others, and batches both.
        self.rows = [axis for axis in nest.parallel if axis not in vectors]
        self.columns = [axis for axis in nest.parallel if axis in vectors - scalars]
        self.batches = [axis for axis in nest.parallel if axis in vectors & scalars]
        self.orders = [
            (*self.batches, *self.columns, *self.rows),
            (*self.batches, *self.rows, *self.columns),
        ]
        self._tried: set[object] = set()
        self._footprints: dict[tuple[int | None, ...], list[Footprint]] = {}

    @property
    def overflows(self) -> bool:
        """Whether the data of one tile's whole reduction takes up much of the L2 cache."""
        reduced = {axis: self.nest.extents[axis] for axis in self.nest.reducing}
        parts = self._footprint({**self.tile.sizes, **reduced})
        return sum(part.bytes for part in parts) > self.cpu.l2_bytes / 8

    def descend(self, start: Blocking) -> Plan:
        """Improves the block, the order of the loops and the slice in turn, until none helps."""
        best, before = self.plan(start), None
        self._tried.clear()
        while best is not before:
            before = best
            for alternatives in (self.with_blocks, self.with_orders, self.with_slices):
                fresh = (each for each in alternatives(best.blocking) if self._is_new(each))
                best = min([best, *map(self.plan, fresh)], key=_cycles)
        return best

    def _is_new(self, blocking: Blocking) -> bool:
        """The place in an order of a loop that runs once makes no difference."""
        tiles = blocking.tiles
        tasks = tuple((a, tiles[a]) for a in blocking.task_order if tiles[a] < self.trips[a])
        key = tasks, tuple(a for a in blocking.tile_order if tiles[a] > 1), blocking.slice
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new

    def order_label(self, blocking: Blocking) -> str:
        tasks = (axis for axis in blocking.task_order if blocking.tiles[axis] < self.trips[axis])
        tiles = (axis for axis in blocking.tile_order if blocking.tiles[axis] > 1)
        return " ".join([*tasks, "/", *tiles])

    # Alternatives

    def with_blocks(self, blocking: Blocking) -> Iterator[Blocking]:
        single = dict.fromkeys(self.batches, 1)
        whole = [single | {axis: self.trips[axis] for axis in self.nest.whole & single.keys()}]
        for batches in [single, *whole] if self.nest.whole else [single]:
            for rows, columns in product(self._cuts(self.rows), self._cuts(self.columns)):
                yield replace(blocking, tiles=batches | rows | columns)
        for batches in self._cuts(self.batches):
            yield replace(blocking, tiles=self.trips | batches)

    def with_orders(self, blocking: Blocking) -> Iterator[Blocking]:
        for tasks, tiles in product(self.orders, repeat=2):
            yield replace(blocking, task_order=tasks, tile_order=tiles)

    def with_slices(self, blocking: Blocking) -> Iterator[Blocking]:
        for size in _sizes(self.nest.extents[self.nest.reducing[0]]):
            yield replace(blocking, slice=size)

    def _cuts(self, axes: Sequence[str]) -> list[dict[str, int]]:
        """Blocks that take one tile of the first axes, part of the next, and all of the rest."""
        cuts = {
            (*[1] * at, size, *(self.trips[inner] for inner in axes[at + 1 :]))
            for at, axis in enumerate(axes)
            for size in _sizes(self.trips[axis])
        }
        return [dict(zip(axes, cut, strict=True)) for cut in sorted(cuts, reverse=True)] or [{}]

    # Costs

    def plan(self, blocking: Blocking) -> Plan:
        nest, cpu, sizes = self.nest, self.cpu, self.tile.sizes
        block = {a: min(nest.extents[a], n * sizes.get(a, 1)) for a, n in blocking.tiles.items()}
        counts = {axis: ceil(nest.extents[axis] / block[axis]) for axis in blocking.task_order}
        tasks, first = prod(counts.values()), nest.reducing[0]
        threads, slices = min(blocking.threads, tasks), ceil(nest.extents[first] / blocking.slice)
        in_block = [
            *((axis, nest.extents[axis]) for axis in reversed(nest.reducing[1:])),
            (first, blocking.slice),
            *((axis, block[axis]) for axis in reversed(blocking.tile_order)),
        ]
        loops = [*in_block, (first, nest.extents[first]), *self._share(block, counts, threads)]

        near = _total(self._traffic(loops, cpu.l1_bytes))
        parts = self._traffic(loops, cpu.l2_bytes)
        streaming, arithmetic = near.bytes / cpu.l2_bandwidth, self.tile.cycles / threads
        alone: float = FORK_CYCLES * (threads > 1)
        alone += _EXPOSED_L2 * streaming + _RESTART_L2 * near.runs
        alone += max(0, streaming - _HIDDEN_L2 * arithmetic)
        fetching, ahead = self._fetching(loops, parts, threads)
        alone += fetching + _RESTART_MEMORY * _total(parts).runs
        registers = nest.size(nest.parallel) / cpu.lanes(nest.item_bytes)
        shared = self.tile.cycles + (slices > 1) * slices * registers * _SLICE_CYCLES
        shared += tasks * _TASK_CYCLES + self._waiting(blocking.slice)

        in_blocks, covers = [], all(counts.get(axis, 1) == 1 for axis in nest.whole)
        for read in nest.reads:
            local = self._copying(read, dict(in_block)) * tasks * slices if covers else inf
            whole = self._sharing(read, threads) + (inf if read.dynamic and covers else 0)
            in_blocks.append(read.original is not None and local <= whole)
            shared += min(local, whole) if read.original else 0
        if any(write.original for write in nest.writes):
            unpacking = sum(self._copying(write, block) for write in nest.writes)
            later = sum(self._sharing(write, threads) for write in nest.writes)
            shared += (unpacking + self._spill(block)) * tasks if covers else later

        # Threads finish unevenly by up to one task, and more so when the tasks do not divide.
        share = ceil(tasks / threads) * prod(block.values()) / nest.size(nest.parallel)
        share = min(1, (share + ceil(tasks / threads) / tasks) / 2 + 0.05 / tasks)
        return Plan(blocking, shared * share + alone, tuple(in_blocks), covers, ahead)

    def _fetching(
        self, loops: Sequence[Loop], parts: Sequence[Footprint], threads: int
    ) -> tuple[float, bool]:
        """The cycles spent waiting for memory, and whether that is with prefetching."""
        bandwidth, arithmetic = self.cpu.memory_bandwidth, self.tile.cycles / threads
        pairs = [(r, part) for r, part in zip(self.nest.reads, parts, strict=False) if r.constant]
        weights = sum(part.bytes for _, part in pairs) / bandwidth
        others = _total(parts).bytes / bandwidth - weights
        waiting, ahead = 0.0, inf
        if pairs:
            # Weights arrive while the first tile to use them runs, or with prefetching while all
            # the tiles run that share the panel before.
            loaded = sum(read.bytes for read, _ in pairs) * prod(self.trips[a] for a in self.rows)
            first = arithmetic * min(1, weights * bandwidth * threads / loaded)
            waiting = max(EXPOSED_MEMORY * weights, weights - first)
            ahead = max(_EXPOSED_AHEAD * weights, weights - first * self._sharers(loops))
            ahead += _PREFETCH_DRAG * arithmetic
        exposed = EXPOSED_MEMORY * others + min(waiting, ahead)
        hidden = _HIDDEN_AHEAD if ahead < waiting else _HIDDEN_MEMORY
        return max(exposed, weights + others - hidden * arithmetic), ahead < waiting

    def _sharers(self, loops: Sequence[Loop]) -> float:
        """How many tiles in a row use the same panel. `loops` begin with a tile's steps."""
        extents, count = dict(self.tile.sizes), 1.0
        for number, (axis, extent) in enumerate(loops):
            trips, extents[axis] = extent / extents.get(axis, 1), extent
            if axis in self.rows:
                count *= max(trips, 1)
            elif trips > 1 and number >= len(self.nest.reducing):
                break
        return count

    def _share(self, block: Extents, counts: Extents, threads: int) -> list[Loop]:
        """The loops over tasks, innermost first, cut down to the part that one thread runs."""
        loops, left = [], float(threads)
        for axis, count in counts.items():
            own = max(1, count / left)
            loops.append((axis, min(self.nest.extents[axis], ceil(own * block[axis]))))
            left /= count / own
        return loops[::-1]

    def _traffic(self, loops: Sequence[Loop], capacity: int) -> list[Footprint]:
        """What enters a cache, for each operand.

        While one iteration of a loop fits, the next finds its data still there, so the whole loop
        loads each line once. Each loop further out loads everything again.
        """
        extents, repeats = dict(self.tile.sizes), 1.0
        loaded, fits, unfinished = self._footprint(extents), True, False
        for axis, extent in loops:
            previous = extents.get(axis, 1)
            if extent <= previous:
                continue
            extents[axis] = extent
            fits = fits and sum(map(_BYTES, loaded)) <= _USABLE * capacity
            if fits:
                loaded = self._footprint(extents)
            else:
                repeats *= extent / previous
                unfinished |= axis in self.nest.reducing and previous > 1
        # Results that leave the cache before they are finished are written back as well.
        loaded = [*loaded, *loaded[len(self.nest.reads) :] * 2 * unfinished]
        return [Footprint(repeats * part.bytes, repeats * part.runs) for part in loaded]

    def _waiting(self, slice: int) -> float:
        """The cycles lost where a tile reads more rows from memory than the hardware follows."""
        nest, cycles = self.nest, 0.0
        reduced = {axis: nest.extents[axis] for axis in nest.reducing}
        parts = self._footprint({**self.tile.sizes, **reduced, nest.reducing[0]: slice})
        for read, part in zip(nest.reads, parts, strict=False):
            if read.original is None and read.bytes > self.cpu.l2_bytes / 2:
                lost = min(1, max(0, part.runs / _STREAMS - 1) / 2)
                cycles += lost * _RESTART_MEMORY * read.bytes / self.cpu.line_bytes
        return cycles

    def _copying(self, operand: Operand, extents: Extents) -> float:
        """The cycles to copy a box of `operand` from or to its original."""
        if operand.original is None:
            return 0
        size, runs = operand.original.footprint(extents, self.cpu.line_bytes)
        return size / _COPY_BYTES_PER_CYCLE + runs * _RESTART_MEMORY

    def _sharing(self, operand: Operand, threads: int) -> float:
        """The cycles for one copy of all of `operand`, whose lines travel between the cores."""
        travel = 3 * operand.bytes / self.cpu.memory_bandwidth
        return self._copying(operand, self.nest.extents) + FORK_CYCLES * threads + travel

    def _spill(self, block: Extents) -> float:
        """The cycles lost if a block of results leaves the cache before it is rearranged."""
        size = sum(part.bytes for part in self._footprint(block)[len(self.nest.reads) :])
        return 2 * max(0, size - self.cpu.l2_bytes / 4) / self.cpu.memory_bandwidth

    def _footprint(self, extents: Extents) -> list[Footprint]:
        key = tuple(map(extents.get, self.nest.extents))
        if key not in self._footprints:
            operands: Sequence[Operand] = self.nest.operands
            self._footprints[key] = [o.footprint(extents, self.cpu.line_bytes) for o in operands]
        return self._footprints[key]


def _sizes(extent: int) -> list[int]:
    """The sizes that cut `extent` into a few nearly equal parts."""
    return sorted({1, *(ceil(extent / parts) for parts in _PARTS)}, reverse=True)
