"""Evaluating at compile time what depends on constants alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf, prod

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from irc.analysis.bounds import is_static
from irc.analysis.contractions import is_constant
from irc.analysis.loops import captured_by, interval_of, owner_of
from irc.backends.reference.accesses import strided_view
from irc.backends.reference.interpreter import evaluate
from irc.backends.reference.values import function_of
from irc.dialects.building import Builder, erase, position_of
from irc.dialects.elements import Array, constant_of, element_of, scalar_constant, tensor_constant
from irc.dialects.layout import LayoutOp
from irc.dialects.scalars import SCALAR_OPS
from irc.dialects.tensor import ComputeOp, ReadOp, ReshapeOp, ShapingOp
from irc.errors import Error
from irc.remarks import remark
from irc.transforms.editing import body_of, remove_dead_ops
from irc.transforms.fusion import is_rearrangement

_MOST_STEPS = 1 << 26
"""The points of a computation's axes. Compiled code is the faster way to run more."""
_LARGEST_TABLE = 1 << 16
"""The elements of a part of a body that is computed beforehand, so that they stay in a cache."""


def fold_constants(scope: Operation) -> None:
    """Only the last tensor of a chain is stored, so that weights are copied once."""
    known: dict[SSAValue, Array] = {}
    for op in [op for op in scope.walk() if isinstance(op, ComputeOp | LayoutOp | ReshapeOp)]:
        inputs = {value: known.get(value, constant_of(value)) for value in captured_by(op)}
        given = {value: array for value, array in inputs.items() if array is not None}
        is_open = any(isinstance(each, ShapingOp) and each.size_operands for each in op.walk())
        if len(given) < len(inputs) or is_open or not _pays(op, given):
            continue
        with suppress(Error):  # An assertion that fails is reported when the function runs.
            known |= zip(op.results, evaluate(op, given), strict=True)
            remark("this depends on constants alone, and is computed now", position_of(op))
    while known:
        value, array = known.popitem()
        maker = owner_of(value)
        if value.first_use is not None:
            constant = Builder.before(maker).value(tensor_constant(array, element_of(value.type)))
            value.replace_all_uses_with(constant)
        if value is maker.results[0]:
            erase(maker)
    for compute in [op for op in scope.walk() if isinstance(op, ComputeOp)]:
        _fold_parts(compute)
    remove_dead_ops(scope)


def elements_read(read: ReadOp, axes: Sequence[BlockArgument]) -> Array:
    """What a read of a constant gives, with a dimension for each axis: 1 if it does not move."""
    box = {a: range(int(interval_of(a).high) + 1 if a in read.variables else 1) for a in axes}
    source = _array_of(read.tensor)
    if all(index.is_linear for index in read.indices) and all(box.values()):
        view = strided_view(source, read.indices, box, None)
        assert view is not None
        return view
    grid = dict(zip(axes, np.ix_(*box.values()), strict=True))
    subscripts = np.broadcast_arrays(*(i.evaluate(grid) for i in read.indices), *grid.values())
    return np.asarray(source[tuple(subscripts[: len(read.indices)])])


def constant_parts(compute: ComputeOp) -> dict[SSAValue, Array]:
    """The small values around a reduction that constants decide, over the computation's axes."""
    rank, parts = len(compute.axes), dict[SSAValue, Array]()
    static: dict[SSAValue, float]
    static = {axis: n for axis, n in zip(compute.axes, compute.extents, strict=True) if n > 0}
    ops = body_of(compute)
    for value in (v for op in ops for v in op.operands if isinstance(v.owner, arith.ConstantOp)):
        if (array := constant_of(value)) is not None and not isinstance(value.type, TensorType):
            parts[value] = array.reshape([1] * rank)
    for op in ops:
        if isinstance(op, ReadOp) and is_constant(op.tensor) and op.fallback is None:
            extents = [static.get(variable, inf) for variable in op.variables]
            if prod(extents) <= _LARGEST_TABLE and is_static(op):
                parts[op.result] = elements_read(op, compute.axes)
        elif op.name in SCALAR_OPS and all(value in parts for value in op.operands):
            arrays = [parts[value] for value in op.operands]
            if np.broadcast(*arrays).size <= _LARGEST_TABLE:
                with np.errstate(all="ignore"):
                    parts[op.results[0]] = np.asarray(function_of(op)(*arrays))
    return parts


def read_table(builder: Builder, compute: ComputeOp, table: Array, element: Attribute) -> SSAValue:
    """A value in the body of `compute` that is `table`, which has a dimension for each axis."""
    if table.size == 1:
        return builder.value(scalar_constant(table.item(), element))
    axes = [axis for axis, size in zip(compute.axes, table.shape, strict=True) if size > 1]
    constant = Builder.before(compute).value(tensor_constant(table.squeeze(), element))
    return builder.value(ReadOp(constant, axes))


def _fold_parts(compute: ComputeOp) -> None:
    """Reads from a table what the body would compute again at many points."""
    parts, points = constant_parts(compute), prod(map(abs, compute.extents))
    for value, table in parts.items():
        is_last = any(not parts.keys() & use.operation.results for use in value.uses)
        op = owner_of(value)
        if is_last and op.name in SCALAR_OPS and 1 < table.size < points:
            remark("this depends on constants alone, and is computed now", position_of(op))
            value.replace_all_uses_with(read_table(Builder.before(op), compute, table, value.type))


def _array_of(tensor: SSAValue) -> Array:
    if isinstance(change := tensor.owner, LayoutOp):
        return evaluate(change, {change.source: _array_of(change.source)})[0]
    array = constant_of(tensor)
    assert array is not None
    return array


def _pays(op: Operation, inputs: Mapping[SSAValue, Array]) -> bool:
    """A fill or a broadcast is better inlined than stored."""
    if not isinstance(op, ComputeOp):
        return True
    steps = prod(op.extents) * prod(op.reduction.extents if op.reduction else ())
    stored = (inputs[read.tensor] for read in op.reads)
    grows = steps > sum(array.size for array in stored if any(array.strides))
    return steps <= _MOST_STEPS and not (grows and is_rearrangement(op))
