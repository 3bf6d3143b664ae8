"""Joining two loops into one, and parting one loop's body into several loops."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.dependences import Pair, commute, find_dependence, require_known_effects
from irc.analysis.loops import captured_by, only_child
from irc.dialects.affine import AllocOp, ForOp, StageOp
from irc.dialects.building import Builder, erase, error_at
from irc.transforms.editing import is_movable, ops_between, remove_dead_ops, rename_copy
from irc.transforms.loops import require_serial


def fuse_loops(first: ForOp, second: ForOp) -> None:
    """Runs the body of `second` at the end of each iteration of `first`, which it follows.

    They have the same bounds. If `second` was all of a stage, that stage is gone afterwards.
    """
    refusal = f"cannot fuse loops '{first.label}' and '{second.label}'"
    early, late = _as_siblings(first, second)
    if early.parent is not late.parent or not early.is_before_in_block(late):
        raise error_at(second, f"{refusal}: the second must come after the first, beside it")
    require_serial([first, second], refusal)
    between = list(ops_between(early, late))
    if blocker := next((op for op in between if not _may_run_early(op)), None):
        raise error_at(blocker, f"{refusal}: this op stands between them")
    if ({*first.lower}, {*first.upper}) != ({*second.lower}, {*second.upper}):
        raise error_at(second, f"{refusal}: their bounds differ")
    require_known_effects(first)
    require_known_effects(second)
    dependence = find_dependence(
        _conflicts([first], [second]),
        (first, second),
        lambda a, b: a(first.variable) - b(second.variable) - 1,
    )
    if dependence:
        raise error_at(second, refusal, *dependence.notes())

    Builder.before(early).move(between)
    moved = list(second.body.block.ops)
    second.variable.replace_all_uses_with(first.variable)
    Builder(first.body.block, second.location).move(moved)
    erase(late)
    for op in moved:
        rename_copy(op)


def distribute(loop: ForOp) -> list[ForOp]:
    """Gives each statement in the body of `loop` a loop of its own: `NAME`, `NAME_1` and so on.

    A statement ends with a write or an inner loop. Those that share a loaded value stay together.
    """
    refusal = f"cannot distribute loop '{loop.label}'"
    require_serial([loop], refusal)
    require_known_effects(loop)
    ops = list(loop.body.block.ops)
    cuts = [at for at in range(1, len(ops)) if _is_boundary(ops, at)]
    if not cuts:
        raise error_at(loop, f"{refusal}: its body is one statement")
    for at in cuts:
        dependence = find_dependence(
            _conflicts(ops[at:], ops[:at]),
            loop,
            lambda a, b: b(loop.variable) - a(loop.variable) - 1,
        )
        if dependence:
            raise error_at(loop, refusal, *dependence.notes())

    builder, loops = Builder.before(loop), []
    for start, end in pairwise([0, *cuts, len(ops)]):
        part = builder.insert(ForOp(loop.label, loop.lower, loop.upper))
        values: dict[SSAValue, SSAValue] = {loop.variable: part.variable}
        for op in (*_recomputable(ops[:start]), *ops[start:end]):
            builder.inside(part).insert(op.clone(values))
        remove_dead_ops(part)
        loops.append(part)
    erase(loop)
    for part in loops[1:]:
        rename_copy(part)
    return loops


def _as_siblings(first: ForOp, second: ForOp) -> tuple[Operation, Operation]:
    """The loops, or the stages that hold nothing else."""
    if first.parent is second.parent:
        return first, second
    stages = [(loop.parent_op(), loop) for loop in (first, second)]
    early, late = (s if isinstance(s, StageOp) and only_child(s) is o else o for s, o in stages)
    return early, late


def _may_run_early(op: Operation) -> bool:
    """A check that fails early spares the caller's buffers, which are undefined after a failure."""
    return is_movable(op) or isinstance(op, AssertOp)


def _conflicts(firsts: Sequence[Operation], seconds: Sequence[Operation]) -> list[Pair]:
    return [
        (a, b)
        for a in (access for op in firsts for access in accesses_in(op))
        for b in (access for op in seconds for access in accesses_in(op, root_of(a.source)))
        if (a.WRITES or b.WRITES) and not commute(a, b)
    ]


def _is_boundary(ops: Sequence[Operation], at: int) -> bool:
    """Whether a statement ends before `at`, and what follows can recompute all that it shares."""

    def writes(op: Operation) -> bool:
        return any(access.WRITES for access in accesses_in(op))

    if not writes(ops[at - 1]) or not any(map(writes, ops[at:])):
        return False
    kept = set(ops[:at]) - set(_recomputable(ops[:at]))
    return not any(value.owner in kept for op in ops[at:] for value in captured_by(op))


def _recomputable(ops: Sequence[Operation]) -> list[Operation]:
    """The ops whose results follow from the loop's variable and what lies outside the loop."""
    found: list[Operation] = []
    for op in ops:
        known = all(value.owner in found or value.owner not in ops for value in op.operands)
        if known and is_movable(op) and not isinstance(op, AllocOp):
            found.append(op)
    return found
