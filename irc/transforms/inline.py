"""Computing a tensor's elements where they are read."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, OpResult, SSAValue

from irc.analysis.bounds import inside_conditions, is_safe
from irc.analysis.loops import tidy
from irc.dialects.affine import IndexOp, TestOp
from irc.dialects.building import Builder, error_at, ops_in, ops_of, replace
from irc.dialects.elements import is_dynamic, scalar_attribute, shape_of
from irc.dialects.layout import LayoutOp
from irc.dialects.names import fresh_name
from irc.dialects.scalars import scalar_op
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, ReshapeOp
from irc.index import Index, delinearize, linearize
from irc.transforms.editing import body_of, copy_ops, fold_index


def check_inline(producer: ComputeOp | LayoutOp, user: Operation) -> None:
    """Refuses if `user`, a read or a change of layout, would lose a check by taking the body."""
    refusal = f"cannot inline '{producer.stage.data}'"
    if ops_of(producer, AssertOp):
        raise error_at(user, f"{refusal}: its assertion must hold for every element")
    reads = (op for op in (*ops_of(producer, ReadOp), user) if isinstance(op, ReadOp))
    guarded = not isinstance(user, ReadOp) or user.fallback is not None
    for unsafe in (read for read in reads if not is_safe(read)):
        if unsafe is user or guarded:
            raise error_at(unsafe, f"{refusal}: this read is not known to be in bounds")


def inline(read: ReadOp) -> None:
    """Replaces `read` with the body of the computation that it reads, once that is checked.

    The last read takes the ops themselves, so the caller must then erase that computation.
    """
    result, consumer = read.tensor, read.parent_op()
    producer = result.owner
    assert isinstance(result, OpResult) and isinstance(producer, ComputeOp)
    builder, previous = Builder.before(read), read.prev_op
    axes: dict[SSAValue, Index] = dict(zip(producer.axes, read.indices, strict=True))
    if any(use.operation is not read for each in producer.results for use in each.uses):
        (value,) = copy_ops(body_of(producer), [producer.yielded[result.index]], builder, axes)
    else:
        _hand_over(producer, builder, axes)
        value = producer.yielded[result.index]
    assert read.parent is not None
    copies = list(read.parent.ops)
    copies = copies[copies.index(previous) + 1 if previous else 0 : copies.index(read)]
    for op in (nested for copy in copies for nested in ops_in(copy)):
        if isinstance(op, ReadOp) and read.fallback is not None and op.fallback is None:
            op.otherwise = scalar_attribute(0, op.result.type)
        if isinstance(op, ReduceOp) and isinstance(consumer, ComputeOp):
            _rename_apart(op, consumer)
    if read.fallback is not None and (conditions := inside_conditions(read)):
        inside = builder.value(TestOp(conditions), "inside")
        outside = builder.value(arith.ConstantOp(read.fallback))
        value = builder.value(scalar_op("arith.select", [inside, value, outside]))
    replace(read, [value])


def _hand_over(producer: ComputeOp, builder: Builder, axes: dict[SSAValue, Index]) -> None:
    """Along a chain of stages, a copy at each would clone every op many times."""
    stand_ins = [builder.insert(IndexOp(index)) for index in axes.values()]
    builder.move(body_of(producer))
    for axis, stand_in in zip(axes, stand_ins, strict=True):
        axis.replace_all_uses_with(stand_in.result)
    for stand_in in stand_ins:
        fold_index(stand_in)


def through_reshape(read: ReadOp) -> tuple[SSAValue, list[Index]] | None:
    """Where an unguarded read of a reshaped tensor falls in the original."""
    if not isinstance(reshape := read.tensor.owner, ReshapeOp):
        return None
    if (
        read.fallback is not None
        or any(map(is_dynamic, (read.tensor.type, reshape.source.type)))
        or not is_safe(read)
    ):
        return None
    position = linearize(read.indices, shape_of(read.tensor.type))
    return reshape.source, [tidy(i) for i in delinearize(position, shape_of(reshape.source.type))]


def _rename_apart(reduction: ReduceOp, compute: ComputeOp) -> None:
    names = list(compute.names)
    for name in reduction.names:
        names.append(fresh_name(name, names))
    reduction.set_names(names[len(compute.names) :])
