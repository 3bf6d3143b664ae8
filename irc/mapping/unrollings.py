"""The ways to lay a tile's axes along the dimensions of a core's array."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping
from math import prod

from irc.mapping.machine import Core, Unrolling

Extents = Mapping[str, int]


def unrollings(
    core: Core,
    extents: Extents,
    fixed: Unrolling,
    hints: Mapping[str, Collection[str]],
    fits: Callable[[Unrolling], bool],
) -> list[Unrolling]:
    """Those with the fewest cycles come first.

    A dimension that is not `fixed` takes one axis, as far as the registers that it shares can
    hold what that axis spreads over them, or else stays idle.
    """

    def widened(unrolling: Unrolling, dimension: str, axis: str, most: int) -> Unrolling:
        def by(factor: int) -> Unrolling:
            return {**unrolling, dimension: (*unrolling.get(dimension, ()), (axis, factor))}

        left = trips_of(extents, unrolling).get(axis, 1)
        room = core.array[dimension] // prod(n for _, n in unrolling.get(dimension, ()))
        factors = range(1, min(left, room, most) + 1)
        largest = bisect_left(factors, True, key=lambda factor: not fits(by(factor)))
        if largest < 2:
            return unrolling
        return by(_ceil(left, _ceil(left, largest)))  # No wider than saves a trip.

    def choices(unrolling: Unrolling, dimension: str) -> Iterator[Unrolling]:
        for axis in (axis for axis in extents if axis in hints.get(dimension, extents)):
            yield widened(unrolling, dimension, axis, core.array[dimension])
        yield unrolling

    start: Unrolling = {}
    for dimension in (dimension for dimension in core.array if dimension in fixed):
        for axis, factor in fixed[dimension]:
            start = widened(start, dimension, axis, factor)
    found = [start]
    for dimension in (dimension for dimension in core.array if dimension not in fixed):
        distinct = {str(new): new for each in found for new in choices(each, dimension)}
        found = sorted(distinct.values(), key=lambda each: cycles_of(extents, each))[:_MOST_KEPT]
    return found


_MOST_KEPT = 64


def spread_of(unrolling: Unrolling, dimensions: Collection[str]) -> dict[str, int]:
    """How many points of each axis lie along these dimensions."""
    spread: dict[str, int] = {}
    for axis, factor in (loop for each in dimensions for loop in unrolling.get(each, ())):
        spread[axis] = spread.get(axis, 1) * factor
    return spread


def trips_of(extents: Extents, unrolling: Unrolling) -> dict[str, int]:
    """What is left of each axis to run in time."""
    spread = spread_of(unrolling, unrolling)
    return {axis: _ceil(extent, spread.get(axis, 1)) for axis, extent in extents.items()}


def cycles_of(extents: Extents, unrolling: Unrolling) -> int:
    return prod(trips_of(extents, unrolling).values())


def describe(unrolling: Unrolling) -> str:
    return ", ".join(f"{axis} {n}" for loops in unrolling.values() for axis, n in loops)


def _ceil(a: int, b: int) -> int:
    return -(-a // b)
