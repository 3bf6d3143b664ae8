"""Cutting a temporary down to the window through which a loop moves over it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation

from irc.analysis.bounds import is_safe
from irc.analysis.buffers import space_of
from irc.analysis.footprints import reach_of
from irc.analysis.loops import interval_of, is_defined_in, loop_of, loops_around, tidy
from irc.dialects.affine import AllocOp, ForOp, IfOp, LoadOp, LoopKind, StageOp, WriteLike
from irc.dialects.building import Builder, erase, ops_of, position_of
from irc.dialects.elements import element_of, is_dynamic, shape_of
from irc.dialects.gpu import launch_around
from irc.dialects.indexed import AccessOp
from irc.index import Index
from irc.remarks import remark


@dataclass(frozen=True)
class _Fold:
    """Maps the subscripts of a dimension of `size` that are in use at once to `length` places."""

    size: int
    length: int
    start: Index | None
    """Where the window lies, if it does not move in the buffer's life. Otherwise it is a ring."""

    def is_needed_to_guard(self, access: AccessOp, index: Index) -> bool:
        low, high = index.interval(interval_of)
        return access.fallback is not None and (low < 0 or high >= self.size)

    def place(self, access: AccessOp, index: Index) -> Index:
        """A padded read that was outside the buffer lands outside the smaller one too."""
        inside = index % self.length if self.start is None else index - self.start
        laps = index // self.size if self.is_needed_to_guard(access, index) else Index()
        return tidy(inside + laps * self.length)

    def keeps_vectors(self, access: AccessOp, index: Index) -> bool:
        loops = filter(None, map(loop_of, index.variables))
        is_shift = self.start is not None and not self.is_needed_to_guard(access, index)
        return is_shift or all(loop.kind is not LoopKind.VECTOR for loop in loops)


def roll_buffers(scope: Operation) -> None:
    """Buffers that a launch uses stay whole, as its threads may be in different iterations."""
    for alloc in ops_of(scope, AllocOp):
        users = [use.operation for use in alloc.result.uses]
        accesses = [op for op in users if isinstance(op, LoadOp | WriteLike)]
        accesses = [op for op in accesses if not op.lanes and not launch_around(op)]
        if accesses and len(accesses) == len(users) and not is_dynamic(alloc.result.type):
            _roll(alloc, accesses)


def _roll(alloc: AllocOp, accesses: Sequence[AccessOp]) -> None:
    folds = _folds(alloc, accesses)
    if not folds or not all(map(is_safe, accesses)):
        return
    old = alloc.result
    shape = [folds[dim].length if dim in folds else n for dim, n in enumerate(shape_of(old.type))]
    smaller = AllocOp(element_of(old.type), shape, space_of(old))
    new = Builder.before(alloc).value(smaller, old.name_hint)
    for access in accesses:
        indices = enumerate(access.indices)
        access.retarget(new, [folds[d].place(access, i) if d in folds else i for d, i in indices])
    remark(f"{old.type} rolls in {new.type}", position_of(alloc))
    erase(alloc)


def _folds(alloc: AllocOp, accesses: Sequence[AccessOp]) -> dict[int, _Fold]:
    """If windows only move forwards, an element that is still needed is in the present one.

    So no other can have taken its place in a ring of that length.
    """
    loop = _loop_through(alloc, accesses)
    if loop is None or (box := reach_of(accesses, loop)) is None:
        return {}
    is_fresh, folds = is_defined_in(alloc.result, loop), {}
    for dim, (span, size) in enumerate(zip(box, shape_of(alloc.result.type), strict=True)):
        stride = 0 if is_fresh else span.start.stride(loop.variable)
        if stride is None or stride < 0 or (stride and not _sweeps_once(loop, alloc)):
            continue
        if not 0 < span.size < size or not _follows_loops(span.start, alloc, loop):
            continue
        fold = _Fold(size, int(span.size), None if stride else span.start)
        if all(fold.keeps_vectors(access, access.indices[dim]) for access in accesses):
            folds[dim] = fold
    return folds


def _loop_through(alloc: AllocOp, accesses: Sequence[AccessOp]) -> ForOp | None:
    """The outermost loop that holds all the accesses and not `alloc`, or else the one around it."""
    nests = (loops_around(access, alloc.parent_op()) for access in accesses)
    outermost = {next(iter(nest), None) for nest in nests}
    shared = outermost.pop() if len(outermost) == 1 else None
    return shared or next(reversed(loops_around(alloc)), None)


def _sweeps_once(loop: ForOp, alloc: AllocOp) -> bool:
    """Whether `loop` runs in order, and no other dialect's loop or branch can start it again."""
    outer: Operation = loop
    while outer.parent is not alloc.parent:
        if not isinstance(parent := outer.parent_op(), StageOp | IfOp):
            return False
        outer = parent
    return loop.kind is LoopKind.SERIAL


def _follows_loops(start: Index, alloc: AllocOp, loop: ForOp) -> bool:
    """Whether `start` moves, and only with `loop` and the loops around the allocation."""
    around = [loop, *loops_around(alloc)]
    return not start.is_constant and all(loop_of(v) in around for v in start.variables)
