"""Running a scalar body at many points at once, on boxes small enough to fit in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from irc.backends.reference.accesses import strided_view
from irc.backends.reference.values import function_of
from irc.dialects.elements import Array, array_of
from irc.dialects.tensor import AxesOp, ReadOp
from irc.index import Index

Box = Mapping[SSAValue, range]
"""A range of each axis. Over a box, a value is an array whose last dimensions are these axes."""

Values = dict[SSAValue, Any]
Footprint = frozenset[SSAValue]
"""The block arguments along which a value varies."""

ELEMENTS_IN_MEMORY = 1 << 24
"""How many elements all the values of a body may hold together."""


def footprints_in(compute: AxesOp) -> dict[SSAValue, Footprint]:
    """The footprint of every value that `compute` defines."""
    found: dict[SSAValue, Footprint] = {}
    for op in compute.walk():
        if isinstance(op, AxesOp):
            found |= {argument: frozenset([argument]) for argument in op.body.block.args}
            found |= dict.fromkeys(op.results, frozenset(compute.axes))
        else:
            parts = (found.get(operand, ()) for operand in op.operands)
            found |= dict.fromkeys(op.results, frozenset().union(*parts))
    return found


def box_sizes(
    extents: Mapping[SSAValue, int], footprints: Sequence[Footprint], ordered: Sequence[SSAValue]
) -> dict[SSAValue, int]:
    """Sizes at which values of these footprints fit in memory.

    Of the `ordered` axes, one is cut only when those before it are down to one point, so that
    the boxes follow each other in row-major order.
    """
    sizes = {axis: max(extent, 1) for axis, extent in extents.items()}
    limit = max(ELEMENTS_IN_MEMORY // len(footprints), 1)
    for footprint in dict.fromkeys(footprints):
        axes = [axis for axis in sizes if axis in footprint]
        while prod(sizes[axis] for axis in axes) > limit:
            cut = max(axes, key=sizes.__getitem__)
            if any(sizes[axis] > 1 for axis in ordered if axis in footprint):
                cut = next(axis for axis in ordered if sizes[axis] > 1)
            sizes[cut] = (sizes[cut] + 1) // 2
    return sizes


def extents_of(op: AxesOp, values: Mapping[SSAValue, Any]) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else int(values[size]) for size in op.shape)


def boxes_of(op: AxesOp, values: Values, sizes: Mapping[SSAValue, int]) -> Iterator[Box]:
    return pieces_of(dict(zip(op.axes, map(range, extents_of(op, values)), strict=True)), sizes)


def pieces_of(box: Box, sizes: Mapping[SSAValue, int]) -> Iterator[Box]:
    pieces = [
        [span[start : start + sizes[axis]] for start in range(0, len(span), sizes[axis])]
        for axis, span in box.items()
    ]
    return (dict(zip(box, ranges, strict=True)) for ranges in product(*pieces))


def shape_of_box(box: Box) -> tuple[int, ...]:
    return tuple(map(len, box.values()))


def coordinates(box: Box) -> Values:
    grids = np.ix_(*(np.arange(span.start, span.stop, dtype=np.int64) for span in box.values()))
    return dict(zip(box, grids, strict=True))


def needed_for(ops: Sequence[Operation], wanted: Collection[SSAValue]) -> list[Operation]:
    """The ops that lead to `wanted` or to an assertion, in order."""
    live, found = set(wanted), []
    for op in reversed(ops):
        if not op.results or not live.isdisjoint(op.results):
            live.update(op.operands)
            found.append(op)
    return found[::-1]


class Steps:
    """Straight-line scalar ops."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        self._steps = [
            (op, function_of(op), tuple(op.operands), op.indices if isinstance(op, ReadOp) else ())
            for op in ops
        ]

    def run(self, values: Values, box: Box) -> None:
        """Adds the ops' results to `values`."""
        for op, function, operands, indices in self._steps:
            result = None
            if box and isinstance(op, ReadOp) and all(index.is_linear for index in indices):
                result = _view(op, indices, values, box)
            if result is None:
                result = function(*[values[operand] for operand in operands])
            if op.results:
                values[op.results[0]] = result


def _view(op: ReadOp, indices: Sequence[Index], values: Values, box: Box) -> Array | None:
    others = [variable for variable in op.variables if variable not in box]
    if any(values[variable].size != 1 for variable in others):
        return None
    if others:
        fixed = {variable: values[variable].item() for variable in others}
        indices = [index.substitute(fixed) for index in indices]
    fallback = None if op.fallback is None else array_of(op.fallback)
    return strided_view(values[op.source], indices, box, fallback)
