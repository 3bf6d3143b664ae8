"""When a loop may be parallel, bound, unrolled or a vector. Each check raises why it may not."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, prod
from typing import TypeGuard

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from irc.analysis.bindings import holds_blocks, reductions_across
from irc.analysis.dependences import carried_by, commute, conflicts_in
from irc.analysis.loops import loops_around, most_trips, only_child
from irc.dialects.affine import (
    AccumulateOp,
    AllocOp,
    ForOp,
    IfOp,
    IndexOp,
    LoadOp,
    LoopKind,
    StageOp,
    StoreOp,
    TestOp,
)
from irc.dialects.building import error_at, position_of
from irc.dialects.elements import ELEMENT_TYPES
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.dialects.scalars import SCALAR_OPS
from irc.errors import note
from irc.limits import MAX_UNROLLED_OPS, MAX_VECTOR_ELEMENTS

_LANEWISE: tuple[type[Operation], ...] = (
    LoadOp,
    StoreOp,
    AccumulateOp,
    IndexOp,
    TestOp,
    arith.ConstantOp,
    *SCALAR_OPS.values(),
)


def check_kind(loop: ForOp, kind: LoopKind) -> None:
    if kind in _CHECKS:
        _CHECKS[kind](loop)
    elif kind.is_independent:
        _check_bound(loop, kind)


def vector_nest(loop: ForOp) -> list[ForOp]:
    """The loops that form one vector: `loop`, and the vector loops just around and in it."""
    nest = [loop]
    while _is_vector(outer := nest[0].parent_op()) and only_child(outer) is nest[0]:
        nest.insert(0, outer)
    while _is_vector(inner := only_child(nest[-1])):
        nest.append(inner)
    return nest


def _is_vector(op: Operation | None) -> TypeGuard[ForOp]:
    return isinstance(op, ForOp) and op.kind is LoopKind.VECTOR


def _check_parallel(loop: ForOp) -> None:
    if any(map(_is_vector, loops_around(loop))):
        raise error_at(loop, f"cannot run loop '{loop.label}' in parallel: it is inside a vector")
    if dependence := carried_by([loop], conflicts_in(loop, between=True)):
        raise error_at(loop, f"cannot run loop '{loop.label}' in parallel", *dependence.notes())


def _check_bound(loop: ForOp, kind: LoopKind) -> None:
    """Threads may share a sum, since they can merge their parts of it. Blocks cannot."""
    refusal, around = f"cannot bind loop '{loop.label}' to {kind}", loops_around(loop)
    if most_trips(loop) == inf or len(loop.lower) > 1:
        raise error_at(loop, f"{refusal}: it needs one start, and a limit to its length")
    if any(map(_is_vector, around)):
        raise error_at(loop, f"{refusal}: it is inside a vector")
    in_threads = any(outer.kind.is_thread or outer.kind is LoopKind.VIRTUAL for outer in around)
    if in_threads if kind.is_block else any(map(holds_blocks, loop.body.block.ops)):
        raise error_at(loop, f"{refusal}: loops of blocks must be outside those of threads")
    sums = reductions_across(loop) if kind.is_thread else []
    pairs = (pair for pair in conflicts_in(loop, between=True) if not {*pair} <= {*sums})
    if dependence := carried_by([loop], pairs):
        raise error_at(loop, f"{refusal}: its iterations would race", *dependence.notes())


def _check_unrolled(loop: ForOp) -> None:
    def copies(op: Operation) -> float:
        unrolled = (o for o in loops_around(op) if o is loop or o.kind is LoopKind.UNROLLED)
        return prod(map(most_trips, unrolled))

    refusal = f"cannot unroll loop '{loop.label}'"
    if most_trips(loop) == inf:
        raise error_at(loop, f"{refusal}: its length has no bound")
    if (size := sum(map(copies, loop.body.walk()))) > MAX_UNROLLED_OPS:
        raise error_at(loop, f"{refusal}: it would give {size:.0f} ops, over {MAX_UNROLLED_OPS}")


def _check_vector(loop: ForOp) -> None:
    refusal = f"cannot vectorize loop '{loop.label}'"
    nest = vector_nest(loop)
    variables = {member.variable for member in nest}
    if len(nest) > 2 or any(map(_is_vector, loops_around(nest[0]))):
        raise error_at(loop, f"{refusal}: a vector is one loop, or two that are directly nested")
    if not prod(map(most_trips, nest)) <= MAX_VECTOR_ELEMENTS:
        raise error_at(loop, f"{refusal}: it may run more than {MAX_VECTOR_ELEMENTS} times")
    varying: set[SSAValue] = set(variables)
    for op in nest[0].body.walk():
        if obstacle := _obstacle(op, nest, varying):
            raise error_at(loop, refusal, note(obstacle, position_of(op)))
        if isinstance(op, AllocOp) or not varying.isdisjoint(op.operands):
            varying.update(op.results)
    body = nest[-1].body.block

    def is_kept(a: AccessOp, b: AccessOp) -> bool:
        """Lanes that accumulate into one element are combined first. And each op runs for all
        lanes before the next, so a dependence that leads down the body survives."""
        if commute(a, b) and variables.isdisjoint([*a.operands[1:], *b.operands[1:]]):
            return True
        return a.parent is body and a.is_before_in_block(b)

    pairs = [pair for pair in conflicts_in(nest[0]) if not is_kept(*pair)]
    if dependence := carried_by(nest, pairs):
        raise error_at(loop, refusal, *dependence.notes())


def _obstacle(op: Operation, nest: list[ForOp], varying: set[SSAValue]) -> str | None:
    if isinstance(op, ForOp):
        if (op.kind is LoopKind.VECTOR or op.kind.is_independent) and op not in nest:
            return f"this loop is {op.kind} already"
        return None if varying.isdisjoint(op.operands) else "these bounds differ between lanes"
    if isinstance(op, StageOp) or (isinstance(op, AllocOp) and not op.operands):
        return None
    if isinstance(op, IfOp):
        return "this condition differs between lanes" if op.condition in varying else None
    if not isinstance(op, _LANEWISE) or any(t not in ELEMENT_TYPES for t in op.result_types):
        return f"{op.name} has no vector form"
    if isinstance(op, IndexedOp):
        computed = set(op.operands[op.FIXED_OPERANDS :]) - {loop.variable for loop in nest}
        if computed & varying:
            return "this subscript is computed separately in each lane"
    return None


_CHECKS: dict[LoopKind, Callable[[ForOp], None]] = {
    LoopKind.PARALLEL: _check_parallel,
    LoopKind.UNROLLED: _check_unrolled,
    LoopKind.VECTOR: _check_vector,
}
