"""Block, warp and register tiles for a contraction, and what each choice costs.

The threads of a warp stand in 4 rows and 8 columns. Each has a few runs of rows and of columns,
a warp's width apart, so that a run is one wide load from shared memory and no two share a bank.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import ceil

from irc.dialects.gpu import WARP
from irc.schedule.decisions import Menu, decide
from irc.schedule.nests import Nest, Operand
from irc.targets.gpu import BANK_BYTES, BANKS, MAX_SHARED_BYTES, WIDEST_ACCESS, Gpu

LANE_ROWS, LANE_COLUMNS = 4, 8
_FEWEST_ROWS = 4
"""With fewer rows or columns than this, too little is used twice to pay for shared memory."""
_SHAPES = ((8, 8), (8, 4), (4, 8), (4, 4), (4, 2), (2, 2))
_WARPS = ((4, 2), (2, 4), (4, 1), (2, 2), (2, 1), (1, 2), (1, 1))
_SLICES = (8, 16, 32)
_SCHEDULERS = 4
"""A multiprocessor issues an instruction from this many warps in a cycle."""
_OTHER_REGISTERS = 24
_MOST_FETCHED = 16
"""The registers in which a thread holds the next slice."""
_SLICE_INSTRUCTIONS = 24
_GATHER_INSTRUCTIONS = 14
"""To find and load an element that no wide access can reach, such as one under a window."""
_EXPOSED = 0.25
"""The share of the time of the less busy resources that the busiest does not hide."""
_BUSY_WARPS = 12
"""With fewer than this on a multiprocessor, its schedulers often find nothing to issue."""


@dataclass(frozen=True)
class Product:
    """A reduction as a batch of matmuls. Its results lie along the last of `columns`."""

    batch: tuple[str, ...]
    rows: tuple[str, ...]
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Side:
    """How a block's tile is cut along the rows, or along the columns."""

    warps: int
    runs: int
    lanes: int
    run: int

    @property
    def per_thread(self) -> int:
        return self.runs * self.run

    @property
    def size(self) -> int:
        return self.warps * self.lanes * self.per_thread


@dataclass(frozen=True)
class Tiling:
    rows: Side
    columns: Side
    slice: int
    """The steps of the reduction whose operands are in shared memory at once."""

    @property
    def warps(self) -> int:
        return self.rows.warps * self.columns.warps

    @property
    def fetched(self) -> int:
        return (self.rows.size + self.columns.size) * self.slice


def streams_of(nest: Nest) -> list[Operand]:
    """The operands that change with each step of the reduction."""
    return [read for read in nest.reads if any(axis in read.steps for axis in nest.reducing)]


def product_of(nest: Nest) -> Product | None:
    """Rows move some of the operands, columns move the others, and a batch moves them all."""
    streams, groups = streams_of(nest), dict[frozenset[int], list[str]]()
    for axis in nest.parallel:
        moved = frozenset(n for n, read in enumerate(streams) if axis in read.steps)
        groups.setdefault(moved, []).append(axis)
    batch = groups.pop(frozenset(range(len(streams))), [])
    if len(groups) != 2 or not all(groups) or frozenset.intersection(*groups):
        return None
    steps = nest.writes[0].steps
    rows, columns = sorted(groups.values(), key=lambda axes: -abs(steps[axes[-1]]))
    is_wide = min(nest.size(rows), nest.size(columns)) >= _FEWEST_ROWS
    return Product(tuple(batch), tuple(rows), tuple(columns)) if is_wide else None


def plan_tiles(nest: Nest, found: Product, gpu: Gpu) -> Tiling:
    cycles = partial(cycles_of, nest=nest, found=found, gpu=gpu)
    return decide(nest, "tile", Menu.cheapest(partial(_tilings, nest), cycles, _label))


def _label(tiling: Tiling) -> str:
    rows, columns = tiling.rows, tiling.columns
    threads, warps = f"{rows.per_thread}x{columns.per_thread}", f"{rows.warps}x{columns.warps}"
    return f"thread={threads} warps={warps} slice={tiling.slice}"


def _tilings(nest: Nest) -> Iterator[Tiling]:
    words, steps = nest.item_bytes // 4, nest.size(nest.reducing)
    slices = [n for n in _SLICES if n <= steps] or [1 << steps.bit_length() - 1]
    for shape, warps, slice in product(_SHAPES, _WARPS, slices):
        runs = [min(count, WIDEST_ACCESS // nest.item_bytes) for count in shape]
        sides = zip(warps, shape, (LANE_ROWS, LANE_COLUMNS), runs, strict=True)
        rows, columns = (Side(w, count // run, lanes, run) for w, count, lanes, run in sides)
        tiling = Tiling(rows, columns, slice)
        fits = _shared_bytes(tiling, nest) <= MAX_SHARED_BYTES * 7 // 8  # The rest is for padding.
        is_small = shape[0] * shape[1] * words * len(nest.writes) <= 64 or shape == _SHAPES[-1]
        if fits and is_small and tiling.fetched * words <= _MOST_FETCHED * WARP * tiling.warps:
            yield tiling


def _shared_bytes(tiling: Tiling, nest: Nest) -> int:
    return tiling.fetched * nest.item_bytes * len(streams_of(nest))


def cycles_of(tiling: Tiling, nest: Nest, found: Product, gpu: Gpu) -> float:
    """The busiest of a multiprocessor's issue slots, shared memory and L2, or else its latency."""
    rows, columns, slice, warps = tiling.rows, tiling.columns, tiling.slice, tiling.warps
    blocks = nest.size(found.batch) * ceil(nest.size(found.rows) / rows.size)
    blocks = ceil(blocks * ceil(nest.size(found.columns) / columns.size) / gpu.multiprocessors)
    together = min(blocks, _resident_blocks(tiling, nest, gpu))

    updates = rows.per_thread * columns.per_thread * nest.operations
    fetching = sum(
        side.size * slice * _fetch_instructions(read, nest) / WARP
        for side, axes in ((rows, found.rows), (columns, found.columns))
        for read in streams_of(nest)
        if axes[-1] in read.steps
    )
    others = warps * (slice * (rows.runs + columns.runs) + _SLICE_INSTRUCTIONS) + fetching
    arithmetic = warps * slice * updates
    issuing = max((arithmetic + others) / _SCHEDULERS, arithmetic * WARP / gpu.fma_lanes)
    issuing *= max(1, _BUSY_WARPS / (warps * together)) ** 0.25
    # Pairs of threads load the same run, and such loads take half the cycles.
    loaded = warps * WARP * slice * (rows.per_thread + columns.per_thread) / 2 + tiling.fetched
    sharing = loaded * nest.item_bytes / (BANKS * BANK_BYTES)
    streaming = tiling.fetched * nest.item_bytes / gpu.cache_bandwidth
    alone = max(gpu.memory_latency, (arithmetic + others) / min(warps, _SCHEDULERS))
    busiest, *rest = sorted((issuing, sharing, streaming), reverse=True)
    each = max(blocks * (busiest + _EXPOSED * sum(rest)), ceil(blocks / together) * alone)
    return each * (1 + nest.size(nest.reducing) / slice)


def _resident_blocks(tiling: Tiling, nest: Nest, gpu: Gpu) -> int:
    threads, (rows, columns) = tiling.warps * WARP, (tiling.rows, tiling.columns)
    values = rows.per_thread * columns.per_thread + 2 * (rows.per_thread + columns.per_thread)
    registers = (values + tiling.fetched / threads) * nest.item_bytes / 4 + _OTHER_REGISTERS
    limits = gpu.registers / registers / threads, gpu.resident_threads / threads
    return max(1, int(min(*limits, gpu.shared_bytes / _shared_bytes(tiling, nest))))


def _fetch_instructions(read: Operand, nest: Nest) -> float:
    is_window = any(len(index.terms) > 1 or not index.is_linear for index in read.indices)
    return _GATHER_INSTRUCTIONS if is_window or read.guarded else 1
