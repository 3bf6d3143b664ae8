"""`irc_layout`: moving a tensor into and out of a blocked layout, such as NCHWc or panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntegerAttr, StringAttr, TensorType
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from irc.dialects.elements import element_of, shape_of, tensor_of
from irc.dialects.indexed import require
from irc.dialects.sizes import SizedOp, sizes_of
from irc.index import Index


@dataclass(frozen=True)
class Layout:
    """Cuts dimensions into blocks. The position in each block becomes a new last dimension.

    `blocks` pairs a dimension with its block size. `order` permutes the dimensions that remain
    in front. NCHW16c is `Layout(((1, 16),), (0, 1, 2, 3))`.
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


IrcLayout = Dialect("irc_layout", [PackOp, UnpackOp])
