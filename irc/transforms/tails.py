"""Giving vector and unrolled loops constant lengths, with a version of the code for each."""

from __future__ import annotations

from typing import TypeGuard

from xdsl.ir import Operation, SSAValue

from irc.analysis.loop_kinds import vector_nest
from irc.analysis.loops import (
    ancestors,
    is_defined_in,
    loops_around,
    most_trips,
    only_child,
    smallest,
)
from irc.analysis.polyhedra import Instance, solve_given, values_of
from irc.analysis.sizes import facts_before, symbols_around
from irc.dialects.affine import ForOp, IfOp, LoopKind, TestOp
from irc.dialects.building import Builder, ops_in, position_of
from irc.index import Index
from irc.remarks import remark
from irc.transforms.loops import split

_MOST_VERSIONS = 4
"""A loop with more lengths than this keeps its kind at full length only."""
_NARROW = 8
"""The tail of such a loop runs in vectors of this length, and what is left of it is serial."""
_MOST_BRANCHES = 32
"""Unrelated lengths multiply the versions. In a nest with this many, tails are divided no more."""


def specialize_tails(scope: Operation) -> None:
    for ragged in [*filter(is_ragged, ops_in(scope))]:
        _drop_needless_ends(ragged)
    while (loop := next(filter(is_ragged, ops_in(scope)), None)) is not None:
        _specialize(loop)


def is_ragged(op: Operation) -> TypeGuard[ForOp]:
    expanded = (LoopKind.VECTOR, LoopKind.UNROLLED)
    return isinstance(op, ForOp) and op.kind in expanded and op.trip_count is None


def _drop_needless_ends(loop: ForOp) -> None:
    """A copy ends at the edge of its buffer too, which the assertions may put out of reach."""
    if len(loop.upper) < 3 or not symbols_around(loop):
        return
    facts, domain, ends = facts_before(loop), Instance(loop).domain, list(loop.upper)
    for end in loop.upper:
        others = [other for other in ends if other != end]
        is_least = (other - end - 1 for other in others)
        if others and not end.is_constant and solve_given(facts, domain, *is_least) is None:
            ends = others
    loop.set_bounds(loop.lower, ends)


def _specialize(loop: ForOp) -> None:
    if len(loop.lower) > 1:
        _make_serial(loop)
        return
    (start,) = loop.lower
    lengths = smallest(bound - start for bound in loop.upper)
    longest, *shorter = values_of(lengths, Instance(loop).domain) or [0]
    if not shorter:
        loop.set_bounds([start], [start + longest])
    elif _is_in_crowded_tail(loop):
        _make_serial(loop)
    elif len(shorter) >= _MOST_VERSIONS and longest < most_trips(loop):
        _relax(loop, longest)
    else:
        remark(
            f"loop '{loop.label}' gets a version for a length under {longest}", position_of(loop)
        )
        version(_region_to_copy(loop, lengths), [length - longest for length in lengths])
        loop.set_bounds([start], [start + longest])


def _is_in_crowded_tail(loop: ForOp) -> bool:
    """The path on which every loop is whole always gets its versions."""
    branches = (outer for outer in ancestors(loop) if isinstance(outer, IfOp))
    if all(branch.then.is_ancestor(loop) for branch in branches):
        return False
    nest = [outer for outer in ancestors(loop) if isinstance(outer, ForOp | IfOp)][-1]
    return sum(isinstance(op, IfOp) for op in ops_in(nest)) >= _MOST_BRANCHES


def _relax(tail: ForOp, longest: int) -> None:
    """Runs a tail that may have any length in narrow vectors, or else serially."""
    narrows = tail.kind is LoopKind.VECTOR and longest > _NARROW and len(vector_nest(tail)) == 1
    _make_serial(tail)
    if narrows:
        split(tail, _NARROW)[1].set_kind(LoopKind.VECTOR)


def _make_serial(loop: ForOp) -> None:
    """The rows of a 2-D vector were proved together with its lanes, and go with them."""
    nest = vector_nest(loop) if loop.kind is LoopKind.VECTOR else [loop]
    for member in nest[: nest.index(loop) + 1]:
        remark(
            f"loop '{member.label}' has too many lengths to stay {member.kind}", position_of(member)
        )
        member.set_kind(LoopKind.SERIAL)


def _region_to_copy(loop: ForOp, lengths: list[Index]) -> list[Operation]:
    """All that runs once the length is known, so that a tile's loops are versioned together."""
    variables = [variable for length in lengths for variable in length.variables]
    around = reversed(loops_around(loop))
    anchor = next((a for a in around if any(is_defined_in(v, a) for v in variables)), None)
    if anchor is None or any(
        is_defined_in(v, anchor) and v is not anchor.variable for v in variables
    ):
        return [vector_nest(loop)[0] if loop.kind is LoopKind.VECTOR else loop]
    # Directly nested parallel loops share one set of tasks, and must stay directly nested.
    while isinstance(inner := only_child(anchor), ForOp) and inner.kind is LoopKind.PARALLEL:
        anchor = inner
    return _own_version(list(anchor.body.block.ops), loop)


def _own_version(ops: list[Operation], loop: ForOp) -> list[Operation]:
    """If `ops` only choose between versions, the one that holds `loop`."""
    match ops:
        case [TestOp(), IfOp() as branch]:
            region = next(region for region in branch.regions if region.is_ancestor(loop))
            return _own_version(list(region.block.ops), loop)
    return ops


def version(ops: list[Operation], conditions: list[Index]) -> list[Operation]:
    """Keeps `ops` for when no condition is negative, and gives a copy for the other case."""
    builder = Builder.before(ops[0])
    test = builder.value(TestOp(c for c in conditions if not c.is_constant), "whole")
    branch = builder.insert(IfOp(test))
    values: dict[SSAValue, SSAValue] = {}
    copies = [builder.inside(branch, 1).insert(op.clone(values)) for op in ops]
    builder.inside(branch, 0).move(ops)
    return copies
