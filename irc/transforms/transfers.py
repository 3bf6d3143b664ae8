"""Fitting DMA to what a machine can do, and moving it out of loops that would repeat it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects import arith
from xdsl.ir import Operation

from irc.analysis.bounds import inside_conditions
from irc.analysis.buffers import root_of, written_roots
from irc.analysis.loops import ancestors, captured_by, is_defined_in, largest, smallest, tidy
from irc.dialects.accel import DmaOp
from irc.dialects.affine import AllocOp, ForOp, IfOp, LoadOp, StageOp, TestOp, ViewOp, WriteLike
from irc.dialects.building import Builder, error_at, ops_of, replace
from irc.dialects.elements import shape_of
from irc.dialects.indexed import AccessOp
from irc.index import Index, linearize
from irc.transforms.editing import only_if, unsure


def split_border(loops: list[ForOp], load: LoadOp) -> ForOp | None:
    """Has a copy of a padded load stay inside its buffer, after a nest that fills in the border.

    Gives that nest. Each of the border's conditions must move with one of `loops` at most.
    """
    assert load.fallback is not None
    conditions, top = inside_conditions(load), loops[0]
    bounds = {loop: ([*loop.lower], [*loop.upper]) for loop in loops}
    whole, some = [], []
    for condition in conditions:
        moving = [loop for loop in loops if condition.stride(loop.variable) != 0]
        if not moving:
            whole.append(condition)
            some.append(condition)
            continue
        loop, *others = moving
        if others or (stride := condition.stride(loop.variable)) is None:
            raise error_at(load, "DMA cannot pad this load: its border moves with two loops")
        rest = condition - Index.of(loop.variable) * stride
        if stride > 0:
            bounds[loop][0].append(first := (-rest).ceildiv(stride))
            whole.append(loop.lower[0] - first)
        else:
            bounds[loop][1].append(end := rest // -stride + 1)
            whole.append(end - loop.upper[0])
    filling = None
    if unsure(whole):
        filling = _unless(whole, Builder.before(top)).insert(top.clone())
        (copied,) = ops_of(filling, LoadOp)
        replace(copied, [Builder.before(filling).value(arith.ConstantOp(load.fallback))])
    del load.properties["otherwise"]
    for loop, (lower, upper) in bounds.items():
        loop.set_bounds(largest(lower), smallest(upper))
    only_if(some, Builder.before(top)).move([top])
    return filling


def _unless(conditions: list[Index], builder: Builder) -> Builder:
    """A builder for ops that run where some condition is negative."""
    tested = unsure(conditions)
    if any(condition.is_constant for condition in tested):
        return builder
    if len(tested) == 1:
        return only_if([-1 - tested[0]], builder, "at_border")
    branch = builder.insert(IfOp(builder.value(TestOp(tested), "inside")))
    return builder.inside(branch, 1)


def flatten(access: AccessOp, loops: Sequence[ForOp]) -> None:
    """Counts through the elements in order, if one of `loops` runs across several dimensions."""
    moves = ([i.stride(loop.variable) != 0 for i in access.indices] for loop in loops)
    if access.fallback is not None or all(sum(dims) <= 1 for dims in moves):
        return
    shape = shape_of(access.source.type)
    flat = Builder.before(loops[0]).value(ViewOp(access.source, [prod(shape)]))
    access.retarget(flat, [tidy(linearize(access.indices, shape))])


def hoist_transfers(scope: Operation) -> None:
    """Fetches once what every iteration of a loop would fetch alike, such as a bias."""
    for dma in ops_of(scope, DmaOp):
        tile = dma.write.buffer
        writers = [use.operation for use in tile.uses if isinstance(use.operation, WriteLike)]
        if not isinstance(alloc := tile.owner, AllocOp) or writers != [dma.write]:
            continue
        inputs, outermost = [value for value in captured_by(dma) if value is not tile], None
        for outer in ancestors(dma):
            is_certain = isinstance(outer, StageOp) or (
                isinstance(outer, ForOp) and outer.trip_count
            )
            changed = written_roots(outer)
            if not is_certain or any(
                is_defined_in(v, outer) or root_of(v) in changed for v in inputs
            ):
                break
            if isinstance(outer, ForOp) and outer.trip_count != 1 and outer.is_ancestor(alloc):
                outermost = outer
        if outermost is not None:
            Builder.before(outermost).move([alloc, dma])
