"""Folding the constants that scale a sum of products, as batch norm does, into its weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64
from xdsl.ir import SSAValue

from irc.analysis.bounds import is_static
from irc.analysis.contractions import Contraction, contraction_of
from irc.dialects.building import Builder, error_at
from irc.dialects.elements import Array, constant_of, dtype_of, shape_of, tensor_constant
from irc.dialects.tensor import ComputeOp
from irc.transforms.constants import constant_parts, read_table
from irc.transforms.editing import erase_unused, remove_dead_ops


@dataclass(frozen=True)
class Scaling:
    """`value` is the bare sum times `scale`, plus `shift`. Both are tables over the axes."""

    contraction: Contraction
    value: SSAValue
    scale: Array
    shift: Array


def scaling_of(compute: ComputeOp) -> Scaling | None:
    """The longest chain of arithmetic with constants that follows the sum, if it multiplies."""
    found = contraction_of(compute)
    if found is None or found.reduction.results[0].type not in (f32, f64):
        return None
    parts = constant_parts(compute)
    (value,), (initial,) = found.reduction.results, found.reduction.initial
    if initial not in parts or constant_of(found.weights.tensor) is None:
        return None
    along = {index.variable for index in found.weights.indices}
    scale, shift, longest = np.ones([1] * len(compute.axes)), parts[initial].astype(float), None
    while (op := value.get_user_of_unique_use()) is not None and len(op.operands) == 2:
        is_first = op.operands[0] is value
        if (other := parts.get(op.operands[is_first])) is None:
            break
        if any(n > 1 and a not in along for a, n in zip(compute.axes, other.shape, strict=True)):
            break
        with np.errstate(all="ignore"):
            match op:
                case arith.AddfOp():
                    shift = shift + other
                case arith.SubfOp() if is_first:
                    shift = shift - other
                case arith.MulfOp():
                    scale, shift = scale * other, shift * other
                case arith.DivfOp() if is_first:
                    scale, shift = scale / other, shift / other
                case _:
                    break
        (value,) = op.results
        longest = Scaling(found, value, scale, shift)
    return longest if longest and (scale != 1).any() and is_static(found.weights) else None


def fold_scales(compute: ComputeOp) -> None:
    """The shift becomes the sum's initial value."""
    refusal = f"cannot fold scales into '{compute.stage.data}'"
    if (scaling := scaling_of(compute)) is None:
        reason = "it is no sum of products with constant weights, which constants then multiply"
        raise error_at(compute, f"{refusal}: {reason}")
    reduction, read = scaling.contraction.reduction, scaling.contraction.weights
    old, element = read.tensor, read.result.type
    weights = constant_of(old)
    assert weights is not None
    with np.errstate(all="ignore"):
        scale = _along_weights(scaling, compute).astype(dtype_of(element))
        weights, shift = weights * scale, scaling.shift.astype(dtype_of(element))
    if not (_is_moderate(scale) and np.isfinite(weights).all() and np.isfinite(shift).all()):
        raise error_at(compute, f"{refusal}: the new weights could overflow or underflow")
    read.operands[0] = Builder.before(compute).value(
        tensor_constant(weights, element), old.name_hint
    )
    reduction.operands[0] = read_table(Builder.before(reduction), compute, shift, element)
    scaling.value.replace_all_uses_with(reduction.results[0])
    remove_dead_ops(compute)
    erase_unused(old)


def _along_weights(scaling: Scaling, compute: ComputeOp) -> Array:
    """The scales, in a shape that broadcasts with the weights."""
    read, scale = scaling.contraction.weights, scaling.scale
    variables, shape = [index.variable for index in read.indices], shape_of(read.tensor.type)
    subscripts: list[Array | int] = [0] * scale.ndim
    for axis, size in zip(compute.axes, scale.shape, strict=True):
        if size > 1:
            dim = variables.index(axis)
            positions = np.arange(shape[dim]).clip(max=size - 1)
            subscripts[axis.index] = positions.reshape(-1, *[1] * (len(shape) - dim - 1))
    return np.asarray(scale[tuple(subscripts)])


def _is_moderate(scale: Array) -> bool:
    """Whether every scale is zero, or leaves a weight of ordinary size well inside the range."""
    least = np.sqrt(np.finfo(scale.dtype).smallest_normal)
    return bool((((abs(scale) > least) & (abs(scale) < 1 / least)) | (scale == 0)).all())
