"""Sizes that are known only at run time, and the ops of `irc_affine` that speak of them.

An op that makes a tensor or a buffer takes an index operand for each `?`. So every size leads back
to a `dim` of an argument, or to some other index value, and equal sizes have equal expressions.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, NoneAttr, TensorType, i1
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.irdl import (
    base,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from irc.dialects.base import Op
from irc.dialects.building import Builder, replace
from irc.dialects.elements import INDEX, scalar_constant, shape_of
from irc.dialects.indexed import AccessOp, IndexedOp, Subscript, require
from irc.index import Index

Size = int | SSAValue


@irdl_op_definition
class IndexOp(IndexedOp):
    """The value of an index expression.

    %0 = irc_affine.index %i * 4 + %j
    """

    name = "irc_affine.index"
    variables = var_operand_def()
    result = result_def(INDEX)
    traits = traits_def(Pure())

    def __init__(self, index: Subscript) -> None:
        super().__init__([], [index], [INDEX])

    def verify_(self) -> None:
        super().verify_()
        require(len(self.expressions.data) == 1, "expected one expression")


@irdl_op_definition
class TestOp(IndexedOp):
    """Whether no expression is negative. Each is written as a comparison.

    %inside = irc_affine.test %i >= 1, %i + %j <= 8
    """

    name = "irc_affine.test"
    variables = var_operand_def()
    result = result_def(i1)
    traits = traits_def(Pure())

    def __init__(self, non_negative: Iterable[Subscript]) -> None:
        super().__init__([], non_negative, [i1])


@irdl_op_definition
class DimOp(Op):
    """The size of one dimension of a tensor or a buffer, which is never negative.

    %n = irc_affine.dim %x, 0 : tensor<?x8xf32>
    """

    name = "irc_affine.dim"
    dimension_number = prop_def(IntegerAttr, prop_name="dimension")
    source = operand_def(base(TensorType) | base(MemRefType))
    result = result_def(INDEX)
    traits = traits_def(Pure())

    def __init__(self, source: SSAValue, dimension: int) -> None:
        super().__init__(
            operands=[source],
            result_types=[INDEX],
            properties={"dimension": IntegerAttr(dimension, 64)},
        )

    @property
    def dimension(self) -> int:
        return self.dimension_number.value.data

    def verify_(self) -> None:
        type = self.source.type
        require(0 <= self.dimension < len(shape_of(type)), f"{type} has no such dimension")


@dataclass(frozen=True)
class Dimension:
    """Stands for a size that no `dim` op has asked for. It can be reasoned about, but not built."""

    source: SSAValue
    number: int


class SizedOp(Op):
    """An op whose operands tell the sizes of its results."""

    def result_sizes(self) -> tuple[Index, ...]:
        raise NotImplementedError


def sizes_of(value: SSAValue) -> tuple[Index, ...]:
    """The sizes of a tensor or a buffer, as canonical expressions."""
    shape = shape_of(value.type)
    if DYNAMIC_INDEX not in shape:
        return tuple(map(Index.of, shape))
    if isinstance(value.owner, SizedOp):
        return value.owner.result_sizes()
    return tuple(
        _given_size(value, dim) if size == DYNAMIC_INDEX else Index.of(size)
        for dim, size in enumerate(shape)
    )


def canonical(size: Index | Size) -> Index:
    """`size` with constants, `index` ops and `dim` ops replaced by what they stand for."""
    if isinstance(size, Index):
        return size.substitute({v: canonical(v) for v in size.variables if isinstance(v, SSAValue)})
    match owner := None if isinstance(size, int) else size.owner:
        case arith.ConstantOp(value=IntegerAttr() as number):
            return Index.of(number.value.data)
        case IndexOp():
            return canonical(owner.indices[0])
        case DimOp():
            return sizes_of(owner.source)[owner.dimension]
    return Index.of(size)


def split_shape(shape: Iterable[Size]) -> tuple[list[int], list[SSAValue]]:
    """The shape as a type has it, and the values that fill its gaps."""
    sizes = list(shape)
    static = [size if isinstance(size, int) else DYNAMIC_INDEX for size in sizes]
    return static, [size for size in sizes if not isinstance(size, int)]


def join_shape(static: Iterable[int], dynamic: Iterable[SSAValue]) -> tuple[Size, ...]:
    """The inverse of `split_shape`."""
    rest = iter(dynamic)
    return tuple(next(rest) if size == DYNAMIC_INDEX else size for size in static)


def verify_sizes(static: Sequence[int], dynamic: Sequence[SSAValue]) -> None:
    count = static.count(DYNAMIC_INDEX)
    require(len(dynamic) == count, f"expected {count} run-time sizes, got {len(dynamic)}")
    require(all(size.type == INDEX for size in dynamic), "a size must be of type index")


def value_of(builder: Builder, index: Index) -> SSAValue:
    if isinstance(index.variable, SSAValue):
        return index.variable
    return builder.value(
        scalar_constant(index.constant, INDEX) if index.is_constant else IndexOp(index)
    )


def build_shape(builder: Builder, sizes: Iterable[Index]) -> list[Size]:
    """`sizes` as the constructors of ops take them. A constant one is static."""
    return [size.constant if size.is_constant else value_of(builder, size) for size in sizes]


def shape_like(builder: Builder, value: SSAValue) -> list[Size]:
    """The shape that gives another value the type and the sizes of `value`."""
    pairs = zip(shape_of(value.type), sizes_of(value), strict=True)
    return [value_of(builder, size) if n == DYNAMIC_INDEX else n for n, size in pairs]


def declare_sizes(function: FuncOp) -> None:
    """Starts the function with one `dim` op for each `?` of its arguments."""
    block = function.body.blocks[0]
    for value in reversed(block.args):
        is_strided = isinstance(value.type, MemRefType) and value.type.layout != NoneAttr()
        for dim, size in reversed(list(enumerate(shape_of(value.type)))):
            if size == DYNAMIC_INDEX and not is_strided:
                old, builder = _dim_ops(value, dim), Builder.at_start(block, function.location)
                name = old[0].result.name_hint if old else f"{value.name_hint or 'arg'}_dim{dim}"
                new = builder.value(DimOp(value, dim))
                new.name_hint = name and f"{name}_0"  # xDSL strips one numeric suffix.
                for op in old:
                    replace(op, [new])


def _dim_ops(value: SSAValue, dim: int) -> list[DimOp]:
    users = (use.operation for use in value.uses)
    return sorted((op for op in users if isinstance(op, DimOp) and op.dimension == dim), key=_place)


def _place(op: Operation) -> tuple[bool, int]:
    """Sorts first the earliest op in the block that defines its operand."""
    owner, block = op.operands[0].owner, op.parent
    if block is None or block is not (owner if isinstance(owner, Block) else owner.parent):
        return True, 0
    return False, block.get_operation_index(op)


def _given_size(value: SSAValue, dim: int) -> Index:
    """Of sizes that the function starts by asserting equal, the first stands for all."""
    if not (ops := _dim_ops(value, dim)):
        return Index.of(Dimension(value, dim))
    own = Index.of(ops[0].result)
    for test in (use.operation for use in ops[0].result.uses):
        if isinstance(test, TestOp) and len(sides := test.indices) == 2 and sides[0] == -sides[1]:
            for other in (own - side for side in sides):
                if _precedes(other, ops[0]) and is_precondition(test):
                    return canonical(other)
    return own


def _precedes(size: Index, op: DimOp) -> bool:
    """Whether `size` is a constant, or a `dim` that comes earlier among the arguments' own."""
    if size.is_constant:
        return size.constant >= 0
    other = size.variable.owner if size.variable is not None else None
    if not isinstance(other, DimOp):
        return False
    first, second = other.source, op.source
    if not (isinstance(first, BlockArgument) and isinstance(second, BlockArgument)):
        return False
    return (first.index, other.dimension) < (second.index, op.dimension)


def is_precondition(test: Operation) -> bool:
    """Whether the function asserts `test` before it reads, writes or computes anything."""
    users = (use.operation for use in test.results[0].uses)
    op: Operation | None = next((user for user in users if isinstance(user, AssertOp)), None)
    if op is None or not isinstance(op.parent_op(), FuncOp):
        return False
    while op is not None and not op.regions and not isinstance(op, AccessOp):
        op = op.prev_op
    return op is None
