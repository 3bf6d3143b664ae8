"""Packing buffers into one block of memory, on any target. Those that never meet share space."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np

from irc.analysis.liveness import Lifetime

_NEIGHBOURS = 4
"""How many of the buffers that are nearest in time have a say in where one goes."""
_PRICE_OF_WARMTH = 1.125
"""How much larger an arena may be for keeping buffers where the cache already is."""


class Request(NamedTuple):
    bytes: int
    lifetime: Lifetime


@dataclass(frozen=True)
class Arena:
    places: Mapping[Hashable, range]
    size: int

    def leaders(self, keys: Iterable[Hashable]) -> dict[Hashable, Hashable]:
        """For each key, the lowest of those that it overlaps, directly or through others."""
        found: dict[Hashable, Hashable] = {}
        leader, end = None, 0
        for key in sorted(keys, key=lambda key: self.places[key].start):
            if self.places[key].start >= end:
                leader = key
            found[key], end = leader, max(end, self.places[key].stop)
        return found


def pack(requests: Mapping[Hashable, Request], alignment: int, room: float = inf) -> Arena:
    """The largest go first. Within `room`, each prefers the space used just before or after it."""
    rounded = {
        key: Request(-(-size // alignment) * alignment, lifetime)
        for key, (size, lifetime) in requests.items()
    }
    tight, warm = _place_all(rounded, 0), _place_all(rounded, _NEIGHBOURS)
    return warm if warm.size <= min(room, tight.size * _PRICE_OF_WARMTH) else tight


def peak_bytes(requests: Iterable[Request]) -> int:
    """The most that is live at once, which no arena can be smaller than."""
    changes = sorted(
        change for size, (first, last) in requests for change in ((first, size), (last + 1, -size))
    )
    return max(accumulate(size for _, size in changes), default=0)


def _place_all(requests: Mapping[Hashable, Request], neighbours: int) -> Arena:
    places: dict[Hashable, range] = {}
    room = peak_bytes(requests.values())
    order = sorted(requests, key=lambda key: (-requests[key].bytes, requests[key].lifetime))
    firsts, lasts = np.array([requests[key].lifetime for key in order]).reshape(-1, 2).T
    for count, key in enumerate(order):
        size, (first, last) = requests[key]
        # Every pair of buffers is compared, and a deep network has thousands.
        distances = np.maximum(first - lasts[:count], firsts[:count] - last)
        nearest, overlapping = np.argsort(distances, kind="stable"), np.sum(distances <= 0)
        taken = [at for other in nearest[:overlapping] if (at := places[order[other]])]
        near = [places[order[other]] for other in nearest[overlapping:][:neighbours]]
        places[key] = max(_free_places(size, taken, room), key=lambda at: _warmth(at, near))
        room = max(room, places[key].stop)
    size = max((at.stop for at in places.values()), default=0)
    return Arena({key: places[key] for key in requests}, size)


def _free_places(size: int, taken: Sequence[range], room: int) -> Iterator[range]:
    """Both ends of each gap that is large enough, the tightest first, or else the top."""
    gaps, start = [], 0
    for at in sorted(taken, key=lambda at: at.start):
        gaps.append(range(start, at.start))
        start = max(start, at.stop)
    gaps.append(range(start, room))
    fitting = sorted((gap for gap in gaps if gap.stop - gap.start >= size), key=len)
    for gap in fitting or [range(start, start + size)]:
        yield from (range(gap.start, gap.start + size), range(gap.stop - size, gap.stop))


def _warmth(place: range, near: Sequence[range]) -> float:
    shared = (range(max(place.start, at.start), min(place.stop, at.stop)) for at in near)
    return sum(len(part) * 0.5**rank for rank, part in enumerate(shared))
