"""Operators that read a shape, or change nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.dialects.builtin import i64

from irc.frontends.onnx.emitter import Emitter, Rule
from irc.frontends.onnx.values import Tensor


def _shape(node: Emitter, x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return node.constant(np.array(x.shape[start:end]), i64)


def _size(node: Emitter, x: Tensor) -> Tensor:
    return node.constant(np.array(x.size), i64)


def _identity(node: Emitter, x: Tensor) -> Tensor:
    return x


def _reshape(node: Emitter, x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    sizes = node.integers(shape, "shape")
    problem = f"cannot reshape {list(x.shape)} to {sizes}"
    if not allowzero:
        node.require(0 not in sizes[x.rank :], problem)
        sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
    if sizes.count(-1) == 1 and 0 not in sizes:
        sizes[sizes.index(-1)] = x.size // abs(prod(sizes))
    node.require(min(sizes, default=0) >= 0 and prod(sizes) == x.size, problem)
    return node.reshape(x, sizes)


def _flatten(node: Emitter, x: Tensor, *, axis: int = 1) -> Tensor:
    axis = axis if axis == x.rank else node.axis(axis, x.rank)
    return node.reshape(x, [prod(x.shape[:axis]), prod(x.shape[axis:])])


def _squeeze(
    node: Emitter, x: Tensor, given: Tensor | None = None, *, axes: Sequence[int] | None = None
) -> Tensor:
    units = [axis for axis, size in enumerate(x.shape) if size == 1]
    chosen = node.axes(node.integers(given or (units if axes is None else axes), "axes"), x.rank)
    node.require(
        {*chosen} <= {*units}, f"the axes {chosen} of {list(x.shape)} are not all of size 1"
    )
    return node.reshape(x, [size for axis, size in enumerate(x.shape) if axis not in chosen])


def _unsqueeze(
    node: Emitter, x: Tensor, given: Tensor | None = None, *, axes: Sequence[int] = ()
) -> Tensor:
    new, sizes = node.integers(given or axes, "axes"), list(x.shape)
    for axis in sorted(node.axes(new, x.rank + len(new))):
        sizes.insert(axis, 1)
    return node.reshape(x, sizes)


RULES: dict[str, Rule] = {
    "Flatten": _flatten,
    "Identity": _identity,
    "Reshape": _reshape,
    "Shape": _shape,
    "Size": _size,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
}
