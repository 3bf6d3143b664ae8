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
from itertools import permutations, product
from math import ceil, inf, prod

from irc.dialects.vta import HARDWARE_LOOPS
from irc.schedule.nests import Extents, Operand
from irc.targets.vta import WRITE_DISTANCE, Vta

_PARTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 48, 64, 128, 256, 512, 1024)
_PRICE_OF_TRAFFIC = 0.5
"""What a cycle of the bus costs beside one of time, since the host and the battery share it."""
_MOST_KERNELS = 64
"""The micro-op kernels that one instruction may need, as the runtime's cache has few places."""


@dataclass(frozen=True)
class Layer:
    """A contraction in whole blocks. Its operands and extents leave out the lanes of a block."""

    extents: Extents
    inputs: Operand
    weights: Operand
    batch: tuple[str, ...]
    filters: tuple[str, ...]
    pixels: tuple[str, ...]
    reducing: tuple[str, ...]
    """The channels, and then the window."""
    alu_passes: int
    side_operands: tuple[Operand, ...]
    stores: int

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


def plan_layer(layer: Layer, vta: Vta) -> Tiling | None:
    """None if not even the smallest tile fits."""
    costs = ((cost_of(tiling, layer, vta), tiling) for tiling in _tilings(layer, vta))
    cost, best = min(costs, key=lambda pair: pair[0], default=(inf, None))
    return best if cost < inf else None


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
    options = []
    for outer in permutations(
        [*reducing, *parallel], min(HARDWARE_LOOPS, len(reducing + parallel))
    ):
        rest = [axis for axis in (*reducing, *parallel) if axis not in outer]
        order = (*outer, *rest)
        last = max(map(order.index, reducing), default=None)
        if last is None or prod(shortest[axis] for axis in order[last + 1 :]) >= WRITE_DISTANCE:
            options.append(Steps((), order, prod(lengths[axis] for axis in rest)))
    fallback = Steps(tuple(reducing), tuple(parallel), prod(lengths[axis] for axis in parallel))
    return min(options, key=lambda steps: steps.micro_ops, default=fallback)


def _tilings(layer: Layer, vta: Vta) -> Iterator[Tiling]:
    """Tiles span the last axis of filters and two of pixels. Rows stay whole if they are short."""
    single = dict.fromkeys((*layer.batch, *layer.filters, *layer.pixels), 1)
    axes = (layer.filters[-1], *layer.pixels[-2:])
    choices = [_sizes(layer.extents[axis]) for axis in axes]
    if len(axes) > 2 and layer.extents[axes[-1]] * 16 <= vta.memories["inp"].depth:
        choices[-1] = choices[-1][:1]
    skips = _elements(layer.inputs, layer.extents) > layer.size(
        [*layer.inputs.steps.keys() & layer.extents]
    )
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
    sizes, channels = {**layer.extents, **tiling.sizes}, layer.reducing[0]
    counts = {axis: ceil(layer.extents[axis] / size) for axis, size in sizes.items()}
    slices, parallel = counts[channels], tile_order(layer, tiling.resident)
    tiles, results = prod(counts[axis] for axis in parallel), prod(sizes[axis] for axis in parallel)
    sides = sum(_elements(operand, sizes) for operand in layer.side_operands)
    if (results + sides) * tiling.threads > vta.memories["acc"].depth:
        return inf
    if (tiling.threads > 1 and not virtual_axis(layer, tiling)) or not _edges_fit(layer, tiling):
        return inf

    timing = vta.timing
    starting = timing.instruction + timing.dma_latency
    slots = 2 if tiling.threads > 1 or slices > 1 else 1
    bus = streaming = waiting = 0.0
    for memory, operand, resident, sharers in (
        ("inp", layer.inputs, Resident.INPUTS, layer.filters),
        ("wgt", layer.weights, Resident.WEIGHTS, layer.pixels),
    ):
        stays = tiling.resident is resident
        box = sizes | {channels: layer.extents[channels]} if stays else sizes
        elements, transfers = _load(operand, box, tiling.is_gathered and memory == "inp")
        if elements * (1 if stays else slots) > vta.memories[memory].depth or (
            stays and not layer.pixels
        ):
            return inf
        loads = tiles / prod(counts[axis] for axis in sharers) if stays else tiles * slices
        moving = loads * elements * vta.memories[memory].element_bytes / timing.bus_bytes
        cycles = moving + loads * transfers * starting
        bus += moving
        waiting += cycles if stays else cycles / loads
        streaming += 0 if stays else cycles

    steps = plan_steps(layer, sizes)
    ragged = 2 ** sum(layer.extents[axis] % size > 0 for axis, size in sizes.items())
    kernels = slots * ragged * (1 if tiling.resident is Resident.NEITHER else slices)
    kernels *= prod(sizes[axis] for axis in steps.repeated)
    if kernels > _MOST_KERNELS or kernels * steps.micro_ops > vta.memories["uop"].depth // 2:
        return inf
    total = layer.size(parallel)
    instructions = tiles * (slices * prod(sizes[a] for a in steps.repeated) + 1 + layer.alu_passes)
    computing = total * (layer.size(layer.reducing) + 1 + layer.alu_passes * timing.alu_step)
    computing += instructions * timing.instruction + kernels * steps.micro_ops
    computing += tiles * sides * vta.memories["acc"].element_bytes / timing.bus_bytes
    storing = total * vta.memories["out"].element_bytes / timing.bus_bytes
    storing = layer.stores * (storing + tiles * sizes[layer.filters[-1]] * starting)
    # A thread's stores overlap the other's epilogue, but the next tiles wait for both.
    waiting += storing / tiling.threads
    overlapped = max(computing, streaming) if slots > 1 else computing + streaming
    return overlapped + waiting + _PRICE_OF_TRAFFIC * bus


def _reaches(operand: Operand, sizes: Extents) -> list[int]:
    """The box that a tile reads of it, in blocks."""
    return [
        1 + sum(abs(weight) * (sizes.get(axis, 1) - 1) for axis, weight in index.terms.items())
        for index in operand.indices
    ]


def _elements(operand: Operand, sizes: Extents) -> int:
    return prod(_reaches(operand, sizes))


def _load(operand: Operand, sizes: Extents, is_gathered: bool) -> tuple[int, int]:
    """The elements of a tile's part of it, and the instructions that load them."""
    if is_gathered:
        lengths = [sizes[axis] for axis in operand.steps if sizes.get(axis, 1) > 1]
        return prod(lengths), prod(lengths) // max(lengths, default=1)
    reaches = _reaches(operand, sizes)
    pieces = [reach for reach in reaches if reach > 1]
    whole = [reach == size for reach, size in zip(reaches, operand.shape, strict=True) if reach > 1]
    while len(pieces) > 1 and whole.pop():
        pieces[-2:] = [pieces[-2] * pieces[-1]]
    return prod(reaches), prod(pieces[:-2])


def _edges_fit(layer: Layer, tiling: Tiling) -> bool:
    """A gathered copy is whole even for a partial tile, which DMA could not always pad."""
    ragged = (axis for axis, size in tiling.sizes.items() if layer.extents[axis] % size)
    return not tiling.is_gathered or layer.inputs.steps.keys().isdisjoint(ragged)
