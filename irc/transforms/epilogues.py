"""Moving work into and out of a reduction's epilogue, for engines that can do only some of it."""

from __future__ import annotations

from xdsl.dialects.builtin import i8
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Attribute, Operation, SSAValue

from irc.dialects.building import Builder, error_at, ops_of, replace
from irc.dialects.elements import constant_of, dtype_of, is_float, scalar_constant
from irc.dialects.functions import is_unordered
from irc.dialects.scalars import identity_of, scalar_op
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, YieldOp
from irc.transforms.editing import body_of, copy_ops, fresh_stage, needed_for, remove_dead_ops
from irc.transforms.fusion import keep


def starts_empty(reduction: ReduceOp) -> bool:
    """Whether each initial value is zero, for a sum, or else one that its combiner ignores."""
    pairs = zip(reduction.combiners, reduction.initial, strict=False)
    return all(constant_of(value) == _start_of(name, value.type) for name, value in pairs)


def defer_initial_values(compute: ComputeOp) -> None:
    """Starts the reduction from nothing, and combines its initial values in the epilogue."""
    reduction = _reduction_of(compute, "defer the initial value of")
    if not is_unordered(reduction):
        reason = "its terms must keep their order"
        raise error_at(
            compute, f"cannot defer the initial value of '{compute.stage.data}': {reason}"
        )
    before, after = Builder.before(reduction), Builder.after(reduction)
    for number, (name, result) in enumerate(
        zip(reduction.combiners, reduction.results, strict=True)
    ):
        initial, uses = reduction.initial[number], list(result.uses)
        start = scalar_constant(_start_of(name, result.type), result.type)
        reduction.operands[number] = before.value(start)
        combined = after.value(scalar_op(f"arith.{name}", [result, initial]))
        for use in uses:
            use.operation.operands[use.index] = combined


def side_operands(compute: ComputeOp) -> list[SSAValue]:
    """What the epilogue combines with the reduction's results, other than constants."""
    after = _epilogue_of(compute)
    used = dict.fromkeys(value for op in after[1:] for value in op.operands)
    return [value for value in used if value.owner not in after and constant_of(value) is None]


def hoist_operands(compute: ComputeOp, axis_name: str) -> None:
    """Has a stage `NAME.operand` prepare each side operand, so that the epilogue only reads it.

    It has a dimension for each axis that the operand depends on, and for `axis_name` in any case.
    """
    _reduction_of(compute, "hoist the operands of")
    if axis_name not in compute.names:
        raise error_at(compute, f"expected one of the axes {', '.join(compute.names)}")
    along = compute.axes[compute.names.index(axis_name)]
    for value in side_operands(compute):
        ops = needed_for([value], compute)
        used = {along, value, *(operand for op in ops for operand in op.operands)}
        axes = [axis for axis in compute.axes if axis in used]
        name = fresh_stage(f"{compute.stage.data}.operand", compute)
        sizes = {compute.names[axis.index]: compute.shape[axis.index] for axis in axes}
        maker = Builder.before(compute).insert(ComputeOp(name, sizes, [value.type]))
        keep(maker)
        inside = Builder(maker.body.block, compute.location)
        inside.insert(
            YieldOp(copy_ops(ops, [value], inside, dict(zip(axes, maker.axes, strict=True))))
        )
        after = _epilogue_of(compute)
        read = Builder.before(after[0]).value(ReadOp(maker.results[0], axes))
        for op in after[1:]:
            op.operands = [read if operand is value else operand for operand in op.operands]
    remove_dead_ops(compute)


def split_bytes(compute: ComputeOp) -> None:
    """Makes the results the bytes of an integer reduction, which `NAME.join` then finishes."""
    reduction = _reduction_of(compute, "split into bytes")
    total, *others = reduction.results
    if others or is_float(total.type) or (count := dtype_of(total.type).itemsize) == 1:
        reason = "expected one wide integer"
        raise error_at(compute, f"cannot split '{compute.stage.data}' into bytes: {reason}")
    axes, builder = dict(zip(compute.names, compute.shape, strict=True)), Builder.before(compute)
    planes = builder.insert(ComputeOp(compute.stage.data, axes, [i8] * count))
    inside, point = builder.inside(planes), dict(zip(compute.axes, planes.axes, strict=True))
    (rest,), low_first = copy_ops(needed_for([total], compute), [total], inside, point), []
    eight = inside.value(scalar_constant(8, total.type))
    for number in range(count):
        rest = inside.value(scalar_op("arith.shrsi", [rest, eight])) if number else rest
        low_first.append(inside.value(scalar_op("arith.trunci", [rest], i8)))
    inside.insert(YieldOp(low_first))

    name, types = (
        fresh_stage(f"{compute.stage.data}.join", compute),
        [v.type for v in compute.yielded],
    )
    join = builder.insert(ComputeOp(name, axes, types))
    keep(join)
    inside, point = builder.inside(join), dict(zip(compute.axes, join.axes, strict=True))
    whole, eight = None, inside.value(scalar_constant(8, total.type))
    for plane in reversed(planes.results):
        byte = inside.value(
            scalar_op("arith.extui", [inside.value(ReadOp(plane, join.axes))], total.type)
        )
        high = whole and inside.value(scalar_op("arith.shli", [whole, eight]))
        whole = inside.value(scalar_op("arith.ori", [high, byte])) if high else byte
    assert whole is not None
    ops = [op for op in body_of(compute) if op is not reduction]
    inside.insert(YieldOp(copy_ops(ops, compute.yielded, inside, {**point, total: whole})))
    remove_dead_ops(join)
    replace(compute, join.results)


def _start_of(combiner: str, type: Attribute) -> float:
    return 0 if combiner == "addf" else identity_of(combiner, type)


def _reduction_of(compute: ComputeOp, verb: str) -> ReduceOp:
    if compute.reduction is None or ops_of(compute, AssertOp):
        reason = "expected a reduction that checks nothing"
        raise error_at(compute, f"cannot {verb} '{compute.stage.data}': {reason}")
    return compute.reduction


def _epilogue_of(compute: ComputeOp) -> list[Operation]:
    """The reduction, and then the ops that depend on it."""
    found: list[Operation] = []
    for op in body_of(compute):
        if isinstance(op, ReduceOp) or any(value.owner in found for value in op.operands):
            found.append(op)
    return found
