"""NSGA-II from pymoo, with a gene for each part of a layer that says which core runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.nom import NoMutation

from irc.mapping.problem import Allocation

Config.warnings["not_compiled"] = False

_LARGEST_POPULATION = 32
_TRIES = 50


def evolve(
    choices: Sequence[Sequence[int]],
    guesses: Sequence[Allocation],
    score: Callable[[Allocation], tuple[float, float]],
    budget: int,
    seed: int,
) -> None:
    """Calls `score` on at most `budget` different allocations, the `guesses` first."""
    random, seen = np.random.default_rng(seed), set[Allocation]()
    free = [gene for gene, cores in enumerate(choices) if len(cores) > 1]

    def novel(genes: Sequence[int]) -> Allocation:
        """The mutation. Cores have no order, so a gene is drawn anew, until the child is new."""
        child = [*map(int, genes)]
        for gene in random.choice(free, _TRIES):
            if tuple(child) not in seen:
                break
            child[gene] = int(random.choice(choices[gene]))
        seen.add(tuple(child))
        return tuple(child)

    size = min(budget, max(len(guesses), min(budget // 8, _LARGEST_POPULATION)))
    drawn = ([random.choice(cores) for cores in choices] for _ in range(size))
    first = np.array([*guesses, *drawn][:size])
    algorithm = NSGA2(
        size,
        first,
        crossover=TwoPointCrossover(),
        mutation=NoMutation(),
        eliminate_duplicates=False,
    )
    algorithm.setup(Problem(len(choices), n_obj=2), termination=NoTermination(), seed=seed)
    for spent in range(0, budget, size):
        children = algorithm.ask()[: budget - spent]
        allocations = [novel(genes) for genes in children.get("X")]
        children.set("X", np.array(allocations), "F", np.array([*map(score, allocations)], float))
        algorithm.tell(infills=children)
