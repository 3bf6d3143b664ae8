"""What must happen before what, whatever the speed of each engine."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Waits = Sequence[Sequence[int]]
"""For each task, those that must finish before it starts, besides its engine's earlier ones."""


class Tokens:
    """Queues of tokens that start empty, so that the n-th pop pairs with the n-th push."""

    def __init__(self, pops: Sequence[Iterable[str]], pushes: Sequence[Iterable[str]]) -> None:
        """A task pops from some queues before it starts, and pushes to some when it has ended."""
        self._count = len(pops)
        self._pops, self._pushes = _by_queue(pops), _by_queue(pushes)

    def waits(self) -> list[list[int]]:
        """A task whose token never comes waits for itself."""
        found: list[list[int]] = [[] for _ in range(self._count)]
        for queue, poppers in self._pops.items():
            pushers = self._pushes[queue]
            for n, task in enumerate(poppers):
                found[task].append(pushers[n] if n < len(pushers) else task)
        return found

    def unpaired_pops(self) -> list[tuple[str, int]]:
        return [(q, t) for q, tasks in self._pops.items() for t in tasks[len(self._pushes[q]) :]]

    def leftovers(self) -> list[tuple[str, int]]:
        return [(q, t) for q, tasks in self._pushes.items() for t in tasks[len(self._pops[q]) :]]

    def overflows(self, capacity: int, order: Order) -> list[tuple[str, int]]:
        """For each queue, the first push that may find it full."""
        found: dict[str, int] = {}
        for queue, pushers in self._pushes.items():
            for push, pop in zip(pushers[capacity:], self._pops[queue], strict=False):
                if push in order.clocks and not order.is_before(pop, push):
                    found.setdefault(queue, push)
        return list(found.items())


def _by_queue(tasks: Sequence[Iterable[str]]) -> defaultdict[str, list[int]]:
    found = defaultdict(list)
    for task, queues in enumerate(tasks):
        for queue in queues:
            found[queue].append(task)
    return found


def dispatch_waits(engines: Sequence[str], depth: int) -> list[list[int]]:
    """The waits that come of dealing tasks, in order, to queues that each hold `depth`."""
    queues: dict[str, list[int]] = {engine: [] for engine in engines}
    found = []
    for task, engine in enumerate(engines):
        queues[engine].append(task)
        # An engine has taken the task that it is running, or waiting in, off its queue.
        found.append([queue[-depth - 2] for queue in queues.values() if len(queue) > depth + 1])
    return found


class Order(NamedTuple):
    engines: Sequence[str]
    clocks: dict[int, dict[str, int]]
    """For each task that runs, the last task of each engine that has finished by its end.

    They are in an order in which they can run, as near to the program's as the waits allow.
    """
    stuck: list[int]
    """In a deadlock, the task at which each engine stops."""

    @staticmethod
    def of(engines: Sequence[str], waits: Waits) -> Order:
        queues = {engine: deque(tasks) for engine, tasks in _by_queue([*zip(engines)]).items()}
        latest = dict.fromkeys(queues, dict.fromkeys(queues, -1))
        clocks: dict[int, dict[str, int]] = {}
        while True:
            heads = sorted(queue[0] for queue in queues.values() if queue)
            task = next((t for t in heads if all(w in clocks for w in waits[t])), None)
            if task is None:
                return Order(engines, clocks, heads)
            engine = engines[task]
            clock = latest[engine] | {engine: queues[engine].popleft()}
            for earlier in waits[task]:
                clock = {name: max(last, clocks[earlier][name]) for name, last in clock.items()}
            clocks[task] = latest[engine] = clock

    def is_before(self, first: int, second: int) -> bool:
        return first <= self.clocks[second][self.engines[first]]
