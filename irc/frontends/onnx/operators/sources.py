"""Operators whose results are settled at import: constants, ranges and the choice of a branch."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, isfinite
from typing import Literal

import numpy as np
from xdsl.dialects.builtin import f32, f64, i64

from irc.dialects.elements import is_float
from irc.frontends.onnx.emitter import Emitter, Rule
from irc.frontends.onnx.graph import Graph
from irc.frontends.onnx.values import Scalar, Tensor
from irc.frontends.onnx.weights import Weight
from irc.index import Index
from irc.wording import counted


def _constant(
    node: Emitter,
    *,
    value: Weight | None = None,
    sparse_value: Weight | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_int: int | None = None,
    value_ints: Sequence[int] | None = None,
) -> Tensor:
    numbers = [(value_float, f32), (value_floats, f32), (value_int, i64), (value_ints, i64)]
    found = [node.tensor(each.constant()) for each in (value, sparse_value) if each]
    found += [node.constant(np.array(each), type) for each, type in numbers if each is not None]
    node.require(len(found) == 1, f"expected one value, got {len(found)}")
    return found[0]


def _constant_of_shape(node: Emitter, shape: Tensor, *, value: Weight | None = None) -> Tensor:
    sizes = node.integers(shape, "input")
    if value is None:
        return node.fill(sizes, 0, f32)
    return node.fill(sizes, node.number(node.tensor(value.constant()), "value"), value.element)


def _range(node: Emitter, *given: Tensor, stash_type: Literal[1, 11] = 1) -> Tensor:
    """Floats are computed in f64, which is at least as precise as any `stash_type`."""
    start, limit, delta = map(node.number, given, ("start", "limit", "delta"))
    type = given[0].element
    is_valid = delta and isfinite((limit - start) / delta)
    node.require(is_valid, f"cannot count from {start} to {limit} in steps of {delta}")
    count = ceil((limit - start) / delta) if is_float(type) else -int((start - limit) // delta)

    def element(index: Index) -> Scalar:
        steps = node.cursor.position(index, f64 if is_float(type) else i64)
        return (steps * delta + start).astype(type)

    return node.compute([max(count, 0)], element)


def _if(
    node: Emitter, condition: Tensor, *, then_branch: Graph, else_branch: Graph
) -> list[Tensor]:
    results = node.inline(then_branch if node.number(condition, "cond") else else_branch)
    node.require(
        len(results) == node.outputs, f"its branch gives {counted(len(results), 'output')}"
    )
    return results


RULES: dict[str, Rule] = {
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "If": _if,
    "Range": _range,
}
