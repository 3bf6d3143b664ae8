"""Which lanes of a vector access a GPU thread moves with one instruction."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from xdsl.ir import SSAValue

from irc.analysis.bounds import inside_conditions, overrun, ranges_in
from irc.analysis.loops import interval_of
from irc.analysis.polyhedra import Instance, all_of, any_of, solve
from irc.dialects.elements import dtype_of, is_dynamic, shape_of
from irc.dialects.indexed import AccessOp, Lane
from irc.index import Index, Interval, linearize
from irc.targets.gpu import WIDEST_ACCESS


def position_of_access(access: AccessOp) -> Index:
    """The row-major position in a buffer of static shape, in elements."""
    return linearize(access.indices, shape_of(access.source.type)).simplify(ranges_in(access))


def transfer_width(access: AccessOp) -> int:
    """The lanes move in runs of this many. A scalar access has one lane.

    Each run is contiguous, aligned to its own size, and inside the buffer or outside it as a whole.
    """
    lanes, item_bytes = access.lanes.get(Lane.LANE, 1), dtype_of(access.source.type).itemsize
    width = min(lanes & -lanes, WIDEST_ACCESS // item_bytes)
    while width > 1 and not (_is_aligned(access, width) and _stays_together(access, width)):
        width //= 2
    return width


def run_width(access: AccessOp, variable: SSAValue) -> int:
    """The widest transfers that a scalar access could make, if `variable` were cut into runs."""
    low, high = interval_of(variable)
    if is_dynamic(access.source.type) or not -inf < low <= high < inf:
        return 1
    width, position = (
        WIDEST_ACCESS // dtype_of(access.source.type).itemsize,
        position_of_access(access),
    )
    while width > 1:
        start, runs = Index.of("run") * width + int(low), Interval(0, (high - low) // width)

        def ranges(other: object, runs: Interval = runs) -> Interval:
            return runs if other == "run" else interval_of(other)

        each = [position.substitute({variable: start + n}).simplify(ranges) for n in range(width)]
        if width <= high - low + 1 and _is_aligned_run(each):
            break
        width //= 2
    return width


def most_lanes(accesses: Iterable[AccessOp]) -> int:
    """The longest runs that each of these could move at once, by their element types alone.

    In shared memory, longer runs make the threads of a phase skip banks.
    """
    sizes = (dtype_of(access.source.type).itemsize for access in accesses)
    return WIDEST_ACCESS // max(sizes, default=1)


def _is_aligned_run(positions: list[Index]) -> bool:
    """Whether these positions follow each other from a multiple of their number."""
    follow = all(at - positions[0] == Index.of(n) for n, at in enumerate(positions))
    return follow and positions[0] % len(positions) == Index()


def _is_aligned(access: AccessOp, width: int) -> bool:
    position, ranges = position_of_access(access), ranges_in(access)
    lanes = range(access.lanes[Lane.LANE])
    each = [position.substitute({Lane.LANE: lane}).simplify(ranges) for lane in lanes]
    return all(_is_aligned_run(each[first : first + width]) for first in lanes[::width])


def _stays_together(access: AccessOp, width: int) -> bool:
    conditions = inside_conditions(access)
    if all(Lane.LANE not in c.variables for c in conditions) or overrun(access) is None:
        return True
    lane, other = Index.of(Lane.LANE), Index.of("other")
    same_run = [other // width - lane // width, lane // width - other // width]
    outside = any_of(-1 - condition.substitute({Lane.LANE: other}) for condition in conditions)
    return solve(Instance(access).domain, all_of([*same_run, *conditions]), outside) is None
