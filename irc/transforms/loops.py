"""Splitting, reordering and merging the loops of a nest, and choosing how each one runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from itertools import pairwise

from xdsl.ir import Operation

from irc.analysis.dependences import reversed_by
from irc.analysis.elimination import bounds_in_order, pruned
from irc.analysis.loop_kinds import check_kind
from irc.analysis.loops import (
    captured_by,
    is_defined_in,
    largest,
    loops_around,
    most_trips,
    only_child,
    perfect_nest,
    smallest,
)
from irc.analysis.polyhedra import Instance, all_of, any_of, solve
from irc.dialects.affine import AllocOp, ForOp, IfOp, LoopKind, TestOp
from irc.dialects.building import Builder, erase, error_at
from irc.dialects.names import merged_name, split_names
from irc.index import Index
from irc.transforms.editing import fresh_loop, is_movable, rename_copy, substitute, transaction
from irc.wording import counted


class Tail(StrEnum):
    """What a split does about a last run that is shorter than the others."""

    GUARD = "guard"
    """The inner loop ends early, at a `min` bound."""
    PEEL = "peel"
    """A loop of its own, `NAME_tail`, runs what is left."""
    EXACT = "exact"
    """There must be none."""
    PREDICATE = "predicate"
    """The inner loop has its full length, and a test skips the innermost body past the end."""


def split(loop: ForOp, factor: int, tail: Tail = Tail.GUARD) -> tuple[ForOp, ForOp]:
    """Cuts `loop` into runs of `factor` iterations."""
    refusal = f"cannot split loop '{loop.label}'"
    require_serial([loop], refusal)
    if not 0 < factor < 1 << 62:
        raise error_at(loop, f"{refusal}: expected a positive factor, got {factor}")
    # With several lower bounds there is no one start, so the runs begin at multiples of the factor.
    start = loop.lower[0] if len(loop.lower) == 1 else Index.of(0)
    firsts, ends = ([bound - start for bound in bounds] for bounds in (loop.lower, loop.upper))
    if tail is Tail.PREDICATE:
        return _split_with_test(loop, factor, refusal)
    if tail is not Tail.GUARD:
        _deal_with_tail(loop, factor, tail, refusal)
    builder, names = Builder.before(loop), [fresh_loop(n, loop) for n in split_names(loop.label)]
    counts = (end.ceildiv(factor) if tail is Tail.GUARD else end // factor for end in ends)
    outer = builder.insert(ForOp(names[0], largest(n // factor for n in firsts), smallest(counts)))
    done = Index.of(outer.variable) * factor
    lower = largest([Index.of(0), *(first - done for first in firsts)])
    upper = smallest([Index.of(factor), *(end - done for end in ends if tail is Tail.GUARD)])
    inner = builder.inside(outer).insert(ForOp(names[1], lower, upper))
    _take_body(inner, [loop], [start + done + Index.of(inner.variable)])
    return outer, inner


def factor_for_parts(loop: ForOp, parts: int) -> int:
    """The factor that splits `loop` into at most `parts` runs."""
    refusal = f"cannot split loop '{loop.label}' into {counted(parts, 'part')}"
    if parts < 1:
        raise error_at(loop, f"{refusal}: expected a positive number")
    if (trips := most_trips(loop)) == float("inf"):
        raise error_at(loop, f"{refusal}: its length is known only at run time, so give a factor")
    return max(1, -(-int(trips) // parts))


def tile(loops: Sequence[ForOp], sizes: Sequence[int]) -> None:
    """Splits each loop, and puts all the outer parts around all the inner ones."""
    _require_distinct(loops, "cannot tile")
    with transaction(min(loops, key=_depth)):
        pairs = [split(loop, size) for loop, size in zip(loops, sizes, strict=True)]
        reorder([pair[part] for part in (0, 1) for pair in pairs])


def merge(outer: ForOp, inner: ForOp) -> ForOp:
    """Makes one loop of two that are directly nested. The inner one has a constant length."""
    refusal = f"cannot merge loops '{outer.label}' and '{inner.label}'"
    require_serial([outer, inner], refusal)
    if only_child(outer) is not inner:
        raise error_at(outer, f"{refusal}: they are not directly nested")
    if not (width := inner.trip_count) or outer.variable in inner.operands:
        raise error_at(inner, f"{refusal}: the inner one must have constant, non-empty bounds")
    if len(outer.lower) > 1:
        raise error_at(outer, f"{refusal}: the outer one has several lower bounds")
    (start,), name = outer.lower, fresh_loop(merged_name(outer.label, inner.label), outer)
    merged = ForOp(name, [0], [(bound - start) * width for bound in outer.upper])
    position = Index.of(Builder.before(outer).insert(merged).variable)
    indices = [start + position // width, inner.lower[0] + position % width]
    _take_body(merged, [outer, inner], indices)
    return merged


def reorder(loops: Sequence[ForOp]) -> None:
    """Puts `loops` in the given order. The loops between them keep their places."""
    refusal = f"cannot reorder the loops as ({', '.join(loop.label for loop in loops)})"
    _require_distinct(loops, refusal)
    top = min(loops, key=_depth)
    if set(loops) <= set(perfect_nest(top)):
        _permute(loops, perfect_nest(top), refusal)
        return
    with transaction(top):
        _tighten(top)
        if not set(loops) <= set(perfect_nest(top)):
            raise error_at(top, f"{refusal}: they are not in one perfect nest")
        _permute(loops, perfect_nest(top), refusal)


def set_kind(loop: ForOp, kind: LoopKind) -> None:
    """Makes a serial loop parallel, unrolled or a vector. Later passes act on the mark."""
    require_serial([loop], f"cannot make loop '{loop.label}' {kind}")
    check_kind(loop, kind)
    loop.set_kind(kind)


@contextmanager
def keeping_independent(loop: ForOp) -> Iterator[None]:
    """Undoes an edit in `loop` if the iterations of a loop around it then share an element.

    A copy touches all of its box, and a tile turns a sum that threads share into a plain store.
    """
    marked = [outer for outer in (*loops_around(loop), loop) if outer.kind.is_independent]
    with transaction(loop) if marked else nullcontext():
        yield
        for outer in marked:
            check_kind(outer, outer.kind)


def require_serial(loops: Iterable[ForOp], refusal: str) -> None:
    """A loop's kind was proved for the nest as it stood, so restructuring must come first."""
    for loop in loops:
        if loop.kind is not LoopKind.SERIAL:
            raise error_at(loop, f"{refusal}: '{loop.label}' is {loop.kind} already")


def nest_from(top: ForOp) -> list[ForOp]:
    """The loops from `top` inwards that `reorder` can bring into one perfect nest."""
    nest = [top]
    while True:
        others = [op for op in nest[-1].body.block.ops if not _is_pure(op)]
        if len(others) != 1 or not isinstance(others[0], ForOp):
            return nest
        nest.append(others[0])


def _split_with_test(loop: ForOp, factor: int, refusal: str) -> tuple[ForOp, ForOp]:
    nest = perfect_nest(loop)
    if len(loop.lower) > 1 or any(loop.variable in inner.operands for inner in nest):
        raise error_at(loop, f"{refusal} with tail=predicate: the nest must be rectangular")
    (start,), variable = loop.lower, Index.of(loop.variable)
    ragged = [end for end in loop.upper if (end - start) % factor != Index()]
    if ragged and any(inner.kind is LoopKind.VECTOR for inner in nest):
        raise error_at(loop, f"{refusal} with tail=predicate: it holds a vector")
    rounded = [start + (end - start).ceildiv(factor) * factor for end in loop.upper]
    loop.set_bounds([start], rounded)
    guard_body(nest[-1], [end - variable - 1 for end in ragged])
    return split(loop, factor)


def guard_body(loop: ForOp, conditions: Sequence[Index]) -> None:
    """Runs the body only where no condition is negative. It joins a guard that the body is."""
    ops = list(loop.body.block.ops)
    if not conditions:
        return
    match ops:
        case [TestOp() as test, IfOp() as branch] if (
            branch.condition is test.result
            and test.result.has_one_use()
            and branch.otherwise.block.is_empty
        ):
            test.set_indices([*test.indices, *conditions])
        case _:
            builder = Builder(loop.body.block, loop.location)
            branch = builder.insert(IfOp(builder.value(TestOp(conditions), "inside")))
            builder.inside(branch).move(ops)


def _deal_with_tail(loop: ForOp, factor: int, tail: Tail, refusal: str) -> None:
    if len(loop.lower) > 1:
        raise error_at(loop, f"{refusal} with tail={tail}: it has several lower bounds")
    (start,) = loop.lower
    lengths = [bound - start for bound in loop.upper]
    ragged = [length for length in lengths if length % factor != Index.of(0)]
    leaves_some = (
        all_of([length - 1, length % factor - 1, *(other - length for other in lengths)])
        for length in ragged
    )
    if (witness := solve(Instance(loop).domain, any_of(leaves_some))) is None:
        return
    if tail is Tail.EXACT:
        known = dict.fromkeys((v for length in lengths for v in length.variables), 0) | {**witness}
        length = min(length.evaluate(known) for length in lengths)
        raise error_at(loop, f"{refusal}: {factor} does not divide its length, here {length}")
    if len(ragged) > 1:
        raise error_at(loop, f"{refusal} with tail={tail}: several of its bounds can leave a tail")
    rest = Builder.after(loop).insert(loop.clone())
    rest.set_bounds(largest([start, start + ragged[0] // factor * factor]), loop.upper)
    rename_copy(rest, "_tail")


def _permute(loops: Sequence[ForOp], nest: Sequence[ForOp], refusal: str) -> None:
    old, wanted = list(nest[: max(map(nest.index, loops)) + 1]), iter(loops)
    new = [next(wanted) if loop in loops else loop for loop in old]
    if new == old:
        return
    require_serial(old, refusal)
    crossed = (i.variable in o.operands for depth, o in enumerate(new) for i in new[depth:])
    bounds = bounds_in_order(new) if any(crossed) else {}
    if bounds is None:
        raise error_at(old[0], f"{refusal}: their bounds depend on each other, and not linearly")
    if dependence := reversed_by(old, new):
        raise error_at(old[0], refusal, *dependence.notes())
    builder, body = Builder.after(old[0]), list(old[-1].body.block.ops)
    for op in (*old, *body):
        op.detach()
    for loop in new:
        builder = builder.inside(builder.insert(loop))
        if loop in bounds:
            loop.set_bounds(*pruned(bounds[loop]))
    for op in body:
        builder.insert(op)


def _tighten(top: ForOp) -> None:
    """Moves the pure ops that stand between loops out of the nest, or else into its body."""
    nest = nest_from(top)
    for outer, inner in pairwise(nest):
        for op in [op for op in outer.body.block.ops if op is not inner]:
            if not any(is_defined_in(value, top) for value in captured_by(op)):
                Builder.before(top).move([op])
        rest = [op for op in outer.body.block.ops if op is not inner]
        if any(value.owner in rest for value in inner.operands):
            return
        Builder.at_start(inner.body.block, inner.location).move(rest)


def _is_pure(op: Operation) -> bool:
    return is_movable(op) and not isinstance(op, AllocOp)


def _depth(loop: ForOp) -> int:
    return len(loops_around(loop))


def _require_distinct(loops: Sequence[ForOp], refusal: str) -> None:
    if len(set(loops)) != len(loops):
        raise error_at(loops[0], f"{refusal}: a loop is named twice")


def _take_body(new: ForOp, old: Sequence[ForOp], indices: Sequence[Index]) -> None:
    """Moves the body of the nest `old` into `new`, where `indices` stand for its variables."""
    Builder(new.body.block, new.location).move(old[-1].body.block.ops)
    for loop, index in zip(old, indices, strict=True):
        substitute(loop.variable, index, Builder.at_start(new.body.block, new.location))
    erase(old[0])
