"""All that stays the same from one allocation to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import ceil

from irc.errors import Diagnostic, Error, note
from irc.mapping.costs import Cost, Given, tile_cost, work_of
from irc.mapping.directives import Directive
from irc.mapping.graph import Graph, Part, graph_of
from irc.mapping.machine import Machine
from irc.mapping.routes import Route, routes_of
from irc.mapping.tiling import Tiler, Tiling
from irc.mapping.workload import Workload, volume
from irc.wording import counted

Allocation = tuple[int, ...]
"""The core of each part."""


@dataclass(frozen=True)
class Problem:
    workload: Workload
    machine: Machine
    directives: Sequence[Directive]
    tilings: Sequence[Tiling]
    graph: Graph
    routes: Mapping[tuple[int, int], Route]
    costs: Sequence[Mapping[int, Cost]]
    """Of each tile, on each core that may run it."""

    def part_cost(self, part: Part, core: int) -> Cost:
        cycles, energies, _ = zip(*(self.costs[tile][core] for tile in part.tiles), strict=True)
        return Cost(sum(cycles), sum(energies))

    @cached_property
    def weights(self) -> Sequence[int]:
        """The bits of each part's weights."""
        blocks, found = self.graph.blocks, []
        for part in self.graph.parts:
            operand = self.directives[part.layer].operands["W"]
            reads = {read for tile in part.tiles for read in self.graph.tiles[tile].reads}
            found.append(sum(blocks[block].bits for block, role in reads if role == operand))
        return found

    def check_allocation(self, allocation: Allocation) -> None:
        parts, layers = self.graph.parts, self.workload.layers
        if len(allocation) != len(parts):
            each = "layer" if len(parts) == len(layers) else "part of a layer"
            names = ", ".join(layers[part.layer].name for part in parts)
            cores = counted(len(parts), "core")
            message = f"expected {cores}, one for each {each}, got {len(allocation)}"
            raise Error(f"--allocation: {message}", None, [note(f"they are {names}")])
        for part, core in zip(parts, allocation, strict=True):
            if core not in part.cores:
                fault = f"{layers[part.layer].name!r} may not run on core {core}"
                fault = fault if core in self.machine.cores else f"unknown core {core}"
                raise Error(f"--allocation: {fault}; choose from {', '.join(map(str, part.cores))}")


def problem_of(
    workload: Workload,
    machine: Machine,
    directives: Sequence[Directive] | None,
    given: Given,
    warn: Callable[[Diagnostic], None],
) -> Problem:
    directives = directives or [Directive(machine.computing)] * len(workload.layers)
    routes = routes_of(machine, sorted({core for each in directives for core in each.cores}))
    modelled = cache(tile_cost)
    tilings = [
        Tiler(workload, layer, directive, machine, modelled).tiling(warn)
        for layer, directive in zip(workload.layers, directives, strict=True)
    ]
    graph = graph_of(workload, directives, tilings)
    largest = {tile.layer: volume(tile.box) for tile in reversed(graph.tiles)}

    @cache
    def cost(layer: int, shape: tuple[int, ...], core: int) -> Cost:
        if (stated := given.get((layer, core))) is None:
            work = work_of(workload, workload.layers[layer], directives[layer], shape)
            return modelled(work, machine.cores[core])
        share = volume(tuple(map(range, shape))) / largest[layer]
        return Cost(ceil(stated.cycles * share), stated.energy * share, "given")

    costs = [
        {n: cost(tile.layer, tuple(map(len, tile.box)), n) for n in graph.parts[tile.part].cores}
        for tile in graph.tiles
    ]
    problem = Problem(workload, machine, directives, tilings, graph, routes, costs)
    _require_room(problem)
    return problem


def _require_room(problem: Problem) -> None:
    """The tiling looked at a sample of the tiles, and the scheduler counts on all of them."""
    graph, machine = problem.graph, problem.machine
    for tile in graph.tiles:
        operands: Counter[str] = Counter()
        for block, operand in (*tile.reads, *((block, "O") for block in tile.writes)):
            operands[operand] += graph.blocks[block].bits
        for core in graph.parts[tile.part].cores:
            homes = machine.homes[core]
            for store in (machine.stores[number] for number in homes.values()):
                bits = sum(
                    n for each, n in operands.items() if machine.stores[homes[each]] is store
                )
                if bits > store.memory.bits:
                    name = problem.workload.layers[tile.layer].name
                    room = f"{bits} bits of {store.name}, which holds {store.memory.bits}"
                    message = f"a tile of {name!r} fits no memory: it needs {room}"
                    raise Error(message, store.memory.position)
