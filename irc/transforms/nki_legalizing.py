"""Putting a function into the terms that Trainium has, or refusing it."""

from __future__ import annotations

from functools import reduce
from math import copysign, frexp, inf
from operator import mul

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    FloatAttr,
    MemRefType,
    TensorType,
    bf16,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.dialects.affine import TestOp
from irc.dialects.building import Builder, error_at, ops_in, ops_of, replace
from irc.dialects.elements import (
    INDEX,
    array_of,
    constant_of,
    element_of,
    is_dynamic,
    is_float,
    scalar_constant,
    shape_of,
)
from irc.dialects.functions import is_strict
from irc.dialects.scalars import SCALAR_OPS, predicate_of
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, ReshapeOp, YieldOp
from irc.dialects.terms import Term
from irc.targets.trainium_engines import ACTIVATIONS, OPERATORS
from irc.transforms.editing import body_of, copy_ops, fresh_stage, remove_dead_ops
from irc.transforms.strength import fold_conversions, restore_extremes

_ELEMENTS = (f32, f16, bf16, i32, i16, i8)
_FLOAT_OPS = (*OPERATORS, "divf", "negf", "extf", "truncf", *ACTIVATIONS)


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
            # A scalar integer is refused later, for what is done with it.
            if element not in _ELEMENTS and (is_array or element == f64):
                known = ", ".join(map(str, _ELEMENTS))
                raise error_at(op, f"Trainium has no {element}: its types are {known}")
    restore_extremes(function)
    fold_conversions(function)
    for division in ops_of(function, arith.DivfOp):
        _multiply_by_reciprocal(division)
    for choice in ops_of(function, arith.SelectOp):
        _split_at_zero(choice)
    for product in ops_of(function, arith.MulfOp):
        _widen_beforehand(product)
    remove_dead_ops(function)
    for compute in ops_of(function, ComputeOp):
        if not compute.axes:
            _add_axis(compute)


def require_float_arithmetic(function: FuncOp) -> None:
    """A comparison is named first, since the integers before it may be there only for its sake."""
    scalars = [op for op in ops_in(function) if op.name in SCALAR_OPS]
    for op in sorted(scalars, key=lambda op: i1 not in op.result_types):
        _require_floats(op)


def _require_floats(op: Operation) -> None:
    """A choice by indices is no arithmetic: it is settled when its stage is cut."""
    if isinstance(op, arith.SelectOp) and isinstance(op.cond.owner, TestOp):
        return
    types = {*op.operand_types, *op.result_types} - {INDEX}
    if i1 in types:
        raise error_at(op, f"cannot compile '{op.name}' for Trainium: it compares or selects")
    if types and INDEX in op.operand_types:
        raise error_at(op, f"cannot compile '{op.name}' for Trainium: it uses an index as a value")
    if not all(map(is_float, types)):
        reason = "its engines compute in f32, so integers can only be copied"
        raise error_at(op, f"cannot compile '{op.name}' for Trainium: {reason}")
    if types and op.name.partition(".")[2] not in _FLOAT_OPS:
        known = ", ".join(_FLOAT_OPS)
        raise error_at(op, f"cannot compile '{op.name}' for Trainium, where irc has only {known}")


def _multiply_by_reciprocal(op: arith.DivfOp) -> None:
    """In f32, since the reciprocal of a half may overflow where the quotient does not."""
    if is_strict(op):
        raise error_at(op, "Trainium divides only through a reciprocal, which is not strict")
    builder, type = Builder.before(op), op.result.type
    numerator, divisor = constant_of(op.lhs), constant_of(op.rhs)
    if numerator is not None and (type == f32 or numerator == 1):
        return
    x = _in_f32(builder, op.lhs)
    if divisor is not None:
        quotient = reduce(mul, _reciprocal_factors(float(divisor)), x)
    elif numerator is not None:
        quotient = x / _in_f32(builder, op.rhs)
    else:
        quotient = x * (x.like(1.0) / _in_f32(builder, op.rhs))
    result = (quotient if type == f32 else quotient.cast("truncf", type)).value
    result.name_hint = op.result.name_hint
    replace(op, [result])


def _in_f32(builder: Builder, value: SSAValue) -> Term:
    if value.type == f32:
        return Term(builder, value)
    if (known := constant_of(value)) is not None:
        return Term(builder, builder.value(scalar_constant(float(known), f32)))
    return Term(builder, value).cast("extf", f32)


def _reciprocal_factors(divisor: float) -> list[float]:
    """It takes two if the reciprocal is no normal f32."""
    inverse, limits = 1 / divisor if divisor else copysign(inf, divisor), np.finfo(np.float32)
    if 0 < abs(inverse) < float(limits.smallest_normal) or float(limits.max) < abs(inverse) < inf:
        first = 2.0 ** (frexp(inverse)[1] // 2)
        return [first, inverse / first]
    return [inverse]


def _split_at_zero(op: arith.SelectOp) -> None:
    """x < 0 ? x * slope : x = max(x, 0) + min(x, 0) * slope, if the slope is finite."""
    test = op.cond.owner
    if not isinstance(test, arith.CmpfOp) or constant_of(test.rhs) != 0 or is_strict(op):
        return
    arms = {"lt": (op.lhs, op.rhs), "gt": (op.rhs, op.lhs)}
    arms |= {"le": arms["lt"], "ge": arms["gt"]}
    below, x = arms.get((predicate_of(test) or "")[1:], (None, None))
    if below is None or x is not test.lhs or not isinstance(product := below.owner, arith.MulfOp):
        return
    slope = product.rhs if product.lhs is x else product.lhs
    if x in product.operands and _is_finite(slope):
        term = Term(builder := Builder.before(op), x)
        above, under = (term.apply(f"arith.{name}", 0.0) for name in ("maximumf", "minimumf"))
        replace(op, [(above + under * Term(builder, slope)).value])


def _is_finite(value: SSAValue) -> bool:
    """Whether it is a finite constant, or an element of such."""
    if isinstance(read := value.owner, ReadOp) and read.fallback is None:
        value = read.tensor
    return (known := constant_of(value)) is not None and bool(np.isfinite(known).all())


def _widen_beforehand(product: arith.MulfOp) -> None:
    """The tensor engine takes an f32 only with another, so a half gets a stage that widens it."""
    makers = [factor.owner for factor in product.operands]
    for cast, other in (makers, makers[::-1]):
        if not isinstance(cast, arith.ExtFOp) or not isinstance(other, ReadOp):
            continue
        read, reduction = cast.input.owner, product.parent_op()
        if not isinstance(read, ReadOp) or not isinstance(reduction, ReduceOp):
            continue
        compute = reduction.parent_op()
        assert isinstance(compute, ComputeOp)
        if not read.indices or reduction.yielded != (product.result,) or is_strict(product):
            continue
        axes = {f"i{dim}": size for dim, size in enumerate(shape_of(read.tensor.type))}
        builder, name = Builder.before(compute), fresh_stage(f"{compute.stage.data}.widen", compute)
        inside = builder.inside(wide := builder.insert(ComputeOp(name, axes, [f32])))
        element = inside.value(ReadOp(read.tensor, wide.axes))
        inside.insert(YieldOp([_in_f32(inside, element).value]))
        fallback = read.fallback and FloatAttr(float(array_of(read.fallback)), f32)
        again = ReadOp(wide.results[0], read.indices, fallback)
        replace(cast, [Builder.before(cast).value(again)])


def _add_axis(compute: ComputeOp) -> None:
    """Even a single element needs a loop across the partitions."""
    builder, types = Builder.before(compute), [value.type for value in compute.yielded]
    inside = builder.inside(
        row := builder.insert(ComputeOp(compute.stage.data, {"only": 1}, types))
    )
    inside.insert(YieldOp(copy_ops(body_of(compute), compute.yielded, inside, {})))
    replace(compute, [builder.value(ReshapeOp(result, [])) for result in row.results])
