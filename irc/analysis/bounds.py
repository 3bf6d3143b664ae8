"""Whether an access stays inside its tensor or buffer."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from xdsl.ir import BlockArgument

from irc.analysis.loops import ancestors, interval_of, owner_of
from irc.analysis.polyhedra import Instance, any_of, solve
from irc.dialects.affine import ForOp, IfOp, TestOp
from irc.dialects.elements import shape_of
from irc.dialects.indexed import AccessOp, IndexedOp, Lane
from irc.dialects.tensor import AxesOp
from irc.index import Index, Interval, Ranges


def ranges_in(op: IndexedOp) -> Ranges:
    """The intervals of the variables that `op` may use, its lanes included."""
    lanes = op.lanes
    return lambda v: Interval(0, lanes[v] - 1) if isinstance(v, Lane) else interval_of(v)


def inside_conditions(access: AccessOp) -> list[Index]:
    """Expressions that are not negative while `access` is in bounds, less the evident ones."""
    ranges = ranges_in(access)
    dims = zip(access.indices, shape_of(access.source.type), strict=True)
    conditions = (side for index, size in dims for side in (index, size - 1 - index))
    return [condition for condition in conditions if condition.interval(ranges).low < 0]


def overrun(access: AccessOp) -> list[int] | None:
    """Subscripts out of bounds that `access` may reach, or None if there are none."""
    if not (conditions := inside_conditions(access)):
        return None
    witness = solve(Instance(access).domain, any_of(-1 - condition for condition in conditions))
    if witness is None:
        return None
    return [index.evaluate(defaultdict(int, witness)) for index in access.indices]


def is_static(access: AccessOp) -> bool:
    """Whether loops alone decide when `access` runs and what it touches, so `overrun` is exact."""
    deciders: list[IndexedOp] = [access]
    for outer in ancestors(access):
        if isinstance(outer, IfOp):
            if not isinstance(test := outer.condition.owner, TestOp):
                return False
            deciders.append(test)
        elif isinstance(outer, ForOp):
            deciders.append(outer)
    return all(_is_counter(v) for op in deciders for v in op.operands[op.FIXED_OPERANDS :])


def _is_counter(value: Any) -> bool:
    owner = owner_of(value) if isinstance(value, BlockArgument) else None
    return isinstance(owner, ForOp) or (isinstance(owner, AxesOp) and value in owner.axes)
