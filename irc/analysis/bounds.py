"""Whether an access stays inside its tensor or buffer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from xdsl.ir import SSAValue

from irc.analysis.loops import ancestors, interval_of, owner_of
from irc.analysis.polyhedra import Instance, any_of, solve_given
from irc.analysis.sizes import bounds_of, facts_before, is_counter, sizes_of, symbols_around
from irc.dialects.affine import IfOp, TestOp
from irc.dialects.building import error_at
from irc.dialects.elements import is_dynamic
from irc.dialects.indexed import AccessOp, IndexedOp, Lane
from irc.index import Index, Interval, Ranges


def ranges_in(op: IndexedOp) -> Ranges:
    """The intervals of the variables that `op` may use, its lanes included."""
    lanes = op.lanes
    return lambda v: Interval(0, lanes[v] - 1) if isinstance(v, Lane) else interval_of(v)


def inside_conditions(access: AccessOp) -> list[Index]:
    """Expressions that are not negative while `access` is in bounds, less the evident ones."""
    ranges = ranges_in(access)
    dims = zip(access.indices, sizes_of(access.source), strict=True)
    conditions = (side for index, size in dims for side in (index, size - 1 - index))
    unsure = [condition for condition in conditions if condition.interval(ranges).low < 0]
    return [c for c in unsure if all(map(is_counter, c.variables)) or not _follows(c, ranges)]


def overrun(access: AccessOp) -> list[int] | None:
    """Subscripts out of bounds that `access` may reach, or None if there are none."""
    if not (conditions := inside_conditions(access)):
        return None
    facts = facts_before(access) if symbols_around(access) else []
    outside = any_of(-1 - condition for condition in conditions)
    if (witness := solve_given(facts, Instance(access).domain, outside)) is None:
        return None
    return [index.evaluate(defaultdict(int, witness)) for index in access.indices]


def verify_bounds(access: AccessOp) -> None:
    """Refuses an access that leaves its buffer whatever the arguments are."""
    if access.fallback is None and is_static(access) and (at := overrun(access)) is not None:
        raise error_at(access, f"this access reaches {at}, which is outside {access.source.type}")


def is_static(access: AccessOp) -> bool:
    """Whether loops alone decide when `access` runs and what it touches, so `overrun` is exact."""
    return is_affine(access) and not is_dynamic(access.source.type) and not symbols_around(access)


def is_affine(access: AccessOp) -> bool:
    """Whether every branch around `access` is on an index test."""
    branches = (outer for outer in ancestors(access) if isinstance(outer, IfOp))
    return all(isinstance(branch.condition.owner, TestOp) for branch in branches)


def is_safe(access: AccessOp) -> bool:
    """Whether `access` needs no check when it runs: it has a fallback, or it stays in bounds.

    The verifier has proved that of a static access.
    """
    return access.fallback is not None or is_static(access) or overrun(access) is None


def binding_ends(ends: Sequence[Index]) -> list[Index]:
    """Upper bounds, less those that the bounds of the loops around keep above another."""
    kept = list(ends)
    for end in reversed(ends):
        if any(other is not end and _follows(end - other, interval_of) for other in kept):
            kept.remove(end)
    return kept


def _follows(condition: Index, ranges: Ranges) -> bool:
    """Whether the condition holds with each counter at its worst bound. It spares a call to isl."""
    if condition.interval(ranges).low >= 0:
        return True
    counters = [v for v in condition.variables if isinstance(v, SSAValue) and is_counter(v)]
    if not counters:
        return False
    counter = max(counters, key=lambda variable: len([*ancestors(owner_of(variable))]))
    if (stride := condition.stride(counter)) is None:
        return False
    lower, upper = bounds_of(counter)
    worst = lower if stride > 0 else [bound - 1 for bound in upper]
    return any(_follows(condition.substitute({counter: end}), ranges) for end in worst)
