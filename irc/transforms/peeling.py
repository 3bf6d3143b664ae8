"""Cutting the borders and the tail off a loop, so that the steps between them test nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import isfinite

from xdsl.ir import Operation

from irc.analysis.bounds import inside_conditions
from irc.analysis.loops import interval_of, is_defined_in, loop_of, loops_around
from irc.dialects.affine import ForOp, IfOp, LoadOp, LoopKind, TestOp
from irc.dialects.building import Builder, ops_of
from irc.index import Index
from irc.transforms.simplify import simplify


def peel_loops(scope: Operation) -> None:
    """The iterations keep their order. A part that dissolves may leave another loop innermost."""
    while sum(map(_peel, ops_of(scope, ForOp))):
        simplify(scope)


def _peel(loop: ForOp) -> bool:
    if not _is_innermost(loop) or loop.operands or len(loop.indices) != 2:
        return False
    whole = range(loop.lower[0].constant, loop.upper[0].constant)
    for conditions in (_tests(loop), _masks(loop)):
        if (inner := _where_all_hold(conditions, loop, whole)) and inner != whole:
            if head := range(whole.start, inner.start):
                _confine(Builder.before(loop).insert(loop.clone()), head)
            if tail := range(inner.stop, whole.stop):
                _confine(Builder.after(loop).insert(loop.clone()), tail)
            _confine(loop, inner)
            return True
    return False


def _is_innermost(loop: ForOp) -> bool:
    """Of those that will be loops in the code. Copies in an unrolled loop would multiply."""
    expanded = (LoopKind.VECTOR, LoopKind.UNROLLED)
    if loop.kind is not LoopKind.SERIAL or any(o.kind in expanded for o in loops_around(loop)):
        return False
    return all(inner is loop or inner.kind in expanded for inner in ops_of(loop, ForOp))


def _tests(loop: ForOp) -> Iterator[Index]:
    """What a body asks, if it is nothing but a choice between versions."""
    match list(loop.body.block.ops):
        case [TestOp() as test, IfOp() as branch] if branch.condition is test.result:
            yield from test.indices


def _masks(loop: ForOp) -> Iterator[Index]:
    """What keeps the lanes of padded loads inside their buffers."""
    for load in (load for load in ops_of(loop, LoadOp) if load.fallback is not None):
        for condition in inside_conditions(load):
            counters = filter(None, map(loop_of, condition.variables))
            if any(counter.kind is LoopKind.VECTOR for counter in counters):
                yield condition


def _where_all_hold(conditions: Iterable[Index], loop: ForOp, whole: range) -> range:
    """It passes over those that do not follow from the loop's own variable."""
    start, stop = whole.start, whole.stop
    for condition in conditions:
        rest = condition.substitute({loop.variable: 0})
        step, slack = condition.stride(loop.variable), rest.interval(interval_of).low
        if step and all(is_defined_in(v, loop) for v in rest.variables) and isfinite(slack):
            if step > 0:
                start = max(start, -(int(slack) // step))
            else:
                stop = min(stop, int(slack) // -step + 1)
    return range(start, stop)


def _confine(loop: ForOp, values: range) -> None:
    loop.set_bounds([Index.of(values.start)], [Index.of(values.stop)])
