"""The three ways to run an `irc_tensor.reduce`: as a contraction, by combiners, and as a fold.

A box here has the reducing axes first, so values from outside the reduction broadcast over it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from xdsl.ir import Operation, SSAValue

from irc.backends.reference import boxes, scalars
from irc.backends.reference.boxes import Box, Footprint, Steps, Values
from irc.dialects.elements import Array, dtype_of
from irc.dialects.functions import is_strict
from irc.dialects.scalars import combiner_rounds, identity_of
from irc.dialects.tensor import ReduceOp

_UFUNCS: dict[str, np.ufunc] = {"addf": np.add, "mulf": np.multiply}
_PRODUCTS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("addf",): ("arith.mulf", "arith.negf"),
    ("addi",): ("arith.muli",),
}


class Reduction(ABC):
    footprints: list[Footprint]
    """Those of the arrays that one step holds."""

    ordered: bool
    """Whether the steps must come in row-major order."""

    def __init__(self, op: ReduceOp) -> None:
        self.op, self.rank = op, len(op.axes)
        self.ops = list(op.body.block.ops)[:-1]

    def run(self, values: Values, outer: Box, sizes: Mapping[SSAValue, int]) -> None:
        """Adds the results over `outer` to `values`."""
        totals = [values[initial] for initial in self.op.initial]
        for inner in boxes.boxes_of(self.op, values, sizes):
            box = {**inner, **outer}
            totals = self.step(totals, values | boxes.coordinates(box), box)
        for result, total in zip(self.op.results, totals, strict=True):
            dtype = dtype_of(result.type)
            values[result] = total if total.dtype == dtype else scalars.round_to(total, dtype)

    @abstractmethod
    def step(self, totals: list[Any], values: Values, box: Box) -> list[Any]:
        """The totals once the points of `box` are in them."""

    def spread(self, value: Any, box: Box) -> Array:
        """`value` with a dimension for every axis, and the whole extent of each reducing one."""
        shape = (1,) * (len(box) - value.ndim) + value.shape
        return np.broadcast_to(value, boxes.shape_of_box(box)[: self.rank] + shape[self.rank :])

    def rows(self, value: Any, box: Box) -> Array:
        """`value` with the reducing axes flattened into the first dimension."""
        spread = self.spread(value, box)
        return spread.reshape(-1, *spread.shape[self.rank :])


class Combining(Reduction):
    def __init__(self, op: ReduceOp, footprints: Mapping[SSAValue, Footprint]) -> None:
        super().__init__(op)
        self.body = Steps(self.ops)
        self.ordered = is_strict(op) and any(map(combiner_rounds, op.combiners))
        self.footprints = _footprints_of(self.ops, footprints)
        self.footprints += [footprints[result].union(op.axes) for result in op.results]

    def step(self, totals: list[Any], values: Values, box: Box) -> list[Any]:
        self.body.run(values, box)
        parts = zip(self.op.combiners, totals, self.op.yielded, strict=True)
        return [self._combine(name, total, term, values[term], box) for name, total, term in parts]

    def _combine(self, name: str, total: Any, term: SSAValue, value: Any, box: Box) -> Any:
        combiner = scalars.scalar_function(f"arith.{name}", term.type)
        if not combiner_rounds(name):
            value = self.spread(value, box)
            for _ in range(self.rank):
                value = scalars.combine_along_first_axis(combiner, value)
            return combiner(total, value)
        ufunc = _UFUNCS[name]
        if not self.ordered:
            terms, axes = self.spread(scalars.widen(value), box), tuple(range(self.rank))
            part = ufunc.reduce(terms, axes, np.float64, initial=identity_of(name, term.type))
            return ufunc(total.astype(np.float64), part)
        rows, shape = self.rows(value, box), boxes.shape_of_box(box)[self.rank :]
        if len(rows) <= prod(shape):
            return reduce(combiner, rows, total)
        # Unlike `reduce`, `accumulate` goes in order and rounds at each step.
        parts = np.broadcast_to(total, (1, *shape)), np.broadcast_to(rows, (len(rows), *shape))
        return ufunc.accumulate(np.concatenate(parts))[-1]


class Contraction(Reduction):
    """A sum of products, as one matrix product of two groups of factors."""

    ordered = False

    def __init__(
        self,
        op: ReduceOp,
        footprints: Mapping[SSAValue, Footprint],
        sign: int,
        factors: Sequence[SSAValue],
    ) -> None:
        super().__init__(op)
        ops = boxes.needed_for(self.ops, factors)
        self.body, self.sign = Steps(ops), sign
        spans = {factor: footprints.get(factor, frozenset()).union(op.axes) for factor in factors}
        first, second, *rest = sorted(factors, key=lambda factor: -len(spans[factor]))
        self.groups, reach = ([first], [second]), [spans[first], spans[second]]
        for factor in rest:
            side = len(spans[factor] - reach[1]) < len(spans[factor] - reach[0])
            self.groups[side].append(factor)
            reach[side] |= spans[factor]
        self.footprints = _footprints_of(ops, footprints) + reach

    def step(self, totals: list[Any], values: Values, box: Box) -> list[Any]:
        self.body.run(values, box)
        (total,) = totals
        if self.op.combiners == ("addf",):
            part = self._contract(*self._sides(values, box, np.float64))
            return [total.astype(np.float64) + self.sign * part]
        sides = self._sides(values, box, np.int64)
        bound = prod(max(-int(side.min()), int(side.max())) for side in sides)
        if bound * prod(sides[0].shape[: self.rank]) < 1 << 53:
            # Every partial sum is exact in float64, where NumPy has BLAS.
            sides = [side.astype(np.float64) for side in sides]
        part = self._contract(*sides).astype(np.int64)
        return [scalars.wrap_to(total.astype(np.int64) + part, total.dtype)]

    def _sides(self, values: Values, box: Box, wide: type) -> list[Array]:
        return [
            self.spread(reduce(np.multiply, (values[f].astype(wide) for f in group)), box)
            for group in self.groups
        ]

    def _contract(self, left: Array, right: Array) -> Any:
        left_dims, right_dims = (
            [dim for dim, size in enumerate(side.shape) if size != 1] for side in (left, right)
        )
        kept = sorted({*left_dims, *right_dims} - {*range(self.rank)})
        sums = np.einsum(
            left.squeeze(), left_dims, right.squeeze(), right_dims, kept, optimize=True
        )
        return sums.reshape(np.broadcast_shapes(left.shape, right.shape)[self.rank :])


class Fold(Reduction):
    """Only the ops that depend on the running values go one point at a time."""

    ordered = True

    def __init__(self, op: ReduceOp, footprints: Mapping[SSAValue, Footprint]) -> None:
        super().__init__(op)
        carried = {v for v, footprint in footprints.items() if not footprint.isdisjoint(op.running)}
        serial = [each for each in self.ops if not carried.isdisjoint(each.operands)]
        self.ahead = Steps(each for each in self.ops if carried.isdisjoint(each.operands))
        self.serial = Steps(serial)
        used = {*op.yielded, *(operand for each in serial for operand in each.operands)}
        self.inputs = [v for v in used - carried if v.owner in (op.body.block, *self.ops)]
        self.footprints = [footprints[value].union(op.axes) for value in self.inputs]
        self.footprints += _footprints_of(self.ops, footprints)

    def step(self, totals: list[Any], values: Values, box: Box) -> list[Any]:
        self.ahead.run(values, box)
        inputs = {value: self.rows(values[value], box) for value in self.inputs}
        running, yielded = self.op.running, self.op.yielded
        for point in range(prod(boxes.shape_of_box(box)[: self.rank])):
            values.update(zip(running, totals, strict=True))
            values.update((value, rows[point]) for value, rows in inputs.items())
            self.serial.run(values, {})
            totals = [values[value] for value in yielded]
        return totals


def reduction_of(op: ReduceOp, footprints: Mapping[SSAValue, Footprint]) -> Reduction:
    if not op.combiners:
        return Fold(op, footprints)
    if op.combiners in _PRODUCTS and not (is_strict(op) and combiner_rounds(op.combiners[0])):
        sign, factors = _factors(op)
        if len(factors) > 1:
            return Contraction(op, footprints, sign, factors)
    return Combining(op, footprints)


def _factors(op: ReduceOp) -> tuple[int, list[SSAValue]]:
    """The yielded value as a sign and a product."""
    sign, factors, pending = 1, [], list(op.yielded)
    while pending:
        value = pending.pop()
        owner = value.owner
        if (
            isinstance(owner, Operation)
            and owner.name in _PRODUCTS[op.combiners]
            and owner.parent_op() is op
            and value.has_one_use()
        ):
            sign *= -1 if owner.name == "arith.negf" else 1
            pending += owner.operands
        else:
            factors.append(value)
    return sign, factors


def _footprints_of(
    ops: Sequence[Operation], footprints: Mapping[SSAValue, Footprint]
) -> list[Footprint]:
    return [footprints[result] for op in ops for result in op.results]
