"""When each task runs, given how long it takes and what it waits for."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from irc.backends.engines.buses import Bus, SharedBus, Transfer
from irc.backends.engines.ordering import Waits


class Task(NamedTuple):
    """It takes `cycles` by itself, and then needs `shared_cycles` of a resource such as a bus."""

    engine: str
    kind: str
    """What tasks of one colour have in common."""
    label: str
    cycles: float
    resource: str | None = None
    shared_cycles: float = 0
    queue: str = ""
    """Which of its engine's queues it is in. Only the tasks of one queue keep their order."""


class Span(NamedTuple):
    task: Task
    start: float
    shared_from: float
    end: float


@dataclass(frozen=True)
class Timeline:
    engines: tuple[str, ...]
    megahertz: float
    spans: tuple[Span, ...] = ()
    """In the order of their tasks."""
    arrows: tuple[tuple[int, int], ...] = ()
    """The waits that are worth drawing, each from a span to one that needs it."""

    @property
    def cycles(self) -> float:
        return max((span.end for span in self.spans), default=0)

    def utilisation(self) -> dict[str, float]:
        """The share of the time that each engine has a task, and that each resource is in use."""
        busy: dict[str, float] = dict.fromkeys(self.engines, 0)
        for task, start, _, end in self.spans:
            busy[task.engine] += end - start
            if task.resource is not None:
                busy[task.resource] = busy.get(task.resource, 0) + task.shared_cycles
        whole = self.cycles or 1
        return {name: cycles / whole for name, cycles in busy.items()}

    def then(self, later: Timeline) -> Timeline:
        delay, count = self.cycles, len(self.spans)
        spans = (Span(task, a + delay, b + delay, c + delay) for task, a, b, c in later.spans)
        arrows = ((source + count, target + count) for source, target in later.arrows)
        return Timeline(
            self.engines, self.megahertz, (*self.spans, *spans), (*self.arrows, *arrows)
        )


class Times(NamedTuple):
    """For each task."""

    starts: list[float]
    ends: list[float]


def run_tasks(tasks: Sequence[Task], waits: Waits) -> tuple[Span, ...]:
    """Their spans, where every resource is a `SharedBus`."""
    timed = zip(tasks, *time_tasks(tasks, waits, {}), strict=True)
    return tuple(Span(task, start, start + task.cycles, end) for task, start, end in timed)


def time_tasks(
    tasks: Sequence[Task], waits: Waits, buses: Mapping[str, Bus], start: float = 0.0
) -> Times:
    """Starts each task as early as it can, from `start` on. The waits must hold no deadlock.

    An engine with several queues takes the head that is ready first, and of those that are ready
    together the earliest in the program. A resource that is not in `buses` is a `SharedBus`.
    """
    return _Run(tasks, waits, buses, start).finish()


class _Run:
    """A time that is not yet known is infinite."""

    def __init__(
        self, tasks: Sequence[Task], waits: Waits, buses: Mapping[str, Bus], start: float
    ) -> None:
        self._tasks, self._waits = tasks, waits
        self._buses = defaultdict[str, Bus](SharedBus, buses)
        queues = defaultdict[tuple[str, str], deque[int]](deque)
        for number, task in enumerate(tasks):
            queues[task.engine, task.queue].append(number)
        counts = Counter(engine for engine, _ in queues)
        self._queues = [(name, queue, counts[name] > 1) for (name, _), queue in queues.items()]
        """Each with its engine, and whether that has other queues."""
        self._free = dict.fromkeys(counts, start)
        self._times = Times([inf] * len(tasks), [inf] * len(tasks))

    def finish(self) -> Times:
        while True:
            start, queue = self._run_ahead()
            first = None
            for bus in self._buses.values():
                if bus.next_change <= start and bus.next_change < inf:
                    start, first = bus.next_change, bus
            if first is not None:
                self._settle(first, first.advance())
            elif queue is not None:
                self._start(queue.popleft(), start)
            else:
                assert inf not in self._times.ends, "the waits hold a deadlock"
                return self._times

    def _run_ahead(self) -> tuple[float, deque[int] | None]:
        """Runs the tasks that compete with no other. Gives the next one's start, and its queue.

        Only competitors must start in the order of time, which spares most tasks that search.
        """
        tasks, waits, ends, free = self._tasks, self._waits, self._times.ends, self._free
        moved = True
        while moved:
            moved, soonest, first = False, inf, None
            for engine, queue, has_rivals in self._queues:
                while queue:
                    number, start = queue[0], free[engine]
                    for earlier in waits[number]:
                        if ends[earlier] > start:
                            start = ends[earlier]
                    if start == inf:
                        break
                    if has_rivals or tasks[number].resource is not None:
                        if start < soonest or (start == soonest and first and number < first[0]):
                            soonest, first = start, queue
                        break
                    self._start(queue.popleft(), start)
                    moved = True
        return soonest, first

    def _start(self, number: int, start: float) -> None:
        task, times = self._tasks[number], self._times
        times.starts[number] = start
        self._free[task.engine] = issued = start + task.cycles
        if task.resource is None:
            times.ends[number] = issued
            return
        bus = self._buses[task.resource]
        if bus.stalls:
            self._free[task.engine] = inf
        self._settle(bus, bus.accept(number, start, issued, task.shared_cycles))

    def _settle(self, bus: Bus, transfers: list[Transfer]) -> None:
        for number, end in transfers:
            self._times.ends[number] = end
            if bus.stalls:
                self._free[self._tasks[number].engine] = end
