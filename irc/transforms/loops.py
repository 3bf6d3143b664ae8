"""Splitting, reordering and merging the loops of a nest, and choosing how each one runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irc.analysis.dependences import reversed_by
from irc.analysis.loop_kinds import check_kind
from irc.analysis.loops import (
    loops_around,
    loops_of,
    only_child,
    perfect_nest,
    smallest,
    stage_of,
)
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import Builder, erase, error_at
from irc.dialects.names import is_loop_name
from irc.index import Index
from irc.transforms.editing import substitute


def split(loop: ForOp, factor: int, outer_name: str, inner_name: str) -> tuple[ForOp, ForOp]:
    """Cuts `loop` into runs of `factor` iterations. The last run is as short as it needs to be."""
    refusal = f"cannot split loop '{loop.label}'"
    require_serial([loop], refusal)
    _require_new_names([outer_name, inner_name], [loop], refusal)
    if factor < 1:
        raise error_at(loop, f"{refusal}: expected a positive factor, got {factor}")
    start, lengths = _extent(loop, refusal)
    builder = Builder.before(loop)
    outer = builder.insert(ForOp(outer_name, [0], smallest(n.ceildiv(factor) for n in lengths)))
    done = Index.of(outer.variable) * factor
    left = smallest([Index.of(factor), *(length - done for length in lengths)])
    inner = builder.inside(outer).insert(ForOp(inner_name, [0], left))
    _take_body(inner, [loop], [start + done + Index.of(inner.variable)])
    return outer, inner


def merge(outer: ForOp, inner: ForOp, name: str) -> ForOp:
    """Makes one loop of two that are directly nested. The inner one has a constant length."""
    refusal = f"cannot merge loops '{outer.label}' and '{inner.label}'"
    require_serial([outer, inner], refusal)
    _require_new_names([name], [outer, inner], refusal)
    if only_child(outer) is not inner:
        raise error_at(outer, f"{refusal}: they are not directly nested")
    if not (width := inner.trip_count) or outer.variable in inner.operands:
        raise error_at(inner, f"{refusal}: the inner one must have constant, non-empty bounds")
    start, lengths = _extent(outer, refusal)
    merged = Builder.before(outer).insert(ForOp(name, [0], [n * width for n in lengths]))
    position = Index.of(merged.variable)
    indices = [start + position // width, inner.lower[0] + position % width]
    _take_body(merged, [outer, inner], indices)
    return merged


def reorder(loops: Sequence[ForOp]) -> None:
    """Puts `loops` in the given order. The loops between them keep their places."""
    refusal = f"cannot reorder the loops as ({', '.join(loop.label for loop in loops)})"
    top = min(loops, key=lambda loop: len(loops_around(loop)))
    nest = perfect_nest(top)
    if len(set(loops)) != len(loops):
        raise error_at(top, f"{refusal}: a loop is named twice")
    if not set(loops) <= set(nest):
        raise error_at(top, f"{refusal}: they are not in one perfect nest")
    old, wanted = nest[: max(map(nest.index, loops)) + 1], iter(loops)
    new = [next(wanted) if loop in loops else loop for loop in old]
    if new == old:
        return
    require_serial(old, refusal)
    for depth, loop in enumerate(new):
        if inner := next((i for i in new[depth:] if i.variable in loop.operands), None):
            raise error_at(loop, f"{refusal}: the bounds of '{loop.label}' use '{inner.label}'")
    if dependence := reversed_by(old, new):
        raise error_at(top, refusal, *dependence.notes())
    builder, body = Builder.after(top), list(old[-1].body.block.ops)
    for op in (*old, *body):
        op.detach()
    for loop in new:
        builder = builder.inside(builder.insert(loop))
    for op in body:
        builder.insert(op)


def set_kind(loop: ForOp, kind: LoopKind) -> None:
    """Makes a serial loop parallel, unrolled or a vector. Later passes act on the mark."""
    require_serial([loop], f"cannot make loop '{loop.label}' {kind}")
    check_kind(loop, kind)
    loop.set_kind(kind)


def require_serial(loops: Iterable[ForOp], refusal: str) -> None:
    """A loop's kind was proved for the nest as it stood, so restructuring must come first."""
    for loop in loops:
        if loop.kind is not LoopKind.SERIAL:
            raise error_at(loop, f"{refusal}: '{loop.label}' is {loop.kind} already")


def _require_new_names(names: Sequence[str], replaced: Sequence[ForOp], refusal: str) -> None:
    stage = stage_of(replaced[0])
    taken = [loop.label for loop in (loops_of(stage) if stage else []) if loop not in replaced]
    for name in names:
        if not is_loop_name(name):
            raise error_at(replaced[0], f"{refusal}: '{name}' is not an identifier")
        if name in taken:
            raise error_at(replaced[0], f"{refusal}: the name '{name}' is taken")
        taken.append(name)


def _extent(loop: ForOp, refusal: str) -> tuple[Index, list[Index]]:
    """Where `loop` starts, and expressions whose minimum is its length."""
    if len(loop.lower) > 1:
        raise error_at(loop, f"{refusal}: it has several lower bounds")
    return loop.lower[0], [bound - loop.lower[0] for bound in loop.upper]


def _take_body(new: ForOp, old: Sequence[ForOp], indices: Sequence[Index]) -> None:
    """Moves the body of the nest `old` into `new`, where `indices` stand for its variables."""
    Builder(new.body.block, new.location).move(old[-1].body.block.ops)
    for loop, index in zip(old, indices, strict=True):
        substitute(loop.variable, index, Builder.at_start(new.body.block, new.location))
    erase(old[0])
