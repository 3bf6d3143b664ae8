"""Making the factors of an integer sum signed bytes, for engines that multiply nothing else.

A factor that spans at most 256 values is a byte and an offset. Over n terms, even if they wrap:

    Σ (a + p)(b + q)  =  Σ ab  +  p Σ b  +  q Σ a  +  n p q
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, i8, i16, i32, i64
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Attribute, SSAValue

from irc.analysis.bounds import is_safe
from irc.analysis.loops import captured_by
from irc.analysis.magnitudes import range_of
from irc.dialects.building import Builder, error_at, ops_of, replace
from irc.dialects.elements import (
    array_of,
    constant_of,
    dtype_of,
    element_of,
    is_dynamic,
    scalar_attribute,
    scalar_constant,
    shape_of,
    tensor_constant,
)
from irc.dialects.scalars import scalar_op
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, YieldOp
from irc.errors import Error
from irc.transforms.editing import copy_ops, fresh_stage, needed_for, remove_dead_ops
from irc.transforms.fusion import keep

_LOWEST, _HIGHEST = -128, 127


@dataclass(frozen=True)
class _Factor:
    """A signed byte, plus `shift`, with each of `zero_points` then applied by the op it names."""

    read: ReadOp
    shift: int
    zero_points: tuple[tuple[str, SSAValue], ...]


def narrow_factors(compute: ComputeOp) -> None:
    """Has the sum multiply bytes, and puts what their offsets add into its initial value.

    `NAME.bytes` narrows an operand, and `NAME.sums` sums one that meets the other's offset.
    """
    reduction = compute.reduction
    if reduction is None or reduction.combiners != ("addi",):
        raise _refusal(compute, "expected a sum of integers")
    product, wide = reduction.yielded[0].owner, reduction.results[0].type
    if not isinstance(product, arith.MuliOp) or wide not in (i16, i32, i64):
        raise _refusal(compute, "expected products that are wider than a byte")
    is_static = DYNAMIC_INDEX not in (*compute.extents, *reduction.extents)
    if not is_static or any(is_dynamic(read.tensor.type) for read in compute.reads):
        raise _refusal(compute, "expected static sizes")
    if ops_of(compute, AssertOp) or not all(map(is_safe, compute.reads)):
        raise _refusal(compute, "it makes checks when it runs")
    factors = [_factor_of(value, compute, reduction) for value in product.operands]

    before, inside = Builder.before(reduction), Builder.before(product)
    p, q = (_offset_of(factor, reduction, before) for factor in factors)
    a, b = (inside.value(_read_bytes(factor, compute)) for factor in factors)
    widened = [inside.value(scalar_op("arith.extsi", [byte], wide)) for byte in (a, b)]
    replace(product, [_apply(inside, "muli", *widened)])

    pairs = zip((p, q), widened[::-1], strict=True)
    parts = [
        _apply(before, "muli", offset, before.value(_read_sums(other, compute, reduction)))
        for offset, other in pairs
        if offset is not None
    ]
    if p is not None and q is not None:
        count = _number(before, prod(reduction.extents), wide)
        parts.append(_apply(before, "muli", _apply(before, "muli", p, q), count))
    for part in parts:
        reduction.operands[0] = _apply(before, "addi", reduction.initial[0], part)
    remove_dead_ops(compute)


def _factor_of(value: SSAValue, compute: ComputeOp, reduction: ReduceOp) -> _Factor:
    zero_points = []
    while isinstance(op := value.owner, arith.AddiOp | arith.SubiOp):
        if not _is_invariant(op.rhs, reduction):
            break
        zero_points.append((op.name.removeprefix("arith."), op.rhs))
        value = op.lhs
    read = op.input.owner if isinstance(op, arith.ExtSIOp | arith.ExtUIOp) else op
    if not isinstance(read, ReadOp) or read.result.type not in (i8, i16, i32, i64):
        raise _refusal(compute, "expected each factor to be a read, less any zero point")
    if not {*compute.axes, *reduction.axes} >= {*read.variables}:
        raise _refusal(compute, "expected subscripts that depend on its axes alone")
    low, high = range_of(value)
    if high - low > _HIGHEST - _LOWEST:
        raise _refusal(compute, f"one may be anything from {low} to {high}")
    shift = 0 if low >= _LOWEST and high <= _HIGHEST else int(low) - _LOWEST
    return _Factor(read, shift, tuple(zero_points))


def _is_invariant(value: SSAValue, reduction: ReduceOp) -> bool:
    ops = needed_for([value], reduction)
    return {*reduction.axes}.isdisjoint(used for op in ops for used in captured_by(op))


def _offset_of(factor: _Factor, reduction: ReduceOp, before: Builder) -> SSAValue | None:
    if not factor.shift and not factor.zero_points:
        return None
    offset = _number(before, factor.shift, reduction.results[0].type)
    for name, value in factor.zero_points:
        (outside,) = copy_ops(needed_for([value], reduction), [value], before, {})
        offset = _apply(before, name, offset, outside)
    return offset


def _read_bytes(factor: _Factor, compute: ComputeOp) -> ReadOp:
    """Only low bytes matter to a difference that fits one, so signs and widths do not."""
    read, shift = factor.read, _wrapped(factor.shift, i8)
    outside = None if read.fallback is None else int(array_of(read.fallback)) - shift
    fallback = None if outside is None else scalar_attribute(_wrapped(outside, i8), i8)
    return ReadOp(_bytes_of(read.tensor, shift, compute), read.indices, fallback)


def _bytes_of(tensor: SSAValue, shift: int, compute: ComputeOp) -> SSAValue:
    builder, is_wide = Builder.before(compute), element_of(tensor.type) != i8
    if not is_wide and not shift:
        return tensor
    if (array := constant_of(tensor)) is not None:
        return builder.value(
            tensor_constant(np.subtract(array.astype(np.int8), np.int8(shift)), i8)
        )
    axes = {f"d{dim}": size for dim, size in enumerate(shape_of(tensor.type))}
    stage = _stage_before(compute, "bytes", axes, i8)
    inside = builder.inside(stage)
    byte = inside.value(ReadOp(tensor, stage.axes))
    if is_wide:
        byte = inside.value(scalar_op("arith.trunci", [byte], i8))
    if shift:
        byte = _apply(inside, "subi", byte, _number(inside, shift, i8))
    inside.insert(YieldOp([byte]))
    return stage.results[0]


def _read_sums(term: SSAValue, compute: ComputeOp, reduction: ReduceOp) -> ReadOp:
    """The sum of `term` over the reduction's axes, from a stage with its other axes."""
    ops = needed_for([term], reduction)
    axes = [axis for axis in compute.axes if any(axis in op.operands for op in ops)]
    sizes = {compute.names[axis.index]: compute.extents[axis.index] for axis in axes}
    stage = _stage_before(compute, "sums", sizes, term.type)
    outer = Builder(stage.body.block, compute.location)
    summed = dict(zip(reduction.names, reduction.extents, strict=True))
    total = outer.insert(ReduceOp(summed, [_number(outer, 0, term.type)], ["addi"]))
    point = dict(zip([*axes, *reduction.axes], [*stage.axes, *total.axes], strict=True))
    inner = outer.inside(total)
    inner.insert(YieldOp(copy_ops(ops, [term], inner, point)))
    outer.insert(YieldOp(total.results))
    return ReadOp(stage.results[0], axes)


def _stage_before(
    compute: ComputeOp, role: str, axes: dict[str, int], element: Attribute
) -> ComputeOp:
    name = fresh_stage(f"{compute.stage.data}.{role}", compute)
    keep(stage := Builder.before(compute).insert(ComputeOp(name, axes, [element])))
    return stage


def _apply(builder: Builder, name: str, *operands: SSAValue) -> SSAValue:
    return builder.value(scalar_op(f"arith.{name}", operands))


def _number(builder: Builder, number: int, type: Attribute) -> SSAValue:
    return builder.value(scalar_constant(_wrapped(number, type), type))


def _wrapped(number: int, type: Attribute) -> int:
    half = 1 << 8 * dtype_of(type).itemsize - 1
    return int((number + half) % (2 * half) - half)


def _refusal(compute: ComputeOp, reason: str) -> Error:
    return error_at(compute, f"cannot narrow the factors of '{compute.stage.data}': {reason}")
