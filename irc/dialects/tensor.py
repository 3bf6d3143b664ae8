"""`irc_tensor`: computations on whole tensors, which are values and never change."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import ClassVar

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    IntegerAttr,
    StringAttr,
    TensorType,
    UnitAttr,
)
from xdsl.ir import Attribute, Block, BlockArgument, Dialect, Operation, Region, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from irc.dialects.base import Op
from irc.dialects.building import ops_of
from irc.dialects.elements import ELEMENT_TYPES, INDEX, element_of, shape_of, tensor_of
from irc.dialects.indexed import SCALAR_CONSTRAINT, AccessOp, Scalar, Subscript, require
from irc.dialects.names import is_loop_name
from irc.dialects.scalars import combiner_fits
from irc.dialects.sizes import Size, SizedOp, canonical, join_shape, split_shape, verify_sizes
from irc.index import Index
from irc.wording import counted


class ShapingOp(SizedOp):
    """An op whose last operands are the sizes that the type of its results leaves open."""

    SOURCES: ClassVar[int] = 0
    """How many operands come before the sizes."""

    @property
    def extents(self) -> tuple[int, ...]:
        """The sizes as a type has them, with `DYNAMIC_INDEX` for each that is an operand."""
        return shape_of(self.results[0].type)

    @property
    def size_operands(self) -> Sequence[SSAValue]:
        return self.operands[self.SOURCES :]

    @property
    def shape(self) -> tuple[Size, ...]:
        """The sizes as a constructor takes them."""
        return join_shape(self.extents, self.size_operands)

    @property
    def sizes(self) -> tuple[Index, ...]:
        return tuple(map(canonical, self.shape))

    def result_sizes(self) -> tuple[Index, ...]:
        return self.sizes

    def verify_(self) -> None:
        verify_sizes(self.extents, self.size_operands)


class AxesOp(ShapingOp):
    """An op that runs a scalar body at every point of some named axes."""

    axis_names = prop_def(ArrayAttr[StringAttr])
    body = region_def("single_block")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name.data for name in self.axis_names)

    def set_names(self, names: Iterable[str]) -> None:
        self.axis_names = _strings(names)

    @property
    def axes(self) -> tuple[BlockArgument, ...]:
        return self.body.block.args[: len(self.axis_names)]

    @property
    def yielded(self) -> tuple[SSAValue, ...]:
        last = self.body.block.last_op
        assert isinstance(last, YieldOp)
        return tuple(last.operands)

    def verify_body(self, extra_arguments: Sequence[Attribute] = ()) -> None:
        verify_sizes(self.extents, self.size_operands)
        names, rank = self.names, len(self.extents)
        require(len(names) == rank, f"expected {counted(rank, 'axis', 'axes')}, got {len(names)}")
        require(all(map(is_loop_name, names)), "an axis is named like an identifier")
        require(len(set(names)) == len(names), "two axes have the same name")
        arguments = [*[INDEX] * rank, *extra_arguments]
        require(list(self.body.block.arg_types) == arguments, "the body's arguments do not fit")
        require(isinstance(self.body.block.last_op, YieldOp), "expected irc_tensor.yield last")
        expected = [element_of(type) for type in self.result_types]
        got = [value.type for value in self.yielded]
        require(got == expected, f"expected to yield ({_list(expected)}), got ({_list(got)})")
        for op in self.body.block.ops:
            require(
                all(t in ELEMENT_TYPES for t in op.result_types), f"{op.name} is not a scalar op"
            )
            require(not op.regions or isinstance(op, ReduceOp), f"{op.name} is not a scalar op")


@irdl_op_definition
class ComputeOp(AxesOp):
    """Defines each element of its results by a scalar body, which may hold one reduction.

    What precedes the reduction finds its initial value, and what follows is its epilogue.

        %y = irc_tensor.compute "relu" [%i: 4, %j: 8] -> tensor<4x8xf32> {
          %0 = irc_tensor.read %x[%i, %j] : tensor<4x8xf32>
          %1 = arith.maximumf %0, %zero : f32
          irc_tensor.yield %1 : f32
        }

    `packed` after the name says that the layouts of its operands are already chosen. An axis whose
    size is a value, as in `[%i: %n]`, gives a `?`.
    """

    name = "irc_tensor.compute"
    stage = prop_def(StringAttr)
    packed = opt_prop_def(UnitAttr)
    dynamic_sizes = var_operand_def()
    outputs = var_result_def(TensorType)
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(self, stage: str, axes: Mapping[str, Size], elements: Sequence[Attribute]) -> None:
        """The body starts empty."""
        static, dynamic = split_shape(axes.values())
        super().__init__(
            operands=[dynamic],
            result_types=[[tensor_of(element, static) for element in elements]],
            properties={"stage": StringAttr(stage), "axis_names": _strings(axes)},
            regions=[Region(Block(arg_types=[INDEX] * len(axes)))],
        )

    @property
    def reduction(self) -> ReduceOp | None:
        return next((op for op in self.body.block.ops if isinstance(op, ReduceOp)), None)

    @property
    def reads(self) -> list[ReadOp]:
        return ops_of(self, ReadOp)

    def verify_(self) -> None:
        require(self.stage.data, "a stage needs a name")
        require(len(set(map(shape_of, self.result_types))) == 1, "expected results of one shape")
        self.verify_body()
        reductions = [op for op in self.walk() if isinstance(op, ReduceOp)]
        require(len(reductions) <= 1, "a computation holds at most one irc_tensor.reduce")
        for reduction in reductions:
            require(not {*reduction.names} & {*self.names}, "two axes have the same name")


@irdl_op_definition
class ReduceOp(AxesOp):
    """Combines its initial values with what the body yields at each point of its axes.

        %sum = irc_tensor.reduce [%k: 16] addf(%zero) -> f32 { ... }

    Without combiners it is a fold: the body takes the running values and yields the next ones,
    in row-major order.

        %best, %at = irc_tensor.reduce [%k: 16] fold(%b = %lowest, %a = %none) -> f32, i64 { ... }
    """

    name = "irc_tensor.reduce"
    axis_extents = prop_def(ArrayAttr[IntegerAttr])
    combiner_names = prop_def(ArrayAttr[StringAttr])
    inputs = var_operand_def()
    outputs = var_result_def()
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(
        self, axes: Mapping[str, Size], initial: Sequence[SSAValue], combiners: Sequence[str]
    ) -> None:
        """The body starts empty."""
        types = [value.type for value in initial]
        arguments = [*[INDEX] * len(axes), *([] if combiners else types)]
        static, dynamic = split_shape(axes.values())
        super().__init__(
            operands=[[*initial, *dynamic]],
            result_types=[types],
            properties={
                "axis_names": _strings(axes),
                "axis_extents": ArrayAttr(IntegerAttr(n, 64) for n in static),
                "combiner_names": _strings(combiners),
            },
            regions=[Region(Block(arg_types=arguments))],
        )

    @property
    def extents(self) -> tuple[int, ...]:
        return tuple(extent.value.data for extent in self.axis_extents)

    @property
    def initial(self) -> Sequence[SSAValue]:
        return self.inputs[: len(self.results)]

    @property
    def size_operands(self) -> Sequence[SSAValue]:
        return self.inputs[len(self.results) :]

    @property
    def combiners(self) -> tuple[str, ...]:
        return tuple(combiner.data for combiner in self.combiner_names)

    @property
    def running(self) -> tuple[BlockArgument, ...]:
        """A fold's values so far."""
        return self.body.block.args[len(self.axis_names) :]

    def verify_(self) -> None:
        types = self.result_types
        require(isinstance(self.parent_op(), ComputeOp), "expected irc_tensor.compute around it")
        given = tuple(value.type for value in self.initial)
        require(types and given == types, "expected an initial value of each type")
        require(all(n >= 0 or n == DYNAMIC_INDEX for n in self.extents), "an extent is negative")
        for size in self.size_operands:
            block = size.owner if isinstance(size.owner, Block) else size.owner.parent
            require(block is not self.parent, "a size must be defined outside the computation")
        require(len(self.combiners) in (0, len(types)), "expected a combiner for each result")
        for combiner, type in zip(self.combiners, types, strict=False):
            require(combiner_fits(combiner, type), f"'{combiner}' is not a combiner of {type}")
        self.verify_body(() if self.combiners else types)


@irdl_op_definition
class ReadOp(AccessOp):
    """One element of a tensor. With `else`, a read outside the tensor gives that constant.

    %0 = irc_tensor.read %x[%i - 1, %j floordiv 2] else 0.0 : tensor<4x8xf32>
    """

    name = "irc_tensor.read"
    FIXED_OPERANDS: ClassVar = 1
    tensor = operand_def(TensorType)
    variables = var_operand_def()
    otherwise = opt_prop_def(SCALAR_CONSTRAINT)
    result = result_def()
    traits = traits_def(Pure())

    def __init__(
        self, tensor: SSAValue, indices: Iterable[Subscript], fallback: Scalar | None = None
    ) -> None:
        super().__init__([tensor], indices, [element_of(tensor.type)], otherwise=fallback)


@irdl_op_definition
class YieldOp(Op):
    """Ends a scalar body.

    irc_tensor.yield %0, %1 : f32, i64
    """

    name = "irc_tensor.yield"
    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())

    def __init__(self, values: Sequence[SSAValue]) -> None:
        super().__init__(operands=[values])

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), AxesOp), "expected a computation around it")


@irdl_op_definition
class ReshapeOp(ShapingOp):
    """The same elements in the same row-major order, under another shape.

    %flat = irc_tensor.reshape %x : tensor<4x8xf32> to tensor<32xf32>
    %flat = irc_tensor.reshape %y sizes(%n) : tensor<?x8xf32> to tensor<?xf32>
    """

    name = "irc_tensor.reshape"
    SOURCES: ClassVar = 1
    source = operand_def(TensorType)
    dynamic_sizes = var_operand_def()
    result = result_def(TensorType)
    traits = traits_def(Pure())

    def __init__(self, source: SSAValue, shape: Sequence[Size]) -> None:
        static, dynamic = split_shape(shape)
        type = tensor_of(element_of(source.type), static)
        super().__init__(operands=[source, dynamic], result_types=[type])

    def verify_(self) -> None:
        super().verify_()
        verify_same_elements(self)


def verify_same_elements(op: Operation) -> None:
    """With a `?` on either side, the elements are counted when the op runs."""
    before, after = op.operands[0].type, op.results[0].type
    is_open = DYNAMIC_INDEX in shape_of(before) + shape_of(after)
    as_many = is_open or prod(shape_of(before)) == prod(shape_of(after))
    require(
        element_of(before) == element_of(after) and as_many,
        f"{before} and {after} do not hold the same elements",
    )


def _strings(names: Iterable[str]) -> ArrayAttr[StringAttr]:
    return ArrayAttr(map(StringAttr, names))


def _list(types: Iterable[Attribute]) -> str:
    return ", ".join(map(str, types))


IrcTensor = Dialect("irc_tensor", [ComputeOp, ReduceOp, ReadOp, YieldOp, ReshapeOp])
