"""When each task runs, given how long it takes and what it waits for."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irc.backends.engines.ordering import Waits

_NEGLIGIBLE = 1e-6


class Task(NamedTuple):
    """It takes `cycles` by itself, and then needs `shared_cycles` of a resource such as a bus."""

    engine: str
    kind: str
    """What tasks of one colour have in common."""
    label: str
    cycles: float
    resource: str | None = None
    shared_cycles: float = 0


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


def run_tasks(tasks: Sequence[Task], waits: Waits) -> tuple[Span, ...]:
    """Starts each task as early as it can. Those that use a resource at once share it equally.

    The waits must hold no deadlock.
    """
    queues: defaultdict[str, deque[int]] = defaultdict(deque)
    for number, task in enumerate(tasks):
        queues[task.engine].append(number)
    now, running, spans = 0.0, dict[str, _Running](), dict[int, Span]()
    while len(spans) < len(tasks):
        for engine, queue in queues.items():
            if queue and engine not in running and all(w in spans for w in waits[queue[0]]):
                number = queue.popleft()
                running[engine] = _Running(number, tasks[number], now, tasks[number].cycles)
        slowdowns = _slowdowns(running.values())
        step = min(each.left * slowdown for each, slowdown in slowdowns)
        now += step
        for each, slowdown in slowdowns:
            each.left -= step / slowdown
            if each.left < _NEGLIGIBLE and each.shared_from is None:
                each.shared_from, each.left = now, each.task.shared_cycles
            if each.left < _NEGLIGIBLE and each.shared_from is not None:
                spans[each.number] = Span(each.task, each.start, each.shared_from, now)
                del running[each.task.engine]
    return tuple(spans[number] for number in range(len(tasks)))


@dataclass
class _Running:
    number: int
    task: Task
    start: float
    left: float
    """The cycles that its present part would need with nothing in its way."""
    shared_from: float | None = None


def _slowdowns(running: Iterable[_Running]) -> list[tuple[_Running, int]]:
    used = [(each, None if each.shared_from is None else each.task.resource) for each in running]
    resources = [resource for _, resource in used]
    return [(each, resources.count(resource) if resource else 1) for each, resource in used]
