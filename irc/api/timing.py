"""How long a call takes."""

from __future__ import annotations

from collections.abc import Callable
from itertools import repeat
from statistics import median
from time import perf_counter

_SHORTEST_SAMPLE = 50e-6
"""Quicker calls are timed in batches, so that reading the clock is not what is measured."""

_FEWEST_SAMPLES = 3
_UNITS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))


def seconds_per_call(call: Callable[[], object], duration: float) -> float:
    """The median over `duration` seconds of calls, after one call to warm the caches."""
    call()
    batch, samples = 1, list[float]()
    deadline = perf_counter() + duration
    while len(samples) < _FEWEST_SAMPLES or perf_counter() < deadline:
        start = perf_counter()
        for _ in repeat(None, batch):
            call()
        elapsed = perf_counter() - start
        if elapsed < _SHORTEST_SAMPLE:
            batch, samples = batch * 2, []
        else:
            samples.append(elapsed / batch)
    return median(samples)


def unit_of(seconds: float) -> tuple[str, float]:
    """The name and the size of the unit that suits this time."""
    return next((pair for pair in _UNITS if seconds >= pair[1] * 0.9995), _UNITS[-1])


def format_seconds(seconds: float) -> str:
    unit, size = unit_of(seconds)
    count = seconds / size
    return f"{count:.{(count < 9.995) + (count < 99.95)}f} {unit}"
