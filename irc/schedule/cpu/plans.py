"""The ways to run a reduction, and the choice between them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain
from math import ceil, inf

from irc.schedule.cpu.blocks import (
    EXPOSED_MEMORY,
    Plan,
    fewest_cycles,
    plan_blocks,
    reconsider_blocks,
)
from irc.schedule.cpu.tiles import Tile, register_tiles, tiles_by_width, vector_load_cost, widths
from irc.schedule.decisions import Menu, decide, sizes_label
from irc.schedule.nests import Nest
from irc.targets.cpu import Cpu

_TOTAL_CYCLES = 12
"""What it costs to combine the lanes of a register."""


@dataclass(frozen=True)
class LanePlan:
    """The lanes run along a reducing axis, as in a dot product, and are combined at the end."""

    axis: str
    width: int
    cycles: float


def plan_reduction(
    nest: Nest, cpu: Cpu, threads: int, to_beat: float = inf
) -> Plan | LanePlan | None:
    """The fastest way that the model knows, if it is faster than `to_beat`."""
    best: Plan | LanePlan | None = None
    if (lanes := _plan_lanes(nest, cpu, threads)) and lanes.cycles < to_beat:
        best, to_beat = lanes, lanes.cycles
    for tile in sorted(register_tiles(nest, cpu), key=lambda tile: tile.cycles):
        if fewest_cycles(nest, tile, cpu, threads) < to_beat:
            plan = plan_blocks(nest, tile, cpu, threads)
            if plan.cycles < to_beat:
                best, to_beat = plan, plan.cycles
    return best


def reconsidered(nest: Nest, plan: Plan, cpu: Cpu, threads: int) -> Plan:
    """The plan, with whatever a tuner has decided in the model's place."""
    own = plan.blocking.tile
    tiles = Menu[Tile](
        lambda: own,
        lambda: chain(*tiles_by_width(nest, cpu)),
        lambda tile: tile.cycles,
        lambda tile: sizes_label(tile.sizes),
    )
    if (tile := decide(nest, "tile", tiles)) != own:
        plan = plan_blocks(nest, tile, cpu, threads)
    plan = reconsider_blocks(nest, plan, cpu)
    if any(read.constant for read in nest.reads):
        menu = Menu.of(plan.prefetched, not plan.prefetched)
        plan = replace(plan, prefetched=decide(nest, "prefetch", menu))
    local = any(plan.copied_in_block)
    is_open = plan.finished_in_block and any(read.original for read in nest.reads)
    if is_open and decide(nest, "copy_in_task", Menu.of(local, not local)) != local:
        copied = tuple(read.original is not None and not local for read in nest.reads)
        plan = replace(plan, copied_in_block=copied)
    return plan


def _plan_lanes(nest: Nest, cpu: Cpu, threads: int) -> LanePlan | None:
    contiguous = [a for a in nest.reducing if any(r.steps.get(a) == 1 for r in nest.reads)]
    if not nest.unordered or not contiguous:
        return None
    axis, lanes = max(contiguous, key=nest.extents.__getitem__), cpu.lanes(nest.item_bytes)
    extent, results = nest.extents[axis], nest.size(nest.parallel)
    width = widths(extent, lanes)[-1]
    loads = sum(vector_load_cost(r, axis, lanes, cpu) if axis in r.steps else 1 for r in nest.reads)
    each = max(loads / cpu.load_ports, cpu.fma_latency / ceil(width / lanes))
    steps = nest.size(nest.reducing) / extent * ceil(extent / lanes)
    reduced = {axis: nest.extents[axis] for axis in nest.reducing}
    row = sum(read.footprint(reduced, cpu.line_bytes).bytes for read in nest.reads)
    cycles = results * (steps * each + _TOTAL_CYCLES + row / cpu.l2_bandwidth / 2)
    whole = sum(read.footprint(nest.extents, cpu.line_bytes).bytes for read in nest.reads)
    cycles += EXPOSED_MEMORY * whole / cpu.memory_bandwidth
    return LanePlan(axis, width, cycles / min(threads, results))
