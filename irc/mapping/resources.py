"""When a channel is free, and when a store has room."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence


class Calendar:
    """The times at which a channel is taken. A later booking may fill an earlier gap."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []

    def first_gap(self, earliest: int, cycles: int) -> int:
        starts, ends = self._starts, self._ends
        for at in range(bisect_right(ends, earliest), len(ends)):
            if earliest + cycles <= starts[at]:
                break
            earliest = ends[at]
        return earliest

    def book(self, start: int, end: int) -> None:
        starts, ends = self._starts, self._ends
        first = last = bisect_right(starts, start)
        if first and ends[first - 1] == start:
            first, start = first - 1, starts[first - 1]
        if last < len(starts) and starts[last] == end:
            last, end = last + 1, ends[last]
        starts[first:last], ends[first:last] = [start], [end]


def book_together(calendars: Sequence[Calendar], earliest: int, cycles: int) -> int:
    """Takes the first gap that all have in common, and gives its start."""
    start = -1
    while start != earliest:
        start = earliest
        for calendar in calendars:
            earliest = calendar.first_gap(earliest, cycles)
    for calendar in calendars:
        calendar.book(start, start + cycles)
    return start


class Pool:
    """The bits of a store that no block has a claim on, and from when each is free.

    A bit serves one block after another, so a store never overflows, whatever the order in time
    of the claims. Addresses are not modelled.
    """

    def __init__(self, bits: int) -> None:
        self.free = bits
        self._times, self._bits = [0], [bits]

    def claim(self, bits: int, wish: int) -> int:
        """Gives the time, no earlier than `wish`, from which the bits are the caller's.

        It takes those that came free last, which leaves the others to an earlier wish.
        """
        times, pieces = self._times, self._bits
        self.free -= bits
        at = bisect_right(times, wish)
        while bits:
            at = max(at - 1, 0)
            wish = max(wish, times[at])
            if pieces[at] > bits:
                pieces[at] -= bits
                break
            bits -= pieces.pop(at)
            del times[at]
        return wish

    def release(self, bits: int, time: int) -> None:
        self.free += bits
        at = bisect_right(self._times, time)
        if at and self._times[at - 1] == time:
            self._bits[at - 1] += bits
        else:
            self._times.insert(at, time)
            self._bits.insert(at, bits)
