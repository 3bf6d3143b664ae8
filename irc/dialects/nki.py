"""`irc_nki`: the instructions of NKI, the kernel language of Trainium, on views of buffers.

A buffer is in HBM, or in the space "sbuf" or "psum", where its first dimension lies across the
partitions. The instructions mean what they would in order; NKI's compiler overlaps them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, MemRefType, StringAttr, UnitAttr, i1
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from irc.dialects.affine import flag
from irc.dialects.device import DeviceOp
from irc.dialects.elements import element_of, is_float, memref_of, shape_of
from irc.dialects.indexed import IndexedOp, require
from irc.dialects.upstream.attributes import integer_list, integers_of
from irc.index import Index
from irc.wording import counted

OPERATORS = ("add", "subtract", "multiply", "maximum", "minimum")
ACTIVATIONS = ("exp", "log", "tanh", "erf", "sqrt", "rsqrt", "abs")


class Axis(NamedTuple):
    """`length` elements, each `step` further along one dimension. A step of 0 repeats one."""

    dim: int
    step: int
    length: Index


@irdl_op_definition
class ViewOp(IndexedOp):
    """Some elements of a buffer: the first one's subscripts, and then a length and a step an axis.

        %v = irc_nki.view %a[%t * 128, 0] axes [%n by 1 along 0, 64 by 2 along 1] : ... to ...

    The result's type has the most that each length can be.
    """

    name = "irc_nki.view"
    FIXED_OPERANDS: ClassVar = 1
    buffer = operand_def(MemRefType)
    variables = var_operand_def()
    dims = prop_def(ArrayAttr[IntegerAttr])
    steps = prop_def(ArrayAttr[IntegerAttr])
    result = result_def(MemRefType)
    traits = traits_def(Pure())

    def __init__(
        self, buffer: SSAValue, start: Sequence[Index], axes: Sequence[Axis], most: Sequence[int]
    ) -> None:
        super().__init__(
            [buffer],
            [*start, *(axis.length for axis in axes)],
            [memref_of(element_of(buffer.type), most)],
            dims=integer_list(axis.dim for axis in axes),
            steps=integer_list(axis.step for axis in axes),
        )

    @property
    def start(self) -> tuple[Index, ...]:
        return self.indices[: len(shape_of(self.buffer.type))]

    @property
    def axes(self) -> list[Axis]:
        lengths = self.indices[len(self.start) :]
        return [*map(Axis, integers_of(self.dims), integers_of(self.steps), lengths)]

    def verify_(self) -> None:
        super().verify_()
        rank, count = len(shape_of(self.buffer.type)), len(shape_of(self.result.type))
        fits = len(self.indices) == rank + count and len(self.dims) == len(self.steps) == count
        require(
            count and fits,
            f"expected {counted(rank, 'subscript')}, and an axis for each of the result's",
        )
        require(all(0 <= a.dim < rank or not a.step for a in self.axes), "an axis has no dimension")
        require(element_of(self.result.type) == element_of(self.buffer.type), "the elements differ")
        require(not isinstance(self.buffer.owner, ViewOp), "expected a buffer, and not a view")


class InstructionOp(DeviceOp):
    """Its first operand is the view that it writes."""

    INPUTS: ClassVar[tuple[str, ...]]
    """What each other operand is: a `view`, a `number`, `either`, or a `flag`."""
    OPERATORS: ClassVar[Sequence[str]] = ()
    dst = operand_def(MemRefType)
    inputs = var_operand_def()

    def __init__(self, dst: SSAValue, *inputs: SSAValue, **properties: Attribute | None) -> None:
        super().__init__(operands=[dst, inputs], properties=properties)

    @property
    def written(self) -> tuple[SSAValue, ...]:
        return (self.dst.owner.buffer,) if isinstance(self.dst.owner, ViewOp) else ()

    def verify_(self) -> None:
        require(len(self.inputs) == len(self.INPUTS), f"expected {len(self.INPUTS) + 1} operands")
        for value, wanted in zip(self.operands, ("view", *self.INPUTS), strict=True):
            is_view, is_number = isinstance(value.owner, ViewOp), not shape_of(value.type)
            kinds = {"view": is_view, "number": is_number, "either": is_view or is_number}
            require(kinds.get(wanted, value.type == i1), f"expected a {wanted}, got {value.type}")


class _OperatorOp(InstructionOp):
    operator = prop_def(StringAttr)
    OPERATORS: ClassVar[Sequence[str]] = OPERATORS

    def __init__(self, operator: str, dst: SSAValue, *inputs: SSAValue, **more: Attribute | None):
        super().__init__(dst, *inputs, operator=StringAttr(operator), **more)

    def verify_(self) -> None:
        super().verify_()
        require(
            self.operator.data in self.OPERATORS, f"expected one of {', '.join(self.OPERATORS)}"
        )
        require(all(map(is_float, self.operand_types)), "the engines compute on floats")


@irdl_op_definition
class DmaCopyOp(InstructionOp):
    """Copies between HBM and SBUF, element by element in the order of the views.

    irc_nki.dma_copy %dst, %src : memref<128x200xf32>, memref<128x200xf32>
    """

    name = "irc_nki.dma_copy"
    INPUTS: ClassVar = ("view",)


@irdl_op_definition
class MatmulOp(InstructionOp):
    """Multiplies the transpose of one tile by another into PSUM, or with the flag adds the product.

    irc_nki.matmul %dst, %stationary, %moving, %adds : memref<...>, memref<...>, memref<...>, i1
    """

    name = "irc_nki.matmul"
    INPUTS: ClassVar = ("view", "view", "flag")


@irdl_op_definition
class TransposeOp(InstructionOp):
    """Swaps the partitions of a tile with its other axis, on the tensor engine, into PSUM.

    irc_nki.transpose %dst, %data : memref<64x128xf32>, memref<128x64xf32>
    """

    name = "irc_nki.transpose"
    INPUTS: ClassVar = ("view",)


@irdl_op_definition
class TensorCopyOp(InstructionOp):
    """Copies within each partition, and converts to the type of the first view.

    irc_nki.tensor_copy %dst, %src : memref<128x512xf16>, memref<128x512xf32>
    """

    name = "irc_nki.tensor_copy"
    INPUTS: ClassVar = ("view",)


@irdl_op_definition
class MemsetOp(InstructionOp):
    """Fills a tile with a constant.

    irc_nki.memset %dst, %zero : memref<128x512xf32>, f32
    """

    name = "irc_nki.memset"
    INPUTS: ClassVar = ("number",)


@irdl_op_definition
class ReciprocalOp(InstructionOp):
    """One over each element.

    irc_nki.reciprocal %dst, %data : memref<128xf32>, memref<128xf32>
    """

    name = "irc_nki.reciprocal"
    INPUTS: ClassVar = ("view",)


@irdl_op_definition
class TensorTensorOp(_OperatorOp):
    """Combines two tiles of one size.

    irc_nki.tensor_tensor add %dst, %a, %b : memref<...>, memref<...>, memref<...>
    """

    name = "irc_nki.tensor_tensor"
    INPUTS: ClassVar = ("view", "view")


@irdl_op_definition
class TensorScalarOp(_OperatorOp):
    """Combines a tile with a constant, or with one f32 for each partition, which may come first.

    irc_nki.tensor_scalar subtract reversed %dst, %data, %one : memref<...>, memref<...>, f32
    """

    name = "irc_nki.tensor_scalar"
    INPUTS: ClassVar = ("view", "either")
    reversed = opt_prop_def(UnitAttr)

    def __init__(
        self, operator: str, dst: SSAValue, data: SSAValue, operand: SSAValue, reverse: bool = False
    ) -> None:
        super().__init__(operator, dst, data, operand, reversed=flag(reverse))


@irdl_op_definition
class TensorReduceOp(_OperatorOp):
    """Combines all of a tile's elements in each partition.

    irc_nki.tensor_reduce maximum %dst, %data : memref<128xf32>, memref<128x512xf32>
    """

    name = "irc_nki.tensor_reduce"
    INPUTS: ClassVar = ("view",)


@irdl_op_definition
class ActivationOp(_OperatorOp):
    """Applies one of the scalar engine's functions.

    irc_nki.activation exp %dst, %data : memref<128x512xf32>, memref<128x512xf32>
    """

    name = "irc_nki.activation"
    INPUTS: ClassVar = ("view",)
    OPERATORS: ClassVar = ACTIVATIONS


IrcNki = Dialect(
    "irc_nki",
    [
        *(ViewOp, DmaCopyOp, MatmulOp, TransposeOp, TensorCopyOp, MemsetOp, ReciprocalOp),
        *(TensorTensorOp, TensorScalarOp, TensorReduceOp, ActivationOp),
    ],
)
