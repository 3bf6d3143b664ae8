"""`irc_vector`: vectors of any length, in one or two dimensions.

In an index expression `lane` is the position along a vector's last dimension, and `row` along the
first of two. A back end cuts vectors into its own registers, and masks a last, partial one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import prod

from xdsl.dialects.builtin import StringAttr, VectorType, i1
from xdsl.ir import Attribute, Block, Dialect, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import MemoryWriteEffect, Pure

from irc.dialects.affine import LoadLike, WriteLike
from irc.dialects.base import Op
from irc.dialects.elements import INDEX, element_of, is_float, shape_of, vector_of
from irc.dialects.indexed import IndexedOp, Lane, Scalar, Subscript, require
from irc.dialects.scalars import PREDICATES, SCALAR_OPS, combiner_fits, predicate_of, scalar_op
from irc.limits import MAX_VECTOR_ELEMENTS


def lanes_of(type: Attribute) -> dict[Lane, int]:
    shape = shape_of(type)
    require(isinstance(type, VectorType) and len(shape) in (1, 2), "expected a 1-D or 2-D vector")
    require(
        0 < prod(shape) <= MAX_VECTOR_ELEMENTS, f"a vector has 1 to {MAX_VECTOR_ELEMENTS} elements"
    )
    return dict(zip(list(Lane)[-len(shape) :], shape, strict=True))


@irdl_op_definition
class LoadOp(LoadLike):
    """An element of a buffer for each lane. With `else`, lanes outside it give that constant.

    %0 = irc_vector.load %a[%i, %j + lane] else 0.0 : memref<4x8xf32>, vector<8xf32>
    """

    name = "irc_vector.load"

    def __init__(
        self,
        buffer: SSAValue,
        indices: Iterable[Subscript],
        shape: Sequence[int],
        fallback: Scalar | None = None,
    ) -> None:
        type = vector_of(element_of(buffer.type), shape)
        super().__init__([buffer], indices, [type], otherwise=fallback)

    @property
    def lanes(self) -> Mapping[Lane, int]:
        return lanes_of(self.result.type)


@irdl_op_definition
class StoreOp(WriteLike):
    """Writes each lane to a buffer, in row-major order.

    irc_vector.store %0, %a[%i + row, lane] : memref<4x8xf32>, vector<2x8xf32>
    """

    name = "irc_vector.store"
    traits = traits_def(MemoryWriteEffect())

    def __init__(self, value: SSAValue, buffer: SSAValue, indices: Iterable[Subscript]) -> None:
        super().__init__([value, buffer], indices)

    @property
    def lanes(self) -> Mapping[Lane, int]:
        return lanes_of(self.value.type)


class _LaneExpressions(IndexedOp):
    variables = var_operand_def()
    result = result_def(VectorType)
    traits = traits_def(Pure())

    @property
    def lanes(self) -> Mapping[Lane, int]:
        return lanes_of(self.result.type)


@irdl_op_definition
class IndexOp(_LaneExpressions):
    """The value of an index expression in each lane.

    %0 = irc_vector.index %i * 8 + lane : vector<8xindex>
    """

    name = "irc_vector.index"

    def __init__(self, index: Subscript, shape: Sequence[int]) -> None:
        super().__init__([], [index], [vector_of(INDEX, shape)])

    def verify_(self) -> None:
        super().verify_()
        require(len(self.expressions.data) == 1, "expected one expression")
        require(element_of(self.result.type) == INDEX, "expected a vector of index")


@irdl_op_definition
class TestOp(_LaneExpressions):
    """Whether no expression is negative, in each lane.

    %mask = irc_vector.test %j + lane <= 12 : vector<8xi1>
    """

    name = "irc_vector.test"

    def __init__(self, non_negative: Iterable[Subscript], shape: Sequence[int]) -> None:
        super().__init__([], non_negative, [vector_of(i1, shape)])

    def verify_(self) -> None:
        super().verify_()
        require(element_of(self.result.type) == i1, "expected a vector of i1")


@irdl_op_definition
class SplatOp(Op):
    """A scalar in every lane.

    %1 = irc_vector.splat %0 : vector<8xf32>
    """

    name = "irc_vector.splat"
    scalar = operand_def()
    result = result_def(VectorType)
    traits = traits_def(Pure())

    def __init__(self, scalar: SSAValue, shape: Sequence[int]) -> None:
        super().__init__(operands=[scalar], result_types=[vector_of(scalar.type, shape)])

    def verify_(self) -> None:
        lanes_of(self.result.type)
        element = element_of(self.result.type)
        require(self.scalar.type == element, f"expected {element}, got {self.scalar.type}")


@irdl_op_definition
class MapOp(Op):
    """Applies a scalar `arith` or `math` op to each lane. The type is the result's.

    %2 = irc_vector.map arith.addf(%0, %1) : vector<8xf32>
    %3 = irc_vector.map arith.cmpf ugt(%2, %0) : vector<8xi1>
    """

    name = "irc_vector.map"
    function = prop_def(StringAttr)
    predicate = opt_prop_def(StringAttr)
    arguments = var_operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())

    def __init__(
        self,
        function: str,
        arguments: Sequence[SSAValue],
        type: Attribute,
        predicate: str | None = None,
    ) -> None:
        super().__init__(
            operands=[arguments],
            result_types=[type],
            properties={
                "function": StringAttr(function),
                "predicate": None if predicate is None else StringAttr(predicate),
            },
        )

    def verify_(self) -> None:
        function, predicate, type = self.function.data, predicate_of(self), self.result.type
        require(function in SCALAR_OPS, f"'{function}' is not a scalar op")
        require(predicate in PREDICATES.get(function, [None]), "the predicate does not fit")
        lanes = lanes_of(type)
        require(all(lanes_of(t) == lanes for t in self.operand_types), "the shapes differ")
        _verify_scalar(
            function, (*map(element_of, self.operand_types),), element_of(type), predicate
        )


@cache
def _verify_scalar(
    function: str, operands: tuple[Attribute, ...], result: Attribute, predicate: str | None
) -> None:
    scalar_op(function, Block(arg_types=operands).args, result, predicate).verify_()


@irdl_op_definition
class FmaOp(Op):
    """`a * b + c`, rounded once where the machine can.

    %3 = irc_vector.fma %a, %b, %c : vector<8xf32>
    """

    name = "irc_vector.fma"
    a = operand_def(VectorType)
    b = operand_def(VectorType)
    c = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())

    def __init__(self, a: SSAValue, b: SSAValue, c: SSAValue) -> None:
        super().__init__(operands=[a, b, c], result_types=[c.type])

    def verify_(self) -> None:
        type = self.result.type
        require(is_float(type) and {*self.operand_types} == {type}, "expected one float type")


@irdl_op_definition
class TransposeOp(Op):
    """Swaps rows and lanes. The type is the result's.

    %1 = irc_vector.transpose %0 : vector<8x4xf32>
    """

    name = "irc_vector.transpose"
    source = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())

    def __init__(self, source: SSAValue) -> None:
        super().__init__(operands=[source], result_types=[_transposed(source.type)])

    def verify_(self) -> None:
        require(len(lanes_of(self.source.type)) == 2, "expected a 2-D vector")
        expected = _transposed(self.source.type)
        require(self.result.type == expected, f"expected the result type {expected}")


@irdl_op_definition
class ReduceOp(Op):
    """Combines all lanes, in any order. The type is the operand's.

    %sum = irc_vector.reduce addf %0 : vector<8xf32>
    """

    name = "irc_vector.reduce"
    combiner = prop_def(StringAttr)
    source = operand_def(VectorType)
    result = result_def()
    traits = traits_def(Pure())

    def __init__(self, combiner: str, source: SSAValue) -> None:
        super().__init__(
            operands=[source],
            result_types=[element_of(source.type)],
            properties={"combiner": StringAttr(combiner)},
        )

    def verify_(self) -> None:
        combiner, type = self.combiner.data, element_of(self.source.type)
        require(self.result.type == type, f"expected the result type {type}")
        require(combiner_fits(combiner, type), f"'{combiner}' is not a combiner of {type}")


def _transposed(type: Attribute) -> Attribute:
    return vector_of(element_of(type), shape_of(type)[::-1])


IrcVector = Dialect(
    "irc_vector", [LoadOp, StoreOp, IndexOp, TestOp, SplatOp, MapOp, FmaOp, TransposeOp, ReduceOp]
)
