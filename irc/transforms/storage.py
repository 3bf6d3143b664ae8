"""Keeping what one iteration of a loop touches in a small buffer of its own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, inf
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import inside_conditions, is_safe
from irc.analysis.buffers import accesses_in, root_of, space_of
from irc.analysis.dependences import carried_by, require_known_effects
from irc.analysis.footprints import Span, footprint, reach_of
from irc.analysis.loops import (
    is_at_most,
    is_defined_in,
    is_inside,
    largest,
    loop_of,
    loops_around,
    most_trips,
    perfect_nest,
    stage_of,
    tidy,
)
from irc.analysis.sizes import sizes_of
from irc.dialects.affine import (
    AccumulateOp,
    AllocOp,
    ForOp,
    IfOp,
    IndexOp,
    LoadOp,
    StageOp,
    StoreOp,
    TestOp,
)
from irc.dialects.building import Builder, erase, error_at, ops_of
from irc.dialects.elements import element_of, scalar_constant
from irc.dialects.indexed import AccessOp, Scalar
from irc.dialects.names import fresh_name
from irc.dialects.scalars import identity_of, scalar_op
from irc.index import Index
from irc.transforms.editing import build_nest, child_holding, fresh_stage, only_if
from irc.transforms.loops import keeping_independent, require_serial, split


@dataclass(frozen=True)
class Placement:
    """Where a local copy lives, and the order of its dimensions. By default, the original's."""

    space: str | None = None
    order: Sequence[int] | None = None
    wrap: int | None = None
    """A first dimension that is longer than this becomes two: the remainder, and the quotient."""

    @property
    def leads(self) -> bool:
        """Whether the first dimension was chosen, as for partitions, and stays even at size one."""
        return self.space is not None and self.order is not None


@dataclass(frozen=True)
class Window:
    """A local buffer that stands for a box of a larger one. It drops dimensions of size one."""

    whole: SSAValue
    box: Sequence[Span]
    dims: Sequence[int]
    """The dimension of `whole` behind each of `local`."""
    local: SSAValue
    names: Sequence[str]
    border: Scalar | None
    """What it holds where the box is outside `whole`. Without this, the readers test for that."""
    wrap: int | None

    @staticmethod
    def open(
        loop: ForOp, accesses: Sequence[AccessOp], name: str | None, placement: Placement
    ) -> Window:
        """Allocates the buffer at the start of `loop`, and points `accesses` at it."""
        whole = accesses[0].source
        box, border = _box_of(accesses, loop, placement)
        order = placement.order or range(len(box))
        dims = [d for d in order if box[d].size != 1 or (placement.leads and d == order[0])]
        builder = Builder.at_start(loop.body.block, loop.location)
        shape: list[Any] = [
            builder.value(IndexOp(sizes_of(whole)[d])) if box[d].size == inf else int(box[d].size)
            for d in dims
        ]
        wrap = placement.wrap
        wrap = wrap if wrap and dims and wrap < box[dims[0]].size < inf else None
        if wrap:
            shape[:1] = wrap, ceil(shape[0] / wrap)
        local = builder.value(AllocOp(element_of(whole.type), shape, placement.space), name)
        window = Window(whole, box, dims, local, _dimension_names(accesses[-1]), border, wrap)
        for access in accesses:
            if border is None:
                _guard_explicitly(access)
            else:
                access.properties.pop("otherwise", None)
            access.retarget(local, window.place([access.indices[d] - box[d].start for d in dims]))
        return window

    def place(self, offsets: list[Index]) -> list[Index]:
        if self.wrap:
            offsets[:1] = offsets[0] % self.wrap, offsets[0] // self.wrap
        return [*map(tidy, offsets)]

    def copy(self, builder: Builder, name: str, inwards: bool) -> None:
        """Builds a stage that copies the box into the local buffer, or back out of it."""
        stage = builder.insert(StageOp(name))
        order = [dim for dim in range(len(self.box)) if dim not in self.dims] + list(self.dims)
        loops = ((self.names[dim], self.box[dim].lengths) for dim in order)
        builder, variables = build_nest(builder.inside(stage), loops)
        offsets = dict(zip(order, variables, strict=True))
        for dim, offset in offsets.items():  # The box of a padded read may start outside.
            if self.border is None and (loop := loop_of(offset.variable)):
                loop.set_bounds(largest([Index.of(0), -self.box[dim].start]), loop.upper)
        placed = [span.start + offsets[dim] for dim, span in enumerate(self.box)]
        ends = [(self.whole, placed), (self.local, self.place([offsets[d] for d in self.dims]))]
        source, target = ends if inwards else ends[::-1]
        builder.insert(StoreOp(builder.value(LoadOp(*source, self.border)), *target))
        if self.wrap and (wrapped := loop_of(offsets[self.dims[0]].variable)):
            split(wrapped, self.wrap)


def cache_read(buffer: SSAValue, loop: ForOp, name: str, placement: Placement) -> None:
    """Copies what each iteration of `loop` reads of `buffer` in a new stage, and reads the copy."""
    accesses = _cacheable(buffer, loop, placement)
    if any(access.WRITES for access in accesses):
        raise error_at(loop, f"cannot cache a read at loop '{loop.label}': the loop also writes it")
    first = child_holding(loop, accesses[0])
    with keeping_independent(loop):
        window = Window.open(
            loop, accesses, name_of_copy(buffer, placement.space) or "cache", placement
        )
        window.copy(Builder.before(first), fresh_stage(name, loop), inwards=True)


def cache_write(buffer: SSAValue, loop: ForOp, name: str, placement: Placement) -> None:
    """Has each iteration of `loop` work on a copy of `buffer`, and write it back afterwards.

    The new stages are `name.store` and, unless the loop begins by filling the copy, `name.load`.
    """
    accesses = _cacheable(buffer, loop, placement)
    if not any(access.WRITES for access in accesses):
        raise error_at(loop, f"cannot cache a write at loop '{loop.label}': the loop writes none")
    first, last = child_holding(loop, accesses[0]), child_holding(loop, accesses[-1])
    filled = _fills(first, accesses[0], footprint(accesses, loop))
    with keeping_independent(loop):
        window = Window.open(
            loop, accesses, name_of_copy(buffer, placement.space) or "tile", placement
        )
        if not filled:
            window.copy(Builder.before(first), fresh_stage(f"{name}.load", loop), inwards=True)
        window.copy(Builder.after(last), fresh_stage(f"{name}.store", loop), inwards=False)


def shrink(buffer: SSAValue, loop: ForOp, refilled: bool = False) -> None:
    """Moves an allocation into `loop` and cuts it to the footprint, if no value can be lost.

    `refilled` promises that each iteration writes all that it reads before reading it.
    """
    users = [use.operation for use in buffer.uses]
    alloc, accesses = buffer.owner, accesses_in(loop, buffer)
    if not isinstance(alloc, AllocOp) or is_inside(alloc, loop) or not accesses:
        return
    if set(users) != set(accesses) or any(access.lanes for access in accesses):
        return
    if any(span.size == inf for span in footprint(accesses, loop)) or not all(
        map(is_safe, accesses)
    ):
        return
    crossed = [*loops_around(loop, alloc.parent_op()), loop]
    pairs = [(a, b) for a in accesses for b in accesses if a.WRITES and not isinstance(b, StoreOp)]
    if refilled or carried_by(crossed, pairs) is None:
        Window.open(loop, accesses, buffer.name_hint, Placement(space_of(buffer)))
        erase(alloc)


def factor_reduction(lanes: ForOp, outermost: ForOp, name: str) -> None:
    """Gives each iteration of `lanes` a partial result of its own, so that it can be a vector.

    Both loops reduce into one element. The stages `name.clear` and `name.total` come before and
    after `outermost`.
    """
    refusal = f"cannot factor the reduction over '{lanes.label}'"
    require_known_effects(outermost)
    writes = [access for access in accesses_in(outermost) if access.WRITES]
    if not is_inside(lanes, outermost) or len(writes) != 1 or not is_inside(writes[0], lanes):
        raise error_at(lanes, f"{refusal}: expected one write, inside both loops")
    (update,) = writes
    if not isinstance(update, AccumulateOp) or update.unordered is None:
        raise error_at(update, f"{refusal}: only an unordered accumulation can be reordered")
    if any(is_defined_in(value, outermost) for value in update.operands[1:]):
        raise error_at(update, f"{refusal}: the element changes inside '{outermost.label}'")
    if len(accesses_in(outermost, root_of(update.source))) > 1:
        raise error_at(update, f"{refusal}: the loop reads what it accumulates")
    if (width := most_trips(lanes)) == inf or len(lanes.lower) > 1:
        raise error_at(lanes, f"{refusal}: its length has no bound")
    _require_scalar(loops_around(outermost), refusal)
    require_serial(loops_around(update, outermost.parent_op()), refusal)
    with keeping_independent(outermost):
        _factor(update, lanes, int(width), outermost, name)


def _factor(update: AccumulateOp, lanes: ForOp, width: int, outermost: ForOp, name: str) -> None:
    combiner, element = update.combiner.data, update.value.type
    loops = [(lanes.label, [width])]

    builder = Builder.before(outermost)
    partials = builder.value(AllocOp(element, [width]), "partials")
    identity = builder.value(scalar_constant(identity_of(combiner, element), element))
    stage = builder.insert(StageOp(fresh_stage(f"{name}.clear", outermost)))
    builder, lane = build_nest(builder.inside(stage), loops)
    builder.insert(StoreOp(identity, partials, lane))

    builder = only_if(_element_guards(update, outermost), Builder.after(outermost))
    stage = builder.insert(StageOp(fresh_stage(f"{name}.total", outermost)))
    builder, lane = build_nest(builder.inside(stage), loops)
    partial = builder.value(LoadOp(partials, lane))
    builder.insert(AccumulateOp(combiner, partial, update.source, update.indices, unordered=True))
    update.retarget(partials, [Index.of(lanes.variable) - lanes.lower[0]])


def _element_guards(update: AccumulateOp, loop: ForOp) -> list[Index]:
    """What keeps `update` from an element that is not its own, as the test of a tail does."""
    branches = [branch for branch in ops_of(loop, IfOp) if is_inside(update, branch)]
    tests = (branch.condition.owner for branch in branches if branch.then.is_ancestor(update))
    conditions = (index for test in tests if isinstance(test, TestOp) for index in test.indices)
    fixed = [c for c in conditions if not any(is_defined_in(v, loop) for v in c.variables)]
    return [*fixed, *inside_conditions(update)] if branches and is_safe(update) else fixed


def name_of_copy(buffer: SSAValue, space: str | None) -> str | None:
    """As in `a_shared`, and `a_local` for a copy of that."""
    stem = buffer.name_hint and buffer.name_hint.removesuffix(f"_{space_of(buffer)}")
    return stem and space and f"{stem}_{space}"


def _box_of(
    accesses: Sequence[AccessOp], loop: ForOp, placement: Placement
) -> tuple[list[Span], Scalar | None]:
    """A copy in a device's memory takes in the border of padded reads, and spares them its test."""
    borders = [access.fallback for access in accesses if access.fallback is not None]
    is_read = not any(access.WRITES for access in accesses)
    has_border = is_read and placement.space is not None and len({*borders}) == 1
    box = reach_of(accesses, loop) if has_border else None
    return (footprint(accesses, loop), None) if box is None else (box, borders[0])


def _require_scalar(loops: Iterable[ForOp], refusal: str) -> None:
    require_serial((loop for loop in loops if not loop.kind.is_independent), refusal)


def _guard_explicitly(load: AccessOp) -> None:
    """Keeps the border of a padded read where it is, when its buffer is about to change."""
    if load.fallback is None or not (conditions := inside_conditions(load)):
        return
    builder, uses = Builder.after(load), list(load.accessed.uses)
    inside = builder.value(TestOp(conditions), "inside")
    outside = builder.value(arith.ConstantOp(load.fallback))
    chosen = builder.value(scalar_op("arith.select", [inside, load.accessed, outside]))
    for use in uses:
        use.operation.operands[use.index] = chosen


def _cacheable(buffer: SSAValue, loop: ForOp, placement: Placement) -> list[AccessOp]:
    refusal = f"cannot cache at loop '{loop.label}'"
    dims = list(range(len(sizes_of(buffer))))
    if placement.order is not None and sorted(placement.order) != dims:
        raise error_at(loop, f"{refusal}: the order must be a permutation of {dims}")
    if placement.wrap is not None and placement.wrap < 1:
        raise error_at(loop, f"{refusal}: expected a positive `wrap`, got {placement.wrap}")
    require_known_effects(loop)
    _require_scalar([*loops_around(loop), loop], refusal)
    accesses = accesses_in(loop, root_of(buffer))
    name = f"%{buffer.name_hint}" if buffer.name_hint else "the buffer"
    if not accesses:
        raise error_at(loop, f"{refusal}: it does not touch {name}")
    if is_defined_in(buffer, loop):
        raise error_at(loop, f"{refusal}: {name} is local to it already, so it needs no cache")
    others = [op for op in loop.walk() if buffer in op.operands and op not in accesses]
    for op in (*others, *(a for a in accesses if a.source is not buffer or a.lanes)):
        raise error_at(op, f"{refusal}: this reaches {name} through a view or as a vector")
    for access in accesses:
        if not is_safe(access):
            raise error_at(access, f"{refusal}: this access is not known to be in bounds")
    return accesses


def _fills(child: Operation, access: AccessOp, box: Sequence[Span]) -> bool:
    """Whether `child` is a nest whose one access to the buffer stores to every element of `box`."""
    if not isinstance(child, StageOp) or not isinstance(access, StoreOp):
        return False
    loops = perfect_nest(child)
    innermost = loops[-1] if loops else child
    if access.parent_op() is not innermost or len(accesses_in(child, root_of(access.source))) > 1:
        return False
    offsets = [tidy(index - span.start) for index, span in zip(access.indices, box, strict=True)]
    sweeps = {Index.of(loop.variable): loop for loop in loops}
    for offset, span in zip(offsets, box, strict=True):
        if (loop := sweeps.pop(offset, None)) is None:
            whole = span.size == 1 and offset == Index.of(0)
        else:
            reached = (any(is_at_most(n, bound) for n in span.lengths) for bound in loop.upper)
            whole = loop.lower == (Index.of(0),) and all(reached)
        if not whole:
            return False
    return all(loop.trip_count for loop in sweeps.values())


def _dimension_names(access: AccessOp) -> list[str]:
    """A name for each dimension, after the innermost loop that moves along it."""
    stage = stage_of(access)
    loops = [loop for loop in reversed(loops_around(access)) if stage_of(loop) is stage]
    names: list[str] = []
    for dim, index in enumerate(access.indices):
        moving = (loop.label for loop in loops if loop.variable in index.variables)
        names.append(fresh_name(next(moving, f"d{dim}"), names))
    return names
