"""Working out at compile time the subscripts that a body computes from one axis."""

from __future__ import annotations

import numpy as np
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from irc.analysis.loops import captured_by
from irc.backends.reference.interpreter import evaluate
from irc.dialects.building import Builder, erase
from irc.dialects.elements import INDEX, Array, constant_of, shape_of, tensor_constant
from irc.dialects.sizes import IndexOp
from irc.dialects.tensor import AxesOp, ComputeOp, ReadOp, YieldOp
from irc.errors import Error
from irc.index import Index
from irc.transforms.editing import copy_ops, remove_dead_ops

_LONGEST_AXIS = 1 << 16
_LARGEST_DIVISOR = 32

_Tables = dict[tuple[Block | None, bytes], SSAValue]
"""Equal tables in a block are one, so that fusion can merge their reads."""


def resolve_subscripts(scope: Operation) -> None:
    """Each becomes an index expression if one fits, and otherwise a read of a constant table."""
    tables: _Tables = {}
    for compute in [op for op in scope.walk() if isinstance(op, ComputeOp)]:
        for read in compute.reads:
            pairs = zip(read.indices, shape_of(read.tensor.type), strict=True)
            indices = [_resolved(index, size, read, compute, tables) for index, size in pairs]
            if indices != list(read.indices):
                read.set_indices(indices)
    remove_dead_ops(scope)


def _resolved(index: Index, size: int, read: ReadOp, compute: ComputeOp, tables: _Tables) -> Index:
    """A subscript that leaves its tensor stays as it is, and fails when it runs."""
    ops, extents = _sources(index, compute)
    moving = [axis for axis, extent in extents.items() if extent != 1]
    if not ops or len(moving) > 1 or not all(0 < n <= _LONGEST_AXIS for n in extents.values()):
        return index
    values = _values(index, ops, extents, compute)
    if values is None or values.min() < 0 or values.max() >= size:
        return index
    position = Index.of(moving[0]) if moving else Index()
    if (fitted := _fit(values, position)) is not None:
        return fitted
    if len(ops) == 1:
        return index
    if (key := (compute.parent, values.tobytes())) not in tables:
        tables[key] = Builder.before(compute).value(tensor_constant(values, INDEX), "positions")
    return Index.of(Builder.before(read).value(ReadOp(tables[key], [position])))


def _sources(index: Index, compute: ComputeOp) -> tuple[list[Operation], dict[SSAValue, int]]:
    """The ops in `compute` that `index` needs, in order, and the extents of the axes that they use.

    What depends on a reduction's values has no ops.
    """
    needed: set[object] = set(index.variables)
    ops: list[Operation] = []
    if all(isinstance(value, BlockArgument) for value in needed):
        return [], {}
    extents: dict[SSAValue, int] = {}
    for op in reversed(list(compute.walk())):
        if isinstance(op, AxesOp):
            if not needed.isdisjoint([*op.results, *op.body.block.args[len(op.axes) :]]):
                return [], {}
            extents |= {a: n for a, n in zip(op.axes, op.extents, strict=True) if a in needed}
        elif not needed.isdisjoint(op.results):
            needed.update(op.operands)
            ops.append(op)
    return ops[::-1], extents


def _values(
    index: Index, ops: list[Operation], extents: dict[SSAValue, int], near: ComputeOp
) -> Array | None:
    """`index` at each point of its axis, unless that takes more than constants."""
    length = max(extents.values(), default=1)
    table = Builder(Block(), near.location).insert(ComputeOp("table", {"i": length}, [INDEX]))
    inside, axis = Builder(table.body.block, near.location), Index.of(table.axes[0])
    points = {value: axis if extent > 1 else Index() for value, extent in extents.items()}
    stand_in = IndexOp(index)
    inside.insert(YieldOp(copy_ops([*ops, stand_in], stand_in.results, inside, points)))
    stand_in.erase()
    inputs = {value: constant_of(value) for value in captured_by(table)}
    known = {value: array for value, array in inputs.items() if array is not None}
    try:
        return np.asarray(evaluate(table, known)[0]) if len(known) == len(inputs) else None
    except Error:
        return None
    finally:
        erase(table)


def _fit(values: Array, position: Index) -> Index | None:
    """(step * position + start) floordiv divisor, if that gives exactly `values`."""
    if len(values) == 1:
        return Index.of(int(values[0]))
    points = np.arange(len(values))
    for divisor in range(1, min(len(values) - 1, _LARGEST_DIVISOR) + 1):
        step = int(values[divisor] - values[0])
        start = int((divisor * values - step * points).max())
        if np.array_equal((step * points + start) // divisor, values):
            return (position * step + start) // divisor
    return None
