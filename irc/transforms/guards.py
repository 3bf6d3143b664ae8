"""Giving a thread's unrolled and vector loops constant lengths, with a guard for each tail."""

from __future__ import annotations

from xdsl.ir import Operation

from irc.analysis.loops import loop_of, smallest
from irc.analysis.polyhedra import Instance, solve, values_of
from irc.analysis.sizes import is_asserted
from irc.dialects.affine import AllocOp, ForOp, IfOp, LoopKind, TestOp
from irc.dialects.building import Builder, erase, ops_in, ops_of
from irc.index import Index
from irc.transforms.editing import only_if
from irc.transforms.loops import guard_body
from irc.transforms.tails import is_ragged, version


def guard_tails(scope: Operation) -> None:
    """A tail that the whole block takes together gets a version of its own, and so does a vector's.

    Otherwise every iteration is tested, which costs a GPU less than the code of more versions.
    """
    for op in ops_of(scope, ForOp, TestOp):
        _drop_what_is_known(op)
    while (loop := next(filter(is_ragged, ops_in(scope)), None)) is not None:
        if len(loop.lower) > 1:
            loop.set_kind(LoopKind.SERIAL)
        else:
            _guard(loop)
    for branch in ops_of(scope, IfOp):
        _join_with_previous(branch)


def _drop_what_is_known(op: Operation) -> None:
    """A stage inside another's tile repeats the edge that the loops around it already keep to."""

    def is_open(condition: Index) -> bool:
        return solve(Instance(op).domain, -1 - condition) is not None

    if isinstance(op, TestOp) and not is_asserted(op):
        op.set_indices([*filter(is_open, op.indices)] or [Index()])
    elif isinstance(op, ForOp) and (end := op.upper[0]).is_constant:
        op.set_bounds(op.lower, [end, *(other for other in op.upper[1:] if is_open(other - end))])


def _guard(loop: ForOp) -> None:
    (start,), is_vector = loop.lower, loop.kind is LoopKind.VECTOR
    lengths = smallest(bound - start for bound in loop.upper)
    longest, *shorter = values_of(lengths, Instance(loop).domain) or [0]
    whole = [length - longest for length in lengths if not length.is_constant]
    if shorter == [0]:
        only_if(whole, Builder.before(loop)).move([loop])
    elif shorter and (is_vector or (len(shorter) == 1 and _is_uniform(lengths))):
        (tail,) = version([loop], whole)
        assert isinstance(tail, ForOp)
        tail.set_kind(LoopKind.UNROLLED)
    elif shorter:
        variable = Index.of(loop.variable)
        guard_body(loop, [start + n - variable - 1 for n in lengths if not n.is_constant])
    loop.set_bounds([start], [start + longest])


def _join_with_previous(branch: IfOp) -> None:
    """Makes one branch of two on the same test, if only allocations stand between them."""
    test, between = branch.condition.owner, list[Operation]()
    previous = branch.prev_op
    while isinstance(previous, AllocOp | TestOp):
        between.insert(0, previous)
        previous = previous.prev_op
    if not isinstance(previous, IfOp) or not isinstance(test, TestOp):
        return
    if isinstance(other := previous.condition.owner, TestOp) and other.indices == test.indices:
        Builder.before(previous).move(between)
        for kept, added in zip(previous.regions, branch.regions, strict=True):
            Builder(kept.block, branch.location).move(added.block.ops)
        erase(branch)


def _is_uniform(lengths: list[Index]) -> bool:
    """Whether the lengths change only from one step of a serial loop to the next."""
    loops = (loop_of(variable) for length in lengths for variable in length.variables)
    return all(loop and loop.kind is LoopKind.SERIAL for loop in loops)
