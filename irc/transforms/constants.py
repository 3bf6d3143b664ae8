"""Evaluating at compile time what depends on constants alone."""

from __future__ import annotations

from contextlib import suppress
from math import prod

from xdsl.ir import Operation

from irc.analysis.loops import captured_by
from irc.backends.reference.interpreter import evaluate
from irc.dialects.building import Builder, position_of, replace
from irc.dialects.elements import (
    constant_of,
    element_of,
    tensor_constant,
)
from irc.dialects.layout import LayoutOp
from irc.dialects.tensor import ComputeOp, ReshapeOp, ShapingOp
from irc.errors import Error
from irc.remarks import remark
from irc.transforms.editing import remove_dead_ops
from irc.transforms.fusion import is_rearrangement

_MOST_STEPS = 1 << 26
"""The points of a computation's axes. Compiled code is the faster way to run more."""


def fold_constants(scope: Operation) -> None:
    for op in [op for op in scope.walk() if isinstance(op, ComputeOp | LayoutOp | ReshapeOp)]:
        inputs = {value: constant_of(value) for value in captured_by(op)}
        known = {value: array for value, array in inputs.items() if array is not None}
        is_open = any(isinstance(each, ShapingOp) and each.size_operands for each in op.walk())
        if len(known) < len(inputs) or is_open or not _pays(op):
            continue
        with suppress(Error):  # An assertion that fails is reported when the function runs.
            builder = Builder.before(op)
            arrays = zip(evaluate(op, known), op.result_types, strict=True)
            remark("this depends on constants alone, and is computed now", position_of(op))
            replace(op, [builder.value(tensor_constant(a, element_of(t))) for a, t in arrays])
    remove_dead_ops(scope)


def _pays(op: Operation) -> bool:
    """A fill or a broadcast is better inlined than stored."""
    if not isinstance(op, ComputeOp):
        return True
    steps = prod(op.extents) * prod(op.reduction.extents if op.reduction else ())
    stored = (constant_of(read.tensor) for read in op.reads)
    grows = steps > sum(array.size for array in stored if array is not None and any(array.strides))
    return steps <= _MOST_STEPS and not (grows and is_rearrangement(op))
