"""Looks for the allocations with the least latency and energy: all of them, or by NSGA-II."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from math import inf, prod
from typing import NamedTuple

from irc.mapping.problem import Allocation, Problem

_WORK = 1_000_000
"""The uses of blocks that one search may schedule, by default."""
_FEWEST, _MOST = 48, 1024
_RUN_LENGTHS = (1, 2, 3, 4, 6)


class Point(NamedTuple):
    latency: int
    energy: float
    allocation: Allocation


OBJECTIVES: dict[str, Callable[[Point], tuple[float, ...]]] = {
    "latency": lambda point: (point.latency, point.energy),
    "energy": lambda point: (point.energy, point.latency),
    "edp": lambda point: (point.latency * point.energy, point.latency),
}


@dataclass(frozen=True)
class Search:
    method: str
    points: Sequence[Point]

    @property
    def front(self) -> list[Point]:
        """The points that no other beats in both respects, the fastest first."""
        front, least = [], inf
        for point in sorted(self.points):
            if point.energy < least:
                front.append(point)
                least = point.energy
        return front


def space_of(problem: Problem) -> int:
    return prod(len(part.cores) for part in problem.graph.parts)


def search(
    problem: Problem, evaluate: Callable[[Allocation], Point], budget: int | None, seed: int
) -> Search:
    """The default budget follows from the size of the graph, so a result can be repeated."""
    budget = budget or min(max(_WORK // problem.graph.uses, _FEWEST), _MOST)
    choices = [part.cores for part in problem.graph.parts]
    if space_of(problem) <= budget:
        return Search("exhaustive", [*map(evaluate, product(*choices))])
    from irc.mapping.evolution import evolve

    points: dict[Allocation, Point] = {}

    def score(allocation: Allocation) -> tuple[float, float]:
        if allocation not in points:
            points[allocation] = evaluate(allocation)
        return points[allocation][:2]

    evolve(choices, [*dict.fromkeys(_guesses(problem))], score, budget, seed)
    return Search("NSGA-II", [*points.values()])


def _guesses(problem: Problem) -> Iterator[Allocation]:
    """What a person would try first, for the search to start from."""
    parts = problem.graph.parts
    costs = [{core: problem.part_cost(part, core) for core in part.cores} for part in parts]
    load: Counter[int] = Counter()

    def least_loaded(options: dict[int, int]) -> int:
        core = min(options, key=lambda core: load[core] + options[core])
        load[core] += options[core]
        return core

    def spread(turn: Callable[[int], int]) -> Iterator[int]:
        for layer, members in groupby(parts, key=lambda part: part.layer):
            for at, part in enumerate(members):
                yield part.cores[(turn(layer) + at) % len(part.cores)]

    yield tuple(least_loaded({core: cost.cycles for core, cost in each.items()}) for each in costs)
    yield tuple(min(each, key=lambda core: each[core].cycles) for each in costs)
    yield tuple(min(each, key=lambda core: each[core].energy) for each in costs)
    yield tuple(spread(lambda _: 0))
    for length in _RUN_LENGTHS:
        yield tuple(spread(length.__rfloordiv__))
    for core in problem.machine.computing:
        yield tuple(core if core in part.cores else part.cores[0] for part in parts)
