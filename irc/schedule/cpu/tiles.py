"""Register tiles: which accumulators a reduction keeps in registers, and what a step costs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, permutations, product
from math import ceil, gcd, prod

from irc.schedule.nests import Extents, Nest, Operand
from irc.targets.cpu import Cpu

_MOST_VECTORS = 4
_TILE_OVERHEAD = 20
"""Cycles to enter and leave the reduction's loops."""
_LOOP_OVERHEAD = 2
"""Cycles to start the innermost loop again."""
_LOAD_DRAG = 0.4
"""Cycles for each load, even where arithmetic is the limit."""
_JUMP_COST = 4
"""The extra load slots for a register whose address is too far from the last to be prefetched."""
_PAGE = 4096
"""Addresses this far apart share a set of the L1 cache."""


@dataclass(frozen=True)
class Tile:
    """`sizes` ends with the axis that runs along the lanes. The others are unrolled."""

    sizes: Extents
    cycles: float
    """For the whole nest on one core, with every operand in the L1 cache."""

    @property
    def vector(self) -> str:
        return list(self.sizes)[-1]


def widths(extent: int, lanes: int) -> list[int]:
    """The widths worth trying for a tile: whole registers, or all of a short axis."""
    return sorted({min(extent, count * lanes) for count in range(1, _MOST_VECTORS + 1)})


def unrollable(cpu: Cpu) -> int:
    """The most accumulators beside which there is room for what unrolled steps share."""
    return cpu.registers // 4


def register_tiles(nest: Nest, cpu: Cpu) -> Iterator[Tile]:
    """The fastest tile of each width."""
    return (min(tiles, key=lambda tile: tile.cycles) for tiles in tiles_by_width(nest, cpu))


def tiles_by_width(nest: Nest, cpu: Cpu) -> Iterator[list[Tile]]:
    """All that fit, along the axis on which the results are contiguous."""
    for vector in nest.parallel:
        if any(write.steps.get(vector) != 1 for write in nest.writes):
            continue
        extent = nest.extents[vector]
        options = widths(extent, cpu.lanes(nest.item_bytes))
        # A layout that was cut into panels or blocks was cut for a tile of that width.
        panels = [read.period(vector) for read in nest.reads if read.steps.get(vector) == 1]
        blocks = [extent for write in nest.writes if write.original]
        if (made_for := min([*filter(None, panels), *blocks], default=None)) is not None:
            whole = min(made_for, extent)
            options = [whole] if whole <= options[-1] else [w for w in options if whole % w == 0]
        for width in options:
            plain, *others = _shapes(nest, vector, width, cpu)
            shapes = [plain, *(shape for shape in others if _fits(nest, shape, cpu))]
            yield [Tile(shape, _cycles(nest, shape, cpu)) for shape in shapes]


def _shapes(nest: Nest, vector: str, width: int, cpu: Cpu) -> Iterator[Extents]:
    """Rows along one axis, or all of one short axis and some of another. Inner axes come first."""
    vectors = ceil(width / cpu.lanes(nest.item_bytes))
    most = cpu.registers // vectors
    axes = [axis for axis in reversed(nest.parallel) if axis not in (vector, *nest.ragged)]
    if sharing_axes(nest, vector):
        # Rows along a batch would share nothing, and stream their weights from far apart.
        axes = [axis for axis in axes if any(axis not in read.steps for read in nest.reads)]
    yield {vector: width}
    for axis in axes:
        for rows in range(2, min(most, nest.extents[axis]) + 1):
            yield {axis: rows, vector: width}
    for inner, outer in permutations(axes, 2):
        for rows in range(2, min(most // nest.extents[inner], nest.extents[outer]) + 1):
            yield {outer: rows, inner: nest.extents[inner], vector: width}


def _fits(nest: Nest, shape: Extents, cpu: Cpu) -> bool:
    """Whether the registers hold the accumulators, what the rows share, and temporaries."""
    *_, vector = shape
    counts = {**shape, vector: ceil(shape[vector] / cpu.lanes(nest.item_bytes))}
    accumulators = prod(counts.values()) * len(nest.writes)
    if not sharing_axes(nest, vector) and accumulators > unrollable(cpu):
        return False
    live = accumulators + (min(nest.operations, 4) if nest.operations > 1 else 0)
    for read in nest.reads:
        # What is loaded inside an axis that the operand does not have is used again along it.
        inside = dropwhile(read.steps.__contains__, counts)
        live += prod(counts[axis] for axis in inside if axis in read.steps)
    return live <= cpu.registers


def sharing_axes(nest: Nest, vector: str) -> list[str]:
    """Those along which a larger tile would load less. A matmul has some, and a pooling none."""
    along = [read for read in nest.reads if vector in read.steps]
    return [a for a in nest.parallel if a != vector and all(a not in r.steps for r in along)]


def _cycles(nest: Nest, sizes: Extents, cpu: Cpu) -> float:
    """Sums over the whole tiles and the partial ones at each edge."""
    steps, total = nest.size(nest.reducing), 0.0
    loops = _LOOP_OVERHEAD * steps / nest.extents[nest.reducing[-1]]
    cuts = [_cut(nest.extents[axis], size) for axis, size in sizes.items()]
    for variant in product(*cuts):
        shape = {axis: size for axis, (size, _) in zip(sizes, variant, strict=True)}
        step, accumulators = _step(nest, shape, cpu)
        total += prod(n for _, n in variant) * (
            steps * step + loops + accumulators + _TILE_OVERHEAD
        )
    return total * nest.size(axis for axis in nest.parallel if axis not in sizes)


def _cut(extent: int, size: int) -> list[tuple[int, int]]:
    """The sizes of the pieces, and how many there are of each."""
    whole, rest = divmod(extent, size)
    return [(size, whole), (rest, 1)] if rest else [(size, whole)]


def _step(nest: Nest, shape: Extents, cpu: Cpu) -> tuple[float, int]:
    """The cycles for one step of the reduction, and the number of accumulators."""
    *rows, vector = shape
    lanes = cpu.lanes(nest.item_bytes)
    vectors = ceil(shape[vector] / lanes)
    accumulators = vectors * prod(shape[axis] for axis in rows)
    loads = 0.0
    for read in nest.reads:
        count = prod(shape[axis] for axis in rows if axis in read.steps)
        each = 1.0
        if vector in read.steps:
            each = vectors * vector_load_cost(read, vector, lanes, cpu)
            each += vectors * _JUMP_COST * _jumps(read, nest, lanes)
        loads += count * each * _conflicts(read, shape, cpu)
    arithmetic = accumulators * nest.operations
    bound = max(
        arithmetic / cpu.arithmetic_ports,
        loads / cpu.load_ports,
        (arithmetic + loads + 2) / cpu.issue_width,
        cpu.fma_latency * 1.25,  # With no slack, every late load stalls a chain.
    )
    return bound + _LOAD_DRAG * loads + 0.2, accumulators


def _jumps(read: Operand, nest: Nest, lanes: int) -> bool:
    if read.dynamic and read.original:
        return False
    return abs(read.steps.get(nest.reducing[-1], 0)) > _MOST_VECTORS * lanes


def vector_load_cost(read: Operand, vector: str, lanes: int, cpu: Cpu) -> float:
    """The load slots that one register of `read` takes."""
    step = abs(read.steps[vector])
    if step != 1:
        return 5 if step == 2 else 2 * lanes
    others = (step for axis, step in read.steps.items() if axis != vector)
    aligned = (read.aligned or read.original) and all(step % lanes == 0 for step in others)
    return 1 if aligned else 1 + cpu.vector_bits / 8 / cpu.line_bytes


def _conflicts(read: Operand, shape: Extents, cpu: Cpu) -> int:
    """Rows that crowd into one set of the L1 cache evict each other."""
    *rows, _ = shape
    crowd = prod(
        max(1, shape[axis] * gcd(read.steps[axis] * read.item_bytes, _PAGE) / _PAGE)
        for axis in rows
        if read.steps.get(axis)
    )
    return 4 if crowd > cpu.l1_bytes / _PAGE - 2 else 1
