"""`irc_layout`: moving a tensor into and out of a blocked layout, such as NCHWc or panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntegerAttr, StringAttr, TensorType
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from irc.dialects.elements import element_of, shape_of, tensor_of
from irc.dialects.indexed import require
from irc.dialects.sizes import SizedOp, sizes_of
from irc.index import Index
from irc.wording import counted


@dataclass(frozen=True)
class Layout:
    """Cuts dimensions into blocks. The position in each block becomes a new last dimension.

    `blocks` pairs a dimension with its block size. `order` permutes the dimensions that remain
    in front. NCHW16c is `Layout(((1, 16),), (0, 1, 2, 3))`, and NHWC is
    `Layout((), (0, 2, 3, 1))`.
    """

    blocks: tuple[tuple[int, int], ...]
    order: tuple[int, ...]

    def packed_shape(self, shape: Sequence[int]) -> list[int]:
        sizes = dict(self.blocks)
        return [-(-shape[dim] // sizes.get(dim, 1)) for dim in self.order] + list(sizes.values())

    def packed_indices(self, indices: Sequence[Index]) -> list[Index]:
        sizes = dict(self.blocks)
        outer = [indices[dim] // sizes.get(dim, 1) for dim in self.order]
        return outer + [indices[dim] % size for dim, size in self.blocks]

    def plain_indices(self, packed: Sequence[Index]) -> list[Index]:
        indices = [packed[self.order.index(dim)] for dim in range(len(self.order))]
        for (dim, size), inner in zip(self.blocks, packed[len(self.order) :], strict=True):
            indices[dim] = indices[dim] * size + inner
        return indices


class LayoutOp(SizedOp):
    """Only static dimensions are blocked, so each `?` of the result is one of the source."""

    stage = prop_def(StringAttr)
    dims = prop_def(ArrayAttr[IntegerAttr])
    sizes = prop_def(ArrayAttr[IntegerAttr])
    order = prop_def(ArrayAttr[IntegerAttr])
    source = operand_def(TensorType)
    result = result_def(TensorType)
    traits = traits_def(Pure())

    def __init__(self, stage: str, source: SSAValue, layout: Layout, shape: Sequence[int]) -> None:
        """`shape` is the result's."""
        blocks = layout.blocks
        lists = {
            "dims": [dim for dim, _ in blocks],
            "sizes": [size for _, size in blocks],
            "order": layout.order,
        }
        super().__init__(
            operands=[source],
            result_types=[tensor_of(element_of(source.type), shape)],
            properties={
                "stage": StringAttr(stage),
                **{key: ArrayAttr(IntegerAttr(n, 64) for n in ns) for key, ns in lists.items()},
            },
        )

    @property
    def layout(self) -> Layout:
        dims, sizes, order = (
            tuple(n.value.data for n in ns) for ns in (self.dims, self.sizes, self.order)
        )
        return Layout(tuple(zip(dims, sizes, strict=True)), order)

    def source_dimension(self, dim: int) -> int:
        """The dimension of the source that a leading dimension of the result comes from."""
        raise NotImplementedError

    def result_sizes(self) -> tuple[Index, ...]:
        given = sizes_of(self.source)
        return tuple(
            given[self.source_dimension(dim)] if size == DYNAMIC_INDEX else Index.of(size)
            for dim, size in enumerate(shape_of(self.result.type))
        )

    def verify_layout(self, plain: Attribute, packed: Attribute) -> None:
        require(self.stage.data, "a stage needs a name")
        require(len(self.dims) == len(self.sizes), "expected a size for each blocked dimension")
        layout, dims = self.layout, list(range(len(shape_of(plain))))
        blocked = [dim for dim, _ in layout.blocks]
        require(sorted(layout.order) == dims, f"the order must be a permutation of {dims}")
        require(len(set(blocked)) == len(blocked), "a dimension is blocked twice")
        require(set(blocked) <= set(dims), f"a blocked dimension is not one of {dims}")
        require(all(size > 0 for _, size in layout.blocks), "a block size must be positive")
        is_static = all(shape_of(plain)[dim] != DYNAMIC_INDEX for dim in blocked)
        require(is_static, "a blocked dimension must have a static size")
        expected = tensor_of(element_of(plain), layout.packed_shape(shape_of(plain)))
        require(packed == expected, f"expected the packed type {expected}, got {packed}")


@irdl_op_definition
class PackOp(LayoutOp):
    """Copies a tensor into a blocked layout. Zeros fill the rest of a last, partial block.

        %p = irc_layout.pack "x.pack" %x blocks [1: 8] : tensor<1x12x5xf32> to tensor<1x2x5x8xf32>

    `order [1, 0]` after the blocks permutes the leading dimensions.
    """

    name = "irc_layout.pack"

    def source_dimension(self, dim: int) -> int:
        return self.layout.order[dim]

    def verify_(self) -> None:
        self.verify_layout(self.source.type, self.result.type)


@irdl_op_definition
class UnpackOp(LayoutOp):
    """The inverse of `pack`. It drops the filling of partial blocks.

    %x = irc_layout.unpack "x.unpack" %p blocks [1: 8] : tensor<1x2x5x8xf32> to tensor<1x12x5xf32>
    """

    name = "irc_layout.unpack"

    def source_dimension(self, dim: int) -> int:
        return self.layout.order.index(dim)

    def verify_(self) -> None:
        self.verify_layout(self.result.type, self.source.type)


@irdl_op_definition
class InterleaveOp(SizedOp):
    """Weaves tensors of one shape into a larger one, where each of their points is a patch.

        %y = irc_layout.interleave %a, %b, %c, %d by [2, 2] : tensor<3x5xf32> to tensor<6x10xf32>

    The sources fill a patch in row-major order, so `%y[2 * i, 2 * j + 1]` is `%b[i, j]`. If they
    are the results of one computation, it writes them in place.
    """

    name = "irc_layout.interleave"
    patch = prop_def(ArrayAttr[IntegerAttr])
    sources = var_operand_def(TensorType)
    result = result_def(TensorType)
    traits = traits_def(Pure())

    def __init__(self, sources: Sequence[SSAValue], factors: Sequence[int]) -> None:
        super().__init__(
            operands=[sources],
            result_types=[_woven(sources[0].type, factors)],
            properties={"patch": ArrayAttr(IntegerAttr(n, 64) for n in factors)},
        )

    @property
    def factors(self) -> tuple[int, ...]:
        return tuple(factor.value.data for factor in self.patch)

    def result_sizes(self) -> tuple[Index, ...]:
        pairs = zip(sizes_of(self.sources[0]), self.factors, strict=True)
        return tuple(size * factor for size, factor in pairs)

    def verify_(self) -> None:
        factors, count = self.factors, len(self.sources)
        require(all(factor > 0 for factor in factors), "a factor must be positive")
        require(prod(factors) == count, f"expected {counted(prod(factors), 'source')}, got {count}")
        first = self.sources[0]
        alike = (s.type == first.type and sizes_of(s) == sizes_of(first) for s in self.sources)
        require(all(alike), "expected sources of one type and size")
        shape = shape_of(first.type)
        require(
            len(factors) == len(shape),
            f"expected {counted(len(shape), 'factor')}, got {len(factors)}",
        )
        is_static = (n != DYNAMIC_INDEX or f == 1 for n, f in zip(shape, factors, strict=True))
        require(all(is_static), "an interleaved dimension must have a static size")
        expected = _woven(first.type, factors)
        require(self.result.type == expected, f"expected {expected}, got {self.result.type}")


def _woven(type: Attribute, factors: Sequence[int]) -> Attribute:
    sizes = zip(shape_of(type), factors, strict=True)
    return tensor_of(element_of(type), [size * factor for size, factor in sizes])


IrcLayout = Dialect("irc_layout", [PackOp, UnpackOp, InterleaveOp])
