"""Putting a function into the terms that Trainium has, or refusing it."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType, TensorType, bf16, f16, f32, i1, i8, i16, i32
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.dialects.affine import TestOp
from irc.dialects.building import Builder, error_at, ops_in, ops_of, replace
from irc.dialects.elements import (
    INDEX,
    constant_of,
    element_of,
    is_dynamic,
    is_float,
    scalar_constant,
    shape_of,
)
from irc.dialects.functions import is_strict
from irc.dialects.scalars import SCALAR_OPS, scalar_op
from irc.dialects.tensor import ComputeOp, ReshapeOp, YieldOp
from irc.transforms.editing import body_of, copy_ops
from irc.transforms.strength import fold_conversions, restore_extremes

_ELEMENTS = (f32, f16, bf16, i32, i16, i8)


def legalize_for_nki(function: FuncOp) -> None:
    for type in (*function.function_type.inputs, *function.function_type.outputs):
        if not isinstance(type, TensorType):
            raise error_at(function, f"an NKI kernel takes and gives only tensors, unlike {type}")
    for op in ops_in(function):
        for value in function.args if op is function else op.results:
            element, is_array = (
                element_of(value.type),
                isinstance(value.type, TensorType | MemRefType),
            )
            if is_dynamic(value.type):
                raise error_at(op, f"an NKI kernel needs static shapes, unlike {value.type}")
            if 0 in shape_of(value.type):
                raise error_at(op, f"an NKI kernel has no empty tensors, such as {value.type}")
            if element not in _ELEMENTS and (
                is_array or (element != INDEX and str(element)[1:] == "64")
            ):
                known = ", ".join(map(str, _ELEMENTS))
                raise error_at(op, f"Trainium has no {element}: its types are {known}")
    restore_extremes(function)
    fold_conversions(function)
    for division in ops_of(function, arith.DivfOp):
        _multiply_by_reciprocal(division)
    for compute in ops_of(function, ComputeOp):
        if not compute.axes:
            _add_axis(compute)


def require_float_arithmetic(function: FuncOp) -> None:
    for op in ops_in(function):
        if op.name in SCALAR_OPS:
            _require_floats(op)


def _require_floats(op: Operation) -> None:
    """A choice by indices is no arithmetic: it is settled when its stage is cut."""
    if isinstance(op, arith.SelectOp) and isinstance(op.cond.owner, TestOp):
        return
    types = {*op.operand_types, *op.result_types} - {INDEX}
    if i1 in types:
        raise error_at(op, f"cannot compile '{op.name}' for Trainium: it compares or selects")
    if not all(map(is_float, types)):
        reason = "its engines compute in f32, so integers can only be copied"
        raise error_at(op, f"cannot compile '{op.name}' for Trainium: {reason}")


def _multiply_by_reciprocal(op: arith.DivfOp) -> None:
    if is_strict(op):
        raise error_at(op, "Trainium divides only through a reciprocal, which is not strict")
    if constant_of(op.lhs) is not None:
        return
    builder, type = Builder.before(op), op.result.type
    inverse = builder.value(
        scalar_op("arith.divf", [builder.value(scalar_constant(1, type)), op.rhs])
    )
    replace(op, [builder.value(scalar_op("arith.mulf", [op.lhs, inverse]), op.result.name_hint)])


def _add_axis(compute: ComputeOp) -> None:
    """Even a single element needs a loop across the partitions."""
    builder, types = Builder.before(compute), [value.type for value in compute.yielded]
    inside = builder.inside(
        row := builder.insert(ComputeOp(compute.stage.data, {"only": 1}, types))
    )
    inside.insert(YieldOp(copy_ops(body_of(compute), compute.yielded, inside, {})))
    replace(compute, [builder.value(ReshapeOp(result, [])) for result in row.results])
