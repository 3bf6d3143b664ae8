"""Bank conflicts in shared memory, counted exactly for every access of every warp.

A warp's accesses of up to 4, 8 and 16 bytes go in phases of 32, 16 and 8 threads. A phase takes a
cycle for each distinct word in its fullest bank. That number is its degree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from irc.analysis.bounds import inside_conditions, is_affine, ranges_in
from irc.analysis.buffers import accesses_in
from irc.analysis.launches import is_shared, thread_indices
from irc.analysis.loops import ancestors, loops_around
from irc.analysis.sizes import symbols_around
from irc.analysis.transfers import position_of_access, transfer_width
from irc.dialects.affine import AccumulateOp, ForOp, IfOp, TestOp
from irc.dialects.building import ops_of
from irc.dialects.elements import Array, dtype_of
from irc.dialects.gpu import WARP, LaunchOp, launch_around
from irc.dialects.indexed import AccessOp, Lane
from irc.index import Index, Interval, Ranges
from irc.targets.gpu import BANK_BYTES, BANKS

_MOST_POINTS = 1 << 24
"""Pairs of a thread and a kind of iteration that are looked at for one access."""
_IDLE = -1

Relayout = Callable[[Array], Array]
"""Where each element of a buffer would lie."""


class Conflicts(NamedTuple):
    degree: int = 1
    """That of the worst phase."""
    cycles: int = 0
    """Beyond one for each phase, in the whole grid."""


@dataclass(frozen=True)
class Phases:
    """The distinct phases of an access: the position for each thread, and how often each occurs."""

    positions: Array
    counts: Array
    item_bytes: int
    width: int

    def conflicts(self, relayout: Relayout = lambda positions: positions) -> Conflicts:
        """A wide access is aligned, so its first word stands for all."""
        words = relayout(self.positions) * self.item_bytes // BANK_BYTES
        words = np.sort(np.where(self.positions == _IDLE, _IDLE, words), axis=1)
        is_new = (np.diff(words, axis=1, prepend=_IDLE) != 0) & (words != _IDLE)
        cells = np.arange(len(words))[:, None] * BANKS + words % BANKS
        loads = np.bincount(cells[is_new], minlength=len(words) * BANKS).reshape(-1, BANKS)
        degrees = loads.max(axis=1, initial=1)
        return Conflicts(int(degrees.max(initial=1)), int((degrees - 1) @ self.counts))


def shared_accesses(scope: Operation) -> list[AccessOp]:
    launches = ops_of(scope, LaunchOp)
    return [a for launch in launches for a in accesses_in(launch) if is_shared(a.source)]


def conflicts_in_launch(launch: LaunchOp) -> int | None:
    """The cycles that one run of `launch` loses, or None if an access is not known beforehand."""
    each = [phases_of(access) for access in shared_accesses(launch)]
    return None if None in each else sum(phases.conflicts().cycles for phases in each if phases)


def phases_of(access: AccessOp, width: int | None = None) -> Phases | None:
    """None if data decides what `access` touches or when, or if there are too many cases.

    With `width`, they are the phases that it would have if its lanes moved in such runs.
    """
    launch = launch_around(access)
    assert launch is not None
    if not is_affine(access) or symbols_around(access):
        return None
    if (described := _describe(access, launch)) is None:
        return None
    position, tests, ranges = described
    width, item_bytes = width or transfer_width(access), dtype_of(access.source.type).itemsize
    counters = [*launch.blocks, *(loop.variable for loop in loops_around(access)), *access.lanes]
    expressions = [condition for _, conditions in tests for condition in conditions]
    kinds = {c: _kinds(c, position, expressions, ranges, width) for c in counters}
    if prod(len(values) for values, _ in kinds.values()) * launch.block_size > _MOST_POINTS:
        return None

    grids = np.meshgrid(*(np.arange(len(values)) for values, _ in kinds.values()), indexing="ij")
    point: dict[Any, Array] = thread_indices(launch)
    counts = np.full(grids[0].size, 1 + isinstance(access, AccumulateOp))
    for (counter, (values, repeats)), grid in zip(kinds.items(), grids, strict=True):
        point[counter], counts = values[grid.ravel(), None], counts * repeats[grid.ravel()]
    runs = np.ones((len(counts), launch.block_size), bool)
    for is_wanted, conditions in tests:
        holds = np.ones_like(runs)
        for condition in conditions:
            holds &= condition.evaluate(point) >= 0
        runs &= holds == is_wanted
    positions = np.where(runs, position.evaluate(point), _IDLE)

    length = min(WARP, BANKS * BANK_BYTES // (width * item_bytes))
    positions = np.pad(positions, [(0, 0), (0, -launch.block_size % length)], constant_values=_IDLE)
    counts = np.repeat(counts, positions.shape[1] // length)
    distinct, which = np.unique(positions.reshape(-1, length), axis=0, return_inverse=True)
    totals = np.zeros(len(distinct), np.int64)
    np.add.at(totals, which.ravel(), counts)
    return Phases(distinct, totals, item_bytes, width)


Test = tuple[bool, Sequence[Index]]
"""Whether none of some expressions is negative where the access runs."""


def _describe(access: AccessOp, launch: LaunchOp) -> tuple[Index, list[Test], Ranges] | None:
    """Threads run the same round of a loop together, so each loop is counted from its start."""
    ranges, rounds, shifts = ranges_in(access), dict[Any, Interval](), dict[Any, Index]()
    tests: list[Test] = [(True, inside_conditions(access))]
    for outer in ancestors(access):
        if isinstance(outer, IfOp) and isinstance(test := outer.condition.owner, TestOp):
            tests.append((outer.then.is_ancestor(access), test.indices))
    for loop in loops_around(access):
        variable, lower = Index.of(loop.variable), [b.substitute(shifts) for b in loop.lower]
        tests.append((True, [*(variable - b for b in loop.lower), *_below(loop)]))
        if all(launch.threads.keys().isdisjoint(bound.variables) for bound in lower):
            continue
        if len(lower) > 1:
            return None
        most = min((end - loop.lower[0]).interval(ranges).high for end in loop.upper)
        shifts[loop.variable], rounds[loop.variable] = variable + lower[0], Interval(0, most - 1)
    return (
        position_of_access(access).substitute(shifts),
        [(wanted, [index.substitute(shifts) for index in each]) for wanted, each in tests],
        lambda variable: rounds.get(variable) or ranges(variable),
    )


def _below(loop: ForOp) -> Iterator[Index]:
    return (end - Index.of(loop.variable) - 1 for end in loop.upper)


def _kinds(
    counter: Any, position: Index, conditions: Sequence[Index], ranges: Ranges, width: int
) -> tuple[Array, Array]:
    """One value of `counter` for each way in which it bears on the access, and how many do so."""
    low, high = ranges(counter)
    assert -inf < low and high < inf
    values = np.arange(int(low), int(high) + 1, width if counter is Lane.LANE else 1)
    keys = [np.zeros_like(values)]
    for index in (i for i in (position, *conditions) if counter in i.variables):
        own, rest = _part_with(counter, index)
        if own.variables != [counter]:
            return values, np.ones_like(values)
        keys.append(own.evaluate({counter: values}))
        if index is not position:  # Beyond these, the other variables cannot change its sign.
            least, most = rest.interval(ranges)
            keys[-1] = np.clip(keys[-1], int(-most) - 1, int(-least))
    _, first, counts = np.unique(keys, axis=1, return_index=True, return_counts=True)
    return values[first], counts


def _part_with(variable: Any, index: Index) -> tuple[Index, Index]:
    terms: Mapping[Any, int] = index.terms
    own = Index({a: w for a, w in terms.items() if variable in Index.of(a).variables})
    return own, index - own
