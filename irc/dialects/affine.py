"""`irc_affine`: named loops over row-major buffers.

No op here carries a value out of a region: what outlives an iteration lives in a buffer.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import ClassVar

from xdsl.dialects.builtin import (
    IntegerAttr,
    MemRefType,
    NoneAttr,
    StringAttr,
    TensorType,
    UnitAttr,
    i1,
)
from xdsl.ir import Attribute, Block, BlockArgument, Dialect, Region, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import (
    MemoryAllocEffect,
    MemoryReadEffect,
    MemoryWriteEffect,
    NoTerminator,
    Pure,
    RecursiveMemoryEffect,
)

from irc.dialects.base import Op
from irc.dialects.elements import INDEX, element_of, memref_of, shape_of, tensor_of
from irc.dialects.indexed import (
    SCALAR_CONSTRAINT,
    AccessOp,
    IndexedOp,
    IndicesAttr,
    Scalar,
    Subscript,
    require,
)
from irc.dialects.names import is_loop_name
from irc.dialects.scalars import combiner_fits
from irc.dialects.sizes import DimOp as DimOp
from irc.dialects.sizes import IndexOp as IndexOp
from irc.dialects.sizes import Size, SizedOp, sizes_of, split_shape
from irc.dialects.sizes import TestOp as TestOp
from irc.dialects.tensor import ShapingOp, verify_same_elements
from irc.index import Index
from irc.limits import MAX_VECTOR_ELEMENTS


class LoopKind(StrEnum):
    SERIAL = "serial"
    PARALLEL = "parallel"
    UNROLLED = "unrolled"
    VECTOR = "vector"
    VIRTUAL = "virtual"
    BLOCK_X, BLOCK_Y, BLOCK_Z = "blockIdx.x", "blockIdx.y", "blockIdx.z"
    THREAD_X, THREAD_Y, THREAD_Z = "threadIdx.x", "threadIdx.y", "threadIdx.z"

    @property
    def is_block(self) -> bool:
        return self.startswith("blockIdx")

    @property
    def is_thread(self) -> bool:
        return self.startswith("threadIdx")

    @property
    def gpu_axis(self) -> bool:
        return self.is_block or self.is_thread

    @property
    def is_independent(self) -> bool:
        """Whether the iterations may run at once."""
        return self in (LoopKind.PARALLEL, LoopKind.VIRTUAL) or self.gpu_axis


def flag(is_set: bool) -> UnitAttr | None:
    return UnitAttr() if is_set else None


@irdl_op_definition
class StageOp(Op):
    """Names a loop nest, so that a schedule can refer to its loops.

        irc_affine.stage "matmul" scheduled { ... }

    The automatic scheduler leaves a `scheduled` stage as it is.
    """

    name = "irc_affine.stage"
    stage = prop_def(StringAttr)
    scheduled = opt_prop_def(UnitAttr)
    body = region_def("single_block")
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, stage: str, scheduled: bool = False) -> None:
        super().__init__(
            properties={"stage": StringAttr(stage), "scheduled": flag(scheduled)},
            regions=[Region(Block())],
        )

    def verify_(self) -> None:
        require(self.stage.data, "a stage needs a name")
        require(not self.body.block.args, "a stage's body takes no arguments")


@irdl_op_definition
class ForOp(IndexedOp):
    """Counts in steps of one, from the largest lower bound to just under the smallest upper one.

        irc_affine.for %j = 0 to min(64, 997 - %i * 64) vector { ... }

    The loop has its variable's name. A kind may follow the bounds: `parallel`, `unrolled`,
    `vector`, `virtual` for a virtual thread, or an axis of a GPU, such as `blockIdx.x` or
    `threadIdx.y`. Whatever its kind, a loop means what it would if it ran in order.
    """

    name = "irc_affine.for"
    loop_name = prop_def(StringAttr)
    loop_kind = prop_def(StringAttr)
    lower_count = prop_def(IntegerAttr)
    variables = var_operand_def()
    body = region_def("single_block")
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(
        self,
        name: str,
        lower: Sequence[Subscript],
        upper: Sequence[Subscript],
        kind: LoopKind = LoopKind.SERIAL,
    ) -> None:
        super().__init__(
            [],
            [*lower, *upper],
            regions=[Region(Block(arg_types=[INDEX]))],
            loop_name=StringAttr(name),
            loop_kind=StringAttr(kind.value),
            lower_count=IntegerAttr(len(lower), 64),
        )

    @property
    def variable(self) -> BlockArgument:
        return self.body.block.args[0]

    @property
    def label(self) -> str:
        return self.loop_name.data

    @property
    def kind(self) -> LoopKind:
        return LoopKind(self.loop_kind.data)

    def set_kind(self, kind: LoopKind) -> None:
        self.loop_kind = StringAttr(kind.value)

    @property
    def lower(self) -> tuple[Index, ...]:
        return self.indices[: self.lower_count.value.data]

    @property
    def upper(self) -> tuple[Index, ...]:
        return self.indices[self.lower_count.value.data :]

    def set_bounds(self, lower: Sequence[Subscript], upper: Sequence[Subscript]) -> None:
        self.set_indices([*lower, *upper])
        self.lower_count = IntegerAttr(len(lower), 64)

    @property
    def trip_count(self) -> int | None:
        """The number of iterations, if it is a constant."""
        bounds = self.expressions.data
        if len(bounds) != 2 or not (extent := bounds[1] - bounds[0]).is_constant:
            return None
        return max(extent.constant, 0)

    def verify_(self) -> None:
        super().verify_()
        require(is_loop_name(self.label), "a loop is named like an identifier")
        require(self.loop_kind.data in list(LoopKind), f"unknown kind {self.loop_kind}")
        require(0 < self.lower_count.value.data < len(self.expressions.data), "a bound is missing")
        require(self.body.block.arg_types == (INDEX,), "a loop's body takes one index")


@irdl_op_definition
class IfOp(Op):
    """Runs one of two regions. An empty `else` is not printed.

    irc_affine.if %inside { ... } else { ... }
    """

    name = "irc_affine.if"
    condition = operand_def(i1)
    then = region_def("single_block")
    otherwise = region_def("single_block")
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, condition: SSAValue) -> None:
        super().__init__(operands=[condition], regions=[Region(Block()), Region(Block())])

    def verify_(self) -> None:
        require(not any(r.block.args for r in self.regions), "a branch takes no arguments")


@irdl_op_definition
class AllocOp(ShapingOp):
    """A new buffer with undefined contents, which lives until its block ends or it is returned.

    %tile = irc_affine.alloc : memref<6x16xf32>
    %rows = irc_affine.alloc(%n) : memref<?x16xf32>
    """

    name = "irc_affine.alloc"
    dynamic_sizes = var_operand_def()
    result = result_def(MemRefType)
    traits = traits_def(MemoryAllocEffect())

    def __init__(self, element: Attribute, shape: Sequence[Size], space: str | None = None) -> None:
        """On a CPU, a memory space is only a label."""
        label = NoneAttr() if space is None else StringAttr(space)
        static, dynamic = split_shape(shape)
        type = MemRefType(element, static, memory_space=label)
        super().__init__(operands=[dynamic], result_types=[type])


@irdl_op_definition
class ViewOp(ShapingOp):
    """The same memory under another shape.

    %flat = irc_affine.view %a : memref<4x8xf32> to memref<32xf32>
    %flat = irc_affine.view %b sizes(%n) : memref<?x8xf32> to memref<?xf32>
    """

    name = "irc_affine.view"
    SOURCES: ClassVar = 1
    source = operand_def(MemRefType)
    dynamic_sizes = var_operand_def()
    result = result_def(MemRefType)
    traits = traits_def(Pure())

    def __init__(self, source: SSAValue, shape: Sequence[Size]) -> None:
        static, dynamic = split_shape(shape)
        type = memref_of(element_of(source.type), static)
        super().__init__(operands=[source, dynamic], result_types=[type])

    def verify_(self) -> None:
        super().verify_()
        verify_same_elements(self)


class _BoundaryOp(SizedOp):
    def result_sizes(self) -> tuple[Index, ...]:
        return sizes_of(self.operands[0])

    def verify_(self) -> None:
        verify_same_elements(self)
        before, after = self.operands[0].type, self.results[0].type
        require(shape_of(before) == shape_of(after), "the shapes differ")


@irdl_op_definition
class FromTensorOp(_BoundaryOp):
    """A tensor as a buffer that must not be written.

    %a = irc_affine.from_tensor %arg0 : tensor<4x8xf32>
    """

    name = "irc_affine.from_tensor"
    source = operand_def(TensorType)
    result = result_def(MemRefType)
    traits = traits_def(Pure())

    def __init__(self, source: SSAValue) -> None:
        type = memref_of(element_of(source.type), shape_of(source.type))
        super().__init__(operands=[source], result_types=[type])


@irdl_op_definition
class ToTensorOp(_BoundaryOp):
    """A buffer that is not written again, as a tensor.

    %t = irc_affine.to_tensor %a : memref<4x8xf32>
    """

    name = "irc_affine.to_tensor"
    source = operand_def(MemRefType)
    result = result_def(TensorType)
    traits = traits_def(MemoryReadEffect())

    def __init__(self, source: SSAValue) -> None:
        type = tensor_of(element_of(source.type), shape_of(source.type))
        super().__init__(operands=[source], result_types=[type])


class LoadLike(AccessOp):
    FIXED_OPERANDS: ClassVar = 1
    buffer = operand_def(MemRefType)
    variables = var_operand_def()
    otherwise = opt_prop_def(SCALAR_CONSTRAINT)
    result = result_def()
    traits = traits_def(MemoryReadEffect())


class WriteLike(AccessOp):
    FIXED_OPERANDS: ClassVar = 2
    WRITES: ClassVar = True
    value = operand_def()
    buffer = operand_def(MemRefType)
    variables = var_operand_def()


@irdl_op_definition
class LoadOp(LoadLike):
    """One element of a buffer. With `else`, a load outside the buffer gives that constant.

    %0 = irc_affine.load %a[%i - 1, %j] else 0.0 : memref<4x8xf32>
    """

    name = "irc_affine.load"

    def __init__(
        self, buffer: SSAValue, indices: Iterable[Subscript], fallback: Scalar | None = None
    ) -> None:
        super().__init__([buffer], indices, [element_of(buffer.type)], otherwise=fallback)


@irdl_op_definition
class StoreOp(WriteLike):
    """Writes one element of a buffer.

    irc_affine.store %0, %a[%i, %j] : memref<4x8xf32>
    """

    name = "irc_affine.store"
    traits = traits_def(MemoryWriteEffect())

    def __init__(self, value: SSAValue, buffer: SSAValue, indices: Iterable[Subscript]) -> None:
        super().__init__([value, buffer], indices)


@irdl_op_definition
class AccumulateOp(WriteLike):
    """Combines a value into one element of a buffer.

        irc_affine.accumulate addf %0, %c[%i, %j] unordered : memref<4x8xf32>

    `unordered` permits any order among the accumulations that carry it and share a combiner.
    """

    name = "irc_affine.accumulate"
    combiner = prop_def(StringAttr)
    unordered = opt_prop_def(UnitAttr)
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def __init__(
        self,
        combiner: str,
        value: SSAValue,
        buffer: SSAValue,
        indices: Iterable[Subscript],
        unordered: bool,
    ) -> None:
        super().__init__(
            [value, buffer], indices, combiner=StringAttr(combiner), unordered=flag(unordered)
        )

    def verify_(self) -> None:
        super().verify_()
        combiner, type = self.combiner.data, self.value.type
        require(combiner_fits(combiner, type), f"'{combiner}' is not a combiner of {type}")


@irdl_op_definition
class PrefetchOp(IndexedOp):
    """Hints that some elements, from a row-major position on, will be read before long.

        irc_affine.prefetch %weights at %i * 4096 + %k * 16 count 16 : memref<8x64x64xf32>

    It changes no result, and the elements may lie outside the buffer.
    """

    name = "irc_affine.prefetch"
    FIXED_OPERANDS: ClassVar = 1
    buffer = operand_def(MemRefType)
    variables = var_operand_def()
    count = prop_def(IntegerAttr)
    traits = traits_def(MemoryReadEffect())

    def __init__(self, buffer: SSAValue, position: Subscript, count: int) -> None:
        super().__init__([buffer], [position], count=IntegerAttr(count, 64))

    def verify_(self) -> None:
        super().verify_()
        require(len(self.expressions.data) == 1, "expected one position")
        is_few = 0 < self.count.value.data <= MAX_VECTOR_ELEMENTS
        require(is_few, f"expected a count from 1 to {MAX_VECTOR_ELEMENTS}")


IrcAffine = Dialect(
    "irc_affine",
    [
        *(StageOp, ForOp, IfOp, IndexOp, TestOp, DimOp),
        *(AllocOp, ViewOp, FromTensorOp, ToTensorOp),
        *(LoadOp, StoreOp, AccumulateOp, PrefetchOp),
    ],
    [IndicesAttr],
)
