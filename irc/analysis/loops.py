"""How loops nest, and the values that their variables take."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cmp_to_key
from typing import Any

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from irc.dialects.affine import DimOp, ForOp, StageOp
from irc.dialects.building import OpT, ops_in, ops_of
from irc.dialects.gpu import LaunchOp
from irc.dialects.sizes import Dimension
from irc.dialects.tensor import AxesOp
from irc.index import Index, Interval


def ancestors(op: Operation) -> Iterator[Operation]:
    """The ops around `op`, innermost first."""
    while (block := op.parent) and (region := block.parent) and (parent := region.parent):
        yield (op := parent)


def is_inside(op: Operation, scope: Operation) -> bool:
    """Whether `op` is `scope` or is nested in it."""
    while op is not scope:
        if not ((block := op.parent) and (region := block.parent) and (parent := region.parent)):
            return False
        op = parent
    return True


def precedes(first: Operation, second: Operation) -> bool:
    """xDSL's `is_before_in_block`, in the time of their distance and not of the block's length."""
    if first.parent is not second.parent or first is second:
        return False
    a, b = first.next_op, second.next_op
    while a is not None and b is not None and a is not second and b is not first:
        a, b = a.next_op, b.next_op
    return a is second or (b is None and a is not None)


def in_order(ops: Iterable[OpT]) -> list[OpT]:
    """Ops of one block, as they stand in it."""

    def compare(first: Operation, second: Operation) -> int:
        return -1 if precedes(first, second) else 1

    return sorted(ops, key=cmp_to_key(compare))


def owner_of(value: SSAValue) -> Operation:
    """The op that gives `value`, as a result or as an argument of its body."""
    owner = value.owner
    if type(owner) is Block:
        assert owner.parent is not None and owner.parent.parent is not None
        return owner.parent.parent
    return owner  # type: ignore[return-value]


def is_defined_in(value: object, scope: Operation) -> bool:
    return isinstance(value, SSAValue) and is_inside(owner_of(value), scope)


def captured_by(op: Operation) -> list[SSAValue]:
    """The values that `op` and the ops in it take from outside, in order of first use."""
    inside = dict.fromkeys(ops_in(op))
    used = (value for nested in inside for value in nested.operands)
    return [value for value in dict.fromkeys(used) if owner_of(value) not in inside]


def loop_of(variable: object) -> ForOp | None:
    """The loop that `variable` counts."""
    owner = owner_of(variable) if isinstance(variable, BlockArgument) else None
    return owner if isinstance(owner, ForOp) else None


def loops_around(op: Operation, within: Operation | None = None) -> list[ForOp]:
    """The loops around `op`, outermost first, or only those strictly inside `within`."""
    loops: list[ForOp] = []
    for parent in ancestors(op):
        if parent is within:
            break
        if isinstance(parent, ForOp):
            loops.insert(0, parent)
    return loops


def only_child(op: Operation) -> Operation | None:
    """The op in the body of `op`, if there is exactly one."""
    block = op.regions[0].block
    return block.first_op if block.first_op is block.last_op else None


def perfect_nest(op: ForOp | StageOp) -> list[ForOp]:
    """The loops from `op` inwards that hold nothing but the next one."""
    loops = [op] if isinstance(op, ForOp) else []
    while isinstance(child := only_child(op), ForOp):
        loops.append(op := child)
    return loops


def stage_of(op: Operation) -> StageOp | None:
    for parent in ancestors(op):
        if type(parent) is StageOp:
            return parent
    return None


def loops_of(stage: StageOp) -> list[ForOp]:
    """A stage's own loops, without those of stages that are nested in it."""
    return [op for op in ops_of(stage, ForOp) if stage_of(op) is stage]


def interval_of(variable: Any) -> Interval:
    """The values that a loop variable, an axis or a size can take. Anything else can take any."""
    if isinstance(variable, BlockArgument):
        owner = owner_of(variable)
        if isinstance(owner, ForOp):
            if len(ends := owner.indices) == 2 and not ends[0].terms and not ends[1].terms:
                return Interval(float(ends[0].constant), ends[1].constant - 1.0)
            return Interval(
                max(bound.interval(interval_of).low for bound in owner.lower),
                min(bound.interval(interval_of).high for bound in owner.upper) - 1,
            )
        if isinstance(owner, LaunchOp):
            return Interval(0, owner.counts[variable.index] - 1)
        if isinstance(owner, AxesOp) and variable in owner.axes:
            if (extent := owner.extents[variable.index]) >= 0:
                return Interval(0, extent - 1)
            return Interval(0, owner.sizes[variable.index].interval(interval_of).high - 1)
    is_dim = isinstance(variable, SSAValue) and isinstance(variable.owner, DimOp)
    return Interval(low=0) if is_dim or isinstance(variable, Dimension) else Interval()


def most_trips(loop: ForOp) -> float:
    """A bound on the number of iterations, which is infinite if none is known."""
    extents = (upper - lower for upper in loop.upper for lower in loop.lower)
    return max(0, min(tidy(extent).interval(interval_of).high for extent in extents))


def tidy(index: Index) -> Index:
    return index.simplify(interval_of)


def is_at_most(a: Index, b: Index) -> bool:
    """Whether `a <= b` follows from the variables' intervals."""
    if a.terms == b.terms:
        return a.constant <= b.constant
    return tidy(b - a).interval(interval_of).low >= 0


def smallest(candidates: Iterable[Index]) -> list[Index]:
    """The fewest of `candidates` that have the same minimum."""
    kept: list[Index] = []
    for candidate in sorted(map(tidy, candidates), key=lambda index: not index.is_constant):
        if not any(is_at_most(other, candidate) for other in kept):
            kept = [other for other in kept if not is_at_most(candidate, other)] + [candidate]
    return sorted(kept, key=lambda index: not index.is_constant)


def largest(candidates: Iterable[Index]) -> list[Index]:
    """The fewest of `candidates` that have the same maximum."""
    return [-index for index in smallest(-candidate for candidate in candidates)]
