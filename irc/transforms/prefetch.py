"""Fetching what the next iteration of a loop will read, a little in each step of this one."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, inf, prod

from xdsl.ir import SSAValue

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.loops import interval_of, is_defined_in, is_inside, loops_around, most_trips, tidy
from irc.dialects.affine import ForOp, LoopKind, PrefetchOp
from irc.dialects.building import Builder, error_at
from irc.dialects.elements import is_dynamic, shape_of
from irc.index import Index, Interval, delinearize, linearize
from irc.limits import MAX_VECTOR_ELEMENTS


def prefetch(buffer: SSAValue, outer: ForOp, inner: ForOp) -> None:
    """Spreads the run of `buffer` that the next iteration of `outer` reads over those of `inner`.

    The hardware follows a stream only while it is read. So a panel of weights that many tiles
    share arrives during the first of them, which waits, unless it is asked for ahead of time.
    """
    refusal = f"cannot prefetch for loop '{outer.label}'"
    reads = accesses_in(inner, root_of(buffer)) or accesses_in(outer, root_of(buffer))
    if len(reads) != 1 or inner is outer or not is_inside(reads[0], outer):
        raise error_at(outer, f"{refusal}: expected one read of the buffer, inside '{inner.label}'")
    around, stepping = loops_around(read := reads[0]), [*loops_around(inner), inner]
    if outer not in stepping or any(loop.kind is LoopKind.VECTOR for loop in stepping):
        raise error_at(inner, f"{refusal}: '{inner.label}' must be inside it, and not in a vector")
    if is_dynamic(buffer.type) or is_defined_in(buffer, outer):
        raise error_at(read, f"{refusal}: the buffer must have a static size, and outlive the loop")
    position = tidy(linearize(read.indices, shape_of(read.source.type)))
    within = around[around.index(outer) + 1 :]
    moving = [loop for loop in around if loop not in within and loop.variable in position.variables]
    steps = stepping[stepping.index(outer) + 1 :]
    counters = {loop.variable for loop in within}
    computed = {*position.variables} - {*counters, outer.variable}
    is_known = not any(is_defined_in(value, outer) for value in computed)
    if (
        not is_known
        or outer not in moving
        or not all(map(_is_countable, (*moving, *within, *steps)))
    ):
        raise error_at(read, f"{refusal}: loops of known lengths from zero must move this read")

    start = position.substitute(dict.fromkeys(counters, 0))
    low, high = position.interval(lambda v: interval_of(v) if v in counters else Interval(0, 0))
    share = ceil((high - low + 1) / prod(map(most_trips, steps)))
    if share > MAX_VECTOR_ELEMENTS:
        raise error_at(inner, f"{refusal}: each step would fetch {share} elements")
    following = (_count(moving) + 1) % prod(_lengths(moving))
    pairs = zip(moving, delinearize(following, _lengths(moving)), strict=True)
    start = start.substitute({loop.variable: index for loop, index in pairs})
    builder = Builder.at_start(inner.body.block, read.location)
    builder.insert(PrefetchOp(read.source, tidy(start + _count(steps) * share), share))


def _is_countable(loop: ForOp) -> bool:
    return loop.lower == (Index(),) and 0 < most_trips(loop) < inf


def _lengths(loops: Sequence[ForOp]) -> list[int]:
    return [int(most_trips(loop)) for loop in loops]


def _count(loops: Sequence[ForOp]) -> Index:
    """The iterations of a nest so far."""
    return linearize((Index.of(loop.variable) for loop in loops), _lengths(loops))
