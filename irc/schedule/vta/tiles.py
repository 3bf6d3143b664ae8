"""Choosing the tiles of a layer from VTA's capacities, its traffic and its modelled cycles.

A layer runs as these loops, outermost first:

    tiles     of results, which stay in the accumulators until they are finished
    slices    of the channels, whose inputs and weights are loaded while the last slice is in use
    steps     of one GEMM instruction
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import permutations, product
from math import ceil, inf, prod
from typing import NamedTuple

from irc.analysis.patterns import Dimension, as_rows
from irc.dialects.vta import HARDWARE_LOOPS
from irc.index import Interval, strides_of
from irc.limits import MAX_INSTRUCTION_RUNS
from irc.schedule.decisions import Menu, sizes_label
from irc.schedule.nests import Extents, Operand
from irc.targets.vta import WRITE_DISTANCE, Vta

_PARTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 48, 64, 128, 256, 512, 1024)
_FEW_ROWS = 16
"""A row of results is short if this many of its length fit the memory of inputs."""
_PRICE_OF_TRAFFIC = 0.5
"""What a cycle of the bus costs beside one of time, since the host and the battery share it."""
_MOST_INSTRUCTIONS = MAX_INSTRUCTION_RUNS // 2
"""An estimate that is under this leaves room for partial tiles, and for tokens on no-ops."""


@dataclass(frozen=True)
class Layer:
    """A contraction in whole blocks. Its operands and extents leave out the lanes of a block."""

    extents: Extents
    block: tuple[str, str]
    """The two axes of a block of weights: its filters, and then its channels."""
    inputs: Operand
    weights: Operand
    side_operands: tuple[Operand, ...]
    results: tuple[Operand, ...]
    batch: tuple[str, ...]
    filters: tuple[str, ...]
    pixels: tuple[str, ...]
    reducing: tuple[str, ...]
    """The channels, and then the window."""
    alu_passes: int

    def size(self, axes: Sequence[str]) -> int:
        return prod(self.extents[axis] for axis in axes)


class Resident(Enum):
    """The operand that is loaded once for all the tiles that share it."""

    NEITHER, WEIGHTS, INPUTS = range(3)


@dataclass(frozen=True)
class Steps:
    """The order of the loops over a tile. Those in `repeated` stand outside the instruction."""

    repeated: tuple[str, ...]
    order: tuple[str, ...]
    micro_ops: int


@dataclass(frozen=True)
class Tiling:
    sizes: Extents
    """Of a tile along each axis of the results, and of a slice along the channels."""
    resident: Resident
    threads: int
    """With one thread, two buffers for each operand let the loads overlap the arithmetic."""
    is_gathered: bool
    """Whether only the inputs that are used are loaded, rather than the box around them."""


def plan_layer(layer: Layer, vta: Vta) -> Menu[Tiling] | None:
    """Short rows stay whole if they can. None if not even the smallest tile fits."""
    is_short = (
        len(layer.pixels) > 1
        and layer.size(layer.pixels[-1:]) * _FEW_ROWS <= vta.memories["inp"].depth
    )
    for whole_rows in (True, False) if is_short else (False,):
        tilings = {_label(tiling): tiling for tiling in _tilings(layer, vta, whole_rows)}
        costs = {label: cost_of(tiling, layer, vta) for label, tiling in tilings.items()}
        if fitting := [tilings[label] for label, cost in costs.items() if cost < inf]:
            break
    else:
        return None
    return Menu.cheapest(lambda: fitting, lambda tiling: costs[_label(tiling)], _label)


def _label(tiling: Tiling) -> str:
    form = f"resident={tiling.resident.name.lower()} threads={tiling.threads}"
    return f"{sizes_label(tiling.sizes)} {form}" + " gathered" * tiling.is_gathered


def tile_order(layer: Layer, resident: Resident) -> tuple[str, ...]:
    groups = (layer.filters, layer.pixels)
    first, second = groups[::-1] if resident is Resident.INPUTS else groups
    return (*layer.batch, *first, *second)


def virtual_axis(layer: Layer, tiling: Tiling) -> str | None:
    """The innermost axis with several tiles, if they share all that is resident."""
    shared = {Resident.WEIGHTS: layer.pixels, Resident.INPUTS: layer.filters}.get(tiling.resident)
    axes = reversed(shared or tile_order(layer, tiling.resident))
    return next((axis for axis in axes if tiling.sizes[axis] < layer.extents[axis]), None)


def plan_steps(layer: Layer, sizes: Extents) -> Steps:
    """The order with the fewest micro-ops in which no accumulator is written again too soon."""
    lengths = {axis: sizes.get(axis, extent) for axis, extent in layer.extents.items()}
    reducing = [axis for axis in layer.reducing if lengths[axis] > 1]
    parallel = [axis for axis in (*layer.filters, *layer.pixels) if lengths[axis] > 1]
    shortest = {axis: (layer.extents[axis] - 1) % lengths[axis] + 1 for axis in parallel}
    steps = [*layer.inputs.steps.items(), *layer.weights.steps.items()]
    forwards = [a for a in (*reducing, *parallel) if all(n >= 0 for b, n in steps if a == b)]
    options = []
    for outer in permutations(forwards, min(HARDWARE_LOOPS, len(forwards))):
        rest = [axis for axis in (*reducing, *parallel) if axis not in outer]
        order = (*outer, *rest)
        last = max(map(order.index, reducing), default=None)
        if last is None or prod(shortest[axis] for axis in order[last + 1 :]) >= WRITE_DISTANCE:
            options.append(Steps((), order, prod(lengths[axis] for axis in rest)))
    fallback = Steps(tuple(reducing), tuple(parallel), prod(lengths[axis] for axis in parallel))
    return min(options, key=lambda steps: steps.micro_ops, default=fallback)


def _tilings(layer: Layer, vta: Vta, whole_rows: bool) -> Iterator[Tiling]:
    """Tiles span the last axis of filters and two of pixels."""
    single = dict.fromkeys((*layer.batch, *layer.filters, *layer.pixels), 1)
    axes = (layer.filters[-1], *layer.pixels[-2:])
    choices = [_sizes(layer.extents[axis]) for axis in axes]
    if whole_rows:
        choices[-1] = choices[-1][:1]
    skips = prod(_reaches(layer.inputs, layer.extents)) > layer.size([*layer.inputs.steps])
    gathers = (False, True) if skips and not layer.inputs.guarded else (False,)
    slices = _sizes(layer.extents[layer.reducing[0]])
    for sizes in (sizes for sizes in product(*choices) if prod(sizes) <= vta.memories["acc"].depth):
        tile = single | dict(zip(axes, sizes, strict=True))
        for slice, resident, threads, is_gathered in product(slices, Resident, (1, 2), gathers):
            yield Tiling(tile | {layer.reducing[0]: slice}, resident, threads, is_gathered)


def _sizes(extent: int) -> list[int]:
    return sorted({1, *(ceil(extent / parts) for parts in _PARTS)}, reverse=True)


def cost_of(tiling: Tiling, layer: Layer, vta: Vta) -> float:
    """Modelled cycles, and the price of the traffic. It is infinite if the tiling does not fit."""
    cycles, bus = estimate(tiling, layer, vta) or (inf, 0)
    return cycles + _PRICE_OF_TRAFFIC * bus


def estimate(tiling: Tiling, layer: Layer, vta: Vta) -> tuple[float, float] | None:
    """The cycles of the whole layer, and those for which its operands are on the bus."""
    sizes, channels = {**layer.extents, **tiling.sizes}, layer.reducing[0]
    counts = {axis: ceil(layer.extents[axis] / size) for axis, size in sizes.items()}
    slices, parallel = counts[channels], tile_order(layer, tiling.resident)
    tiles, results = prod(counts[axis] for axis in parallel), prod(sizes[axis] for axis in parallel)
    sides = [_gathered(operand, sizes) for operand in layer.side_operands]
    if (results + sum(s.elements for s in sides)) * tiling.threads > vta.memories["acc"].depth:
        return None
    if (tiling.threads > 1 and not virtual_axis(layer, tiling)) or not _edges_fit(layer, tiling):
        return None

    slots = 2 if tiling.threads > 1 or slices > 1 else 1
    bus = streaming = waiting = transfers = 0.0
    for memory, operand, resident, sharers in (
        ("inp", layer.inputs, Resident.INPUTS, layer.filters),
        ("wgt", layer.weights, Resident.WEIGHTS, layer.pixels),
    ):
        stays = tiling.resident is resident
        box = sizes | {channels: layer.extents[channels]} if stays else sizes
        is_gathered = tiling.is_gathered and memory == "inp"
        load = _gathered(operand, box) if is_gathered else _boxed(operand, box, layer)
        if load.elements * (1 if stays else slots) > vta.memories[memory].depth:
            return None
        if stays and not layer.pixels:
            return None
        loads = tiles / prod(counts[axis] for axis in sharers) if stays else tiles * slices
        cycles = loads * load.cycles(memory, vta)
        bus += loads * load.elements * vta.memories[memory].element_bytes / vta.timing.bus_bytes
        transfers += loads * load.instructions
        waiting += cycles if stays else cycles / loads
        streaming += 0 if stays else cycles

    # Each place in a scratchpad, and each shape of a partial tile, has micro-ops of its own.
    steps, timing = plan_steps(layer, sizes), vta.timing
    shapes = 2 ** sum(layer.extents[axis] % size > 0 for axis, size in sizes.items())
    repeats, passes = prod(sizes[axis] for axis in steps.repeated), 1 + layer.alu_passes
    places = slots * (1 if tiling.resident is Resident.NEITHER else slices)
    uncounted = prod(sorted(sizes[axis] for axis in parallel)[:-HARDWARE_LOOPS])
    micro_ops = shapes * (places * repeats * steps.micro_ops + tiling.threads * passes * uncounted)
    stores = [_gathered(operand, sizes) for operand in layer.results]
    kernels = tiles * (slices * repeats + passes)
    transfers += tiles * sum(each.instructions for each in (*sides, *stores))
    if micro_ops > vta.usable_micro_ops or kernels + transfers > _MOST_INSTRUCTIONS:
        return None

    total = layer.size(parallel)
    multiplying = total * layer.size(layer.reducing) * timing.gemm_step
    multiplying += tiles * slices * repeats * timing.instruction + micro_ops
    finishing: float = total * (timing.gemm_step + layer.alu_passes * timing.alu_step)
    finishing += tiles * (passes * timing.instruction + sum(s.cycles("acc", vta) for s in sides))
    # A thread's stores overlap the other's epilogue, but the next tiles wait for both.
    storing = sum(store.cycles("out", vta) for store in stores) * total / results
    finishing += storing / tiling.threads
    # Loads run one slice ahead, so no more than that of them overlaps the end of a tile.
    streaming -= min(streaming / slices, finishing) * (1 - 1 / tiles)
    overlap = (slots > 1) * min(multiplying, streaming)
    if tiling.threads > 1 and (turns := counts[virtual_axis(layer, tiling) or ""]) % 2:
        overlap *= 1 - 1 / turns  # The last tile has no other thread to take turns with.
    return waiting + multiplying + streaming - overlap + finishing, bus


class _Transfer(NamedTuple):
    """What it takes to move a tile's part of one operand."""

    elements: int
    instructions: int
    rows: int

    def cycles(self, memory: str, vta: Vta) -> float:
        timing = vta.timing
        moving = self.elements * vta.memories[memory].element_bytes / timing.bus_bytes
        starting = self.instructions * (timing.instruction + timing.dma_latency)
        return starting + self.rows * timing.dma_row + moving


def _reaches(operand: Operand, sizes: Extents) -> list[int]:
    """The box that a tile reads of it, in blocks."""
    return [
        1 + sum(abs(weight) * (sizes[axis] - 1) for axis, weight in index.terms.items())
        for index in operand.indices
    ]


def _boxed(operand: Operand, sizes: Extents, layer: Layer) -> _Transfer:
    dims = zip(operand.indices, operand.shape, strict=True)
    spans = ((i.interval(lambda axis: Interval(0, layer.extents[axis] - 1)), n) for i, n in dims)
    padded = [operand.guarded and not span.within(0, n - 1) for span, n in spans]
    return _transfer(*zip(_reaches(operand, sizes), strides_of(operand.shape), padded, strict=True))


def _gathered(operand: Operand, sizes: Extents) -> _Transfer:
    """The copy has a dimension for each of the operand's axes."""
    return _transfer(*((sizes[axis], step, False) for axis, step in operand.steps.items()))


@lru_cache(4096)
def _transfer(*dims: tuple[int, int, bool]) -> _Transfer:
    """Each dimension has a length, a stride in main memory, and maybe a border."""
    near = strides_of(length for length, _, _ in dims)
    outer, rows, row = as_rows(
        [
            Dimension("d", (far, dense), length - is_padded, after=is_padded)
            for (length, far, is_padded), dense in zip(dims, near, strict=True)
        ]
    )
    instructions = prod(dim.whole for dim in outer)
    return _Transfer(instructions * rows.whole * row.whole, instructions, instructions * rows.whole)


def _edges_fit(layer: Layer, tiling: Tiling) -> bool:
    """A gathered copy is whole even for a partial tile, which DMA could not always pad."""
    ragged = (axis for axis, size in tiling.sizes.items() if layer.extents[axis] % size)
    return not tiling.is_gathered or layer.inputs.steps.keys().isdisjoint(ragged)
