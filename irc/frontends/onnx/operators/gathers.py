"""Operators that read elements at the positions that another tensor holds."""

from __future__ import annotations

import numpy as np
from xdsl.dialects.builtin import i64

from irc.dialects.elements import Array
from irc.frontends.onnx.emitter import Emitter, Rule, replaced, resized
from irc.frontends.onnx.operators.movement import sliced_along
from irc.frontends.onnx.values import Scalar, Tensor
from irc.index import Index


def _positions(node: Emitter, indices: Tensor, size: int) -> Tensor:
    """`indices` into `size` elements, checked, and with negative ones counted from the end."""
    problem = f"is out of range for an axis of size {size}"
    if (known := node.known(indices)) is not None:
        known = known.astype(np.int64)
        for index in known[(known < -size) | (known >= size)].flat[:1]:
            node.require(False, f"the index {index} {problem}")
        return node.constant(np.where(known < 0, known + size, known), i64)

    def position(given: Scalar) -> Scalar:
        index = given.astype(i64)
        node.require_when_run((index >= -size) & (index < size), f"an index {problem}")
        return (index < 0).choose(index + size, index)

    return node.map(position, indices, part="indices")


def _as_range(positions: Array) -> range | None:
    flat = positions.ravel()
    step = int(flat[1] - flat[0]) if flat.size > 1 else 1
    if not flat.size or not step or (np.diff(flat) != step).any():
        return None
    return range(int(flat[0]), int(flat[-1]) + step, step)


def gathered(node: Emitter, x: Tensor, positions: Tensor, axis: int) -> Tensor:
    """The slices of `x` at `positions`, which are in range."""
    shape, end = resized(x.shape, axis, *positions.shape), axis + positions.rank
    known = node.known(positions)
    if known is not None and (part := _as_range(known)):
        return node.reshape(sliced_along(node, x, axis, part), shape)
    return node.compute(
        shape, lambda *at: x[*at[:axis], positions[at[axis:end]].as_index(), *at[end:]]
    )


def _gather(node: Emitter, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    axis = node.axis(axis, x.rank)
    return gathered(node, x, _positions(node, indices, x.shape[axis]), axis)


def _gather_elements(node: Emitter, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    axis = node.axis(axis, x.rank)
    others = zip(resized(indices.shape, axis), resized(x.shape, axis), strict=False)
    fits = indices.rank == x.rank and all(part <= whole for part, whole in others)
    node.require(fits, f"indices of shape {list(indices.shape)} do not fit {list(x.shape)}")
    positions = _positions(node, indices, x.shape[axis])
    return node.compute(indices.shape, lambda *at: x[replaced(at, axis, positions[at].as_index())])


def _gather_nd(node: Emitter, x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    problem = f"indices of shape {list(indices.shape)} do not fit {list(x.shape)}"
    node.require(0 <= batch_dims < min(indices.rank, x.rank), problem)
    last, depth = indices.rank - 1, indices.shape[-1]
    same_batch = indices.shape[:batch_dims] == x.shape[:batch_dims]
    node.require(same_batch and 1 <= depth <= x.rank - batch_dims, problem)
    columns = [
        _positions(node, sliced_along(node, indices, last, range(n, n + 1)), size)
        for n, size in enumerate(x.shape[batch_dims : batch_dims + depth])
    ]

    def element(*at: Index) -> Scalar:
        found = (column[*at[:last], 0].as_index() for column in columns)
        return x[*at[:batch_dims], *found, *at[last:]]

    return node.compute([*indices.shape[:-1], *x.shape[batch_dims + depth :]], element)


RULES: dict[str, Rule] = {
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
}
