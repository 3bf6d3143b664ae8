"""How a resource that several engines need serves their transfers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from heapq import heappop, heappush
from math import inf, ulp
from typing import ClassVar

_NEGLIGIBLE = 1e-6

Transfer = tuple[int, float]
"""A task, and when its transfer ends."""


class Bus(ABC):
    """Its state in one run. It hears of tasks as they start, and gives each one's transfer once."""

    stalls: ClassVar[bool]
    """Whether a task keeps its engine until its transfer has ended."""
    next_change = inf
    """When it must next advance, if it accepts no more."""

    @abstractmethod
    def accept(self, task: int, start: float, issued: float, cycles: float) -> list[Transfer]:
        """A task's engine works on it from `start` to `issued`, and its transfer needs `cycles`.

        It gives the transfer at once, if no later task can change that.
        """

    def advance(self) -> list[Transfer]:
        """Goes to its next change, and gives the transfers that end then."""
        return []


class SharedBus(Bus):
    """A transfer starts once it is issued, and those that run at once get equal shares."""

    stalls = True

    def __init__(self) -> None:
        self._now = 0.0
        self._coming: list[tuple[float, int, float]] = []
        self._left: dict[int, float] = {}
        """For each task on the bus, the cycles that it would still need alone."""

    def accept(self, task: int, start: float, issued: float, cycles: float) -> list[Transfer]:
        heappush(self._coming, (issued, task, cycles))
        self.next_change = min(self.next_change, issued)
        return []

    def advance(self) -> list[Transfer]:
        now, left, coming = self.next_change, self._left, self._coming
        for each in left:
            left[each] -= (now - self._now) / len(left)
        while coming and coming[0][0] <= now:
            _, task, cycles = heappop(coming)
            left[task] = cycles
        least = max(_NEGLIGIBLE, ulp(now))  # A smaller remainder may not move the clock.
        ended = [each for each, cycles in left.items() if cycles < least]
        for each in ended:
            del left[each]
        end = now + min(left.values()) * len(left) if left else inf
        self._now, self.next_change = now, min(end, coming[0][0]) if coming else end
        return [(task, now) for task in ended]


class QueuedBus(Bus):
    """Transfers take turns, each no sooner than `latency` after its task started."""

    stalls = False

    def __init__(self, latency: float) -> None:
        self._latency, self._free = latency, 0.0

    def accept(self, task: int, start: float, issued: float, cycles: float) -> list[Transfer]:
        self._free = max(self._free, start + self._latency) + cycles
        return [(task, self._free)]
