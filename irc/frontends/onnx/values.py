"""Tensors and scalars as rules see them. Using one emits an op where the function now ends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isfinite, prod

import numpy as np
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import (
    INDEX,
    dtype_of,
    element_of,
    is_float,
    scalar_attribute,
    scalar_constant,
    shape_of,
)
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import TestOp, value_of
from irc.dialects.tensor import ReadOp
from irc.frontends.builder.dtypes import OPERATIONS, conversions
from irc.frontends.onnx.problems import Problem
from irc.index import Index

Subscripts = Sequence[Index | int]


class Cursor:
    """Where ops go: in the function, or in the innermost body that is being built."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.builder = self.builder, Builder(block, self.builder.location)
        try:
            yield
        finally:
            self.builder = outer

    def scalar(self, op: Operation) -> Scalar:
        return Scalar(self, self.builder.value(op))

    def number(self, number: float, element: Attribute) -> Scalar:
        return self.scalar(scalar_constant(_rounded(number, element), element))

    def position(self, index: Index, element: Attribute) -> Scalar:
        """The value of an index expression."""
        return Scalar(self, value_of(self.builder, index)).astype(element)

    def test(self, *non_negative: Index) -> Scalar:
        return self.scalar(TestOp(non_negative))


class Tensor:
    def __init__(self, cursor: Cursor, value: SSAValue) -> None:
        self._cursor, self.value = cursor, value
        self.shape, self.element = shape_of(value.type), element_of(value.type)
        self.rank, self.size = len(self.shape), prod(self.shape)

    def read(self, indices: Subscripts, otherwise: float | None = None) -> Scalar:
        """One element, or `otherwise` outside the tensor."""
        if otherwise is None:
            return self._cursor.scalar(ReadOp(self.value, indices))
        fallback = scalar_attribute(_rounded(otherwise, self.element), self.element)
        return self._cursor.scalar(ReadOp(self.value, indices, fallback))

    def __getitem__(self, indices: Subscripts | Index) -> Scalar:
        return self.read([indices] if isinstance(indices, Index) else indices)


class Scalar:
    """One number in a body. A Python number beside it takes its type."""

    def __init__(self, cursor: Cursor, value: SSAValue) -> None:
        self._cursor, self.value, self.element = cursor, value, value.type

    @property
    def is_float(self) -> bool:
        return is_float(self.element)

    def like(self, other: Operand) -> Scalar:
        return other if isinstance(other, Scalar) else self._cursor.number(other, self.element)

    def apply(self, operation: str, *others: Operand) -> Scalar:
        """A row of the builder's `OPERATIONS`, or else the op of that name."""
        spelling = OPERATIONS[operation].on(self.element) if operation in OPERATIONS else operation
        assert spelling is not None, "the operator's schema rules this type out"
        name, _, predicate = spelling.partition(" ")
        operands = [self.value, *(self.like(other).value for other in others)]
        return self._cursor.scalar(scalar_op(name, operands, predicate=predicate or None))

    def astype(self, element: Attribute) -> Scalar:
        if element == i1 and self.element != i1:
            return self.apply("not_equal", 0)
        result = self
        for name, type in conversions(self.element, element):
            result = self._cursor.scalar(scalar_op(name, [result.value], type))
        return result

    def as_index(self) -> Index:
        return Index.of(self.astype(INDEX).value)

    def choose(self, then: Operand, otherwise: Operand) -> Scalar:
        typed = then if isinstance(then, Scalar) else otherwise
        assert isinstance(typed, Scalar)
        return self.apply("arith.select", typed.like(then), typed.like(otherwise))

    def clip(self, low: Operand | None, high: Operand | None) -> Scalar:
        """NaN stays. A comparison and a select are cheaper than `maximumf`, which orders zeros."""
        result = self
        if low is not None:
            result = (result < low).choose(low, result)
        return result if high is None else (result > high).choose(high, result)

    def __add__(self, other: Operand) -> Scalar:
        return self.apply("add", other)

    def __sub__(self, other: Operand) -> Scalar:
        return self.apply("subtract", other)

    def __mul__(self, other: Operand) -> Scalar:
        return self.apply("multiply", other)

    def __truediv__(self, other: Operand) -> Scalar:
        """Integers round towards zero."""
        return self.apply("arith.divf" if self.is_float else "arith.divsi", other)

    def __rtruediv__(self, other: float) -> Scalar:
        return self.like(other) / self

    def __neg__(self) -> Scalar:
        return self.apply("arith.negf") if self.is_float else self.like(0) - self

    def __abs__(self) -> Scalar:
        return self.apply("absolute")

    def __lt__(self, other: Operand) -> Scalar:
        return self.apply("less", other)

    def __le__(self, other: Operand) -> Scalar:
        return self.apply("less_equal", other)

    def __gt__(self, other: Operand) -> Scalar:
        return self.apply("greater", other)

    def __ge__(self, other: Operand) -> Scalar:
        return self.apply("greater_equal", other)

    def __and__(self, other: Operand) -> Scalar:
        return self.apply("and", other)

    def __or__(self, other: Operand) -> Scalar:
        return self.apply("or", other)

    def __invert__(self) -> Scalar:
        return self.apply("xor", -1)


Operand = Scalar | float


def _rounded(number: float, element: Attribute) -> float:
    if not is_float(element):
        if not isfinite(number):
            raise Problem(f"{number} is not an integer")
        return number
    with np.errstate(over="ignore"):
        return float(np.array(float(number)).astype(dtype_of(element)))
