"""Fused against layer-by-layer execution, each at its own best allocation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from irc.collector import collecting_rarely
from irc.errors import Error
from irc.mapping.problem import Allocation, Problem
from irc.mapping.schedule import Schedule
from irc.mapping.scheduler import schedule
from irc.mapping.search import OBJECTIVES, Point, Search, search


@dataclass(frozen=True)
class Options:
    allocation: Allocation | None = None
    """The only one to try."""
    objective: str = "latency"
    evaluations: int | None = None
    seed: int = 0
    lag: int = 0
    """The tiles by which a fused layer runs ahead of the next, if that is more than it must."""
    fused: bool = True
    """Which of the two the files show."""


@dataclass(frozen=True)
class Outcome:
    search: Search
    best: Schedule


@dataclass(frozen=True)
class Study:
    problem: Problem
    options: Options
    fused: Outcome
    layer_by_layer: Outcome

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return {"fused": self.fused, "layer by layer": self.layer_by_layer}

    @property
    def chosen(self) -> Outcome:
        return self.fused if self.options.fused else self.layer_by_layer


@collecting_rarely()
def study(problem: Problem, options: Options) -> Study:
    if options.allocation is not None:
        problem.check_allocation(options.allocation)
    result = Study(problem, options, *(_outcome(problem, options, each) for each in (True, False)))
    _require_offchip_room(result.chosen.best)
    return result


def _outcome(problem: Problem, options: Options, fused: bool) -> Outcome:
    place = partial(schedule, problem, fused=fused, lag=options.lag)

    def evaluate(allocation: Allocation) -> Point:
        found = place(allocation)
        return Point(found.latency, round(found.energy, 3), allocation)

    if options.allocation is None:
        found = search(problem, evaluate, options.evaluations, options.seed)
    else:
        found = Search("given", [evaluate(options.allocation)])
    best = min(found.front, key=OBJECTIVES[options.objective])
    return Outcome(found, place(best.allocation))


def _require_offchip_room(best: Schedule) -> None:
    """Room off the chip is not used twice."""
    machine, blocks = best.problem.machine, best.problem.graph.blocks
    given = sum(block.bits for block in blocks if block.producer is None)
    bits, memory = given + best.traffic()["off_chip_writes"], machine.stores[machine.offchip].memory
    if bits > memory.bits:
        message = f"the schedule needs {bits} bits off the chip, where {memory.name!r} holds fewer"
        raise Error(message, memory.position)
