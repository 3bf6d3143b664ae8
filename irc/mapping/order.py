"""The order in which tiles are placed: depth first within a stack of layers, stack by stack."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import accumulate, groupby

from irc.mapping.graph import Graph
from irc.mapping.problem import Allocation, Problem

Stacks = tuple[int, ...]
"""The number of each layer's stack."""


def fused_stacks(problem: Problem, allocation: Allocation) -> Stacks:
    """A stack grows for as long as all of its weights can stay on the cores that use them."""
    stores, stacks, held = problem.machine.stores, list[int](), Counter[int]()
    parts = zip(problem.graph.parts, allocation, problem.weights, strict=True)
    for layer, members in groupby(parts, key=lambda each: each[0].layer):
        own: Counter[int] = Counter()
        for _, core, bits in members:
            own[problem.machine.homes[core][problem.directives[layer].operands["W"]]] += bits
        held += own
        overflows = any(bits > stores[store].room_for_weights for store, bits in held.items())
        stacks.append(stacks[-1] + overflows if stacks else 0)
        held = own if overflows else held
    return tuple(stacks)


def tile_order(graph: Graph, stacks: Stacks, lag: int) -> Sequence[int]:
    """Of the tiles that can run, the one that is least far through its layer goes first.

    So a producer runs only as far ahead as its consumers need, or else until it has a lead of
    `lag` tiles, which keeps the cores from waiting for each other.
    """
    counts = {part.layer: len(part.tiles) for part in graph.parts}
    delays = [*accumulate((lag / count for count in counts.values()), initial=0)]
    keys = [
        (stacks[part.layer], at / len(part.tiles) + delays[part.layer], part.layer, tile)
        for part in graph.parts
        for at, tile in enumerate(part.tiles)
    ]
    waiting = [len(tile.needs) for tile in graph.tiles]
    followers: list[list[int]] = [[] for _ in graph.tiles]
    for number, tile in enumerate(graph.tiles):
        for need in tile.needs:
            followers[need].append(number)
    ready, order = [key for key, count in zip(keys, waiting, strict=True) if not count], []
    heapify(ready)
    while ready:
        order.append(number := heappop(ready)[-1])
        for follower in followers[number]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heappush(ready, keys[follower])
    return order
