"""Dropping the results of a computation that nothing reads, and the work that only they need."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation, SSAValue

from irc.dialects.building import Builder, erase, position_of
from irc.dialects.scalars import COMBINERS
from irc.dialects.tensor import ComputeOp, ReduceOp, YieldOp
from irc.remarks import remark
from irc.transforms.editing import body_of, copy_ops, is_dead, remove_dead_ops


def drop_dead_results(scope: Operation) -> None:
    """Readers go first, since what they stop reading may be dead in turn."""
    for region in scope.regions:
        for block in region.blocks:
            for op in reversed(list(block.ops)):
                if is_dead(op):
                    erase(op)
                elif isinstance(op, ComputeOp):
                    _trim_compute(op)
                else:
                    drop_dead_results(op)


def _trim_compute(compute: ComputeOp) -> None:
    kept = _used_results(compute)
    if len(kept) < len(compute.results):
        remark(f"'{compute.stage.data}' drops the results that nothing reads", position_of(compute))
        *_, terminator = compute.body.block.ops
        terminator.operands = [compute.yielded[n] for n in kept]
        new = ComputeOp.create(
            operands=compute.operands,
            result_types=[compute.result_types[n] for n in kept],
            properties=dict(compute.properties),
            attributes=dict(compute.attributes),
            regions=[compute.detach_region(compute.body)],
        )
        _hand_over(compute, kept, Builder.before(compute).insert(new))
        compute = new
    remove_dead_ops(compute)
    if compute.reduction is not None:
        _trim_reduction(compute.reduction)
        remove_dead_ops(compute)


def _trim_reduction(old: ReduceOp) -> None:
    """A value of a fold stays while another that stays depends on it."""
    kept = _used_results(old)
    while True:
        ops, used = _needed_by(old, (old.yielded[n] for n in kept))
        needed = sorted({*kept, *(n for n, value in enumerate(old.running) if value in used)})
        if needed == kept:
            break
        kept = needed
    if len(kept) == len(old.results):
        return
    terms = [old.yielded[n] for n in kept]
    combiners = [old.combiners[n] for n in kept] if old.combiners else []
    if not combiners and (updates := _as_combiners(old, kept)):
        combiners, terms = [combiner for combiner, _ in updates], [term for _, term in updates]
        ops, _ = _needed_by(old, terms)
    builder, axes = Builder.before(old), dict(zip(old.names, old.shape, strict=True))
    new = builder.insert(ReduceOp(axes, [old.initial[n] for n in kept], combiners))
    arguments = [*old.axes, *(old.running[n] for n in kept if not combiners)]
    inside, renamed = builder.inside(new), dict(zip(arguments, new.body.block.args, strict=True))
    inside.insert(YieldOp(copy_ops(ops, terms, inside, renamed)))
    _hand_over(old, kept, new)


def _as_combiners(fold: ReduceOp, kept: Sequence[int]) -> list[tuple[str, SSAValue]] | None:
    """The combiner and the term of each value, if no term depends on a running value."""
    updates = []
    for number in kept:
        op, running = fold.yielded[number].owner, fold.running[number]
        if not isinstance(op, Operation) or running not in op.operands:
            return None
        if (combiner := op.name.removeprefix("arith.")) not in COMBINERS:
            return None
        updates.append((combiner, op.operands[op.operands[0] is running]))
    _, used = _needed_by(fold, (term for _, term in updates))
    return updates if used.isdisjoint(fold.running) else None


def _needed_by(op: ReduceOp, wanted: Iterable[SSAValue]) -> tuple[list[Operation], set[SSAValue]]:
    """The ops of the body that lead to `wanted` or assert, and the values that they use."""
    used, ops = set(wanted), []
    for each in reversed(body_of(op)):
        if not each.results or not used.isdisjoint(each.results):
            used.update(each.operands)
            ops.append(each)
    return ops[::-1], used


def _used_results(op: Operation) -> list[int]:
    """An op that stays only for its assertions keeps one."""
    return [result.index for result in op.results if result.first_use] or [0]


def _hand_over(old: Operation, kept: Sequence[int], new: Operation) -> None:
    for number, result in zip(kept, new.results, strict=True):
        old.results[number].replace_all_uses_with(result)
        result.name_hint = old.results[number].name_hint
    erase(old)
