"""Accesses to one memory that nothing puts in order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irc.arrays import Array
from irc.backends.engines.ordering import Order


class Race(NamedTuple):
    """`other` is the task that touched `cell` before, and `was_write` says how."""

    other: int
    was_write: bool
    cell: int


class Shadow:
    """Each engine's last read and last write of every cell. Tasks come in the order's own order."""

    def __init__(self, cells: int, order: Order) -> None:
        self._cells, self._order = cells, order
        self._last: dict[tuple[str, bool], Array] = {}
        """Tasks count from 1 here, so that untouched pages cost no memory."""

    def access(self, task: int, cells: Array, is_write: bool) -> list[Race]:
        """Records an access to some cells, and gives one race for each task that it races with."""
        races, key = list(self._races(task, cells, is_write)), (self._order.engines[task], is_write)
        if key not in self._last:
            self._last[key] = np.zeros(self._cells, np.int32)
        self._last[key][cells] = task + 1
        return races

    def _races(self, task: int, cells: Array, is_write: bool) -> Iterator[Race]:
        for (engine, was_write), last in self._last.items():
            if engine == self._order.engines[task] or not (is_write or was_write):
                continue
            others, known = last[cells], self._order.clocks[task][engine] + 1
            if others.max(initial=0) > known:
                for other, at in zip(*np.unique(others, return_index=True), strict=True):
                    if other > known:
                        yield Race(int(other) - 1, was_write, int(cells[at]))
