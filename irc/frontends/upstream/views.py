"""Slices of tensors and views of buffers, as changes of subscripts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, TensorType
from xdsl.ir import Operation, SSAValue

from irc.dialects.affine import LoadOp, StoreOp
from irc.dialects.building import Builder
from irc.dialects.elements import shape_of
from irc.frontends.upstream.indices import combine, indices_from
from irc.frontends.upstream.rules import (
    Unsupported,
    mixed,
    producer_of,
    property_of,
    require_types,
    segments_of,
)
from irc.index import Index, delinearize, linearize

CASTS = ("memref.cast", "memref.assume_alignment", "tensor.cast")


@dataclass(frozen=True)
class Slice:
    offsets: list[Index]
    sizes: list[Index]
    strides: list[Index]
    kept: list[int]
    """The dimensions that the slice's own type has. The others are of size one."""

    @staticmethod
    def of(op: Operation, part: SSAValue) -> Slice:
        """The slice that `op` describes, of which `part` has the type."""
        names = ("static_offsets", "static_sizes", "static_strides")
        dynamic = segments_of(op)[-3:]
        offsets, sizes, strides = (mixed(op, *pair) for pair in zip(names, dynamic, strict=True))
        kept: list[int] = []
        shape = shape_of(part.type)
        for dim, size in enumerate(sizes):
            written = size if isinstance(size, int) else DYNAMIC_INDEX
            if shape[len(kept) : len(kept) + 1] == (written,):
                kept.append(dim)
        if len(kept) != len(shape) or any(n != 1 for d, n in enumerate(sizes) if d not in kept):
            raise Unsupported(f"the sizes of the slice do not fit {part.type}")
        return Slice(indices_from(offsets), indices_from(sizes), indices_from(strides), kept)

    def locate(self, builder: Builder, indices: Sequence[Index]) -> list[Index]:
        """Where an element of the slice lies in the whole."""
        located = list(self.offsets)
        for dim, index in zip(self.kept, indices, strict=True):
            located[dim] += combine(builder, "arith.muli", index, self.strides[dim])
        return located


def uncast(value: SSAValue) -> SSAValue:
    while cast := producer_of(value, *CASTS):
        value = cast.operands[0]
    return value


def sizes_of(value: SSAValue) -> list[Index]:
    """The sizes of a tensor or a buffer. Dynamic ones are traced to where they were given."""
    for known in (value, uncast(value)):
        if isinstance(known.type, TensorType | MemRefType) and DYNAMIC_INDEX not in (
            shape := shape_of(known.type)
        ):
            return indices_from(shape)
    if subview := producer_of(known, "memref.subview"):
        part = Slice.of(subview, known)
        return [part.sizes[dim] for dim in part.kept]
    raise Unsupported(f"{value.type} has a dynamic size")


def _static_sizes(value: SSAValue) -> list[int]:
    sizes = sizes_of(value)
    if not all(size.is_constant for size in sizes):
        raise Unsupported(f"it goes through a reshape of {value.type}, which has a dynamic size")
    return [size.constant for size in sizes]


def _through_subview(builder: Builder, op: Operation, indices: list[Index]) -> list[Index]:
    return Slice.of(op, op.results[0]).locate(builder, indices)


def _through_reshape(builder: Builder, op: Operation, indices: list[Index]) -> list[Index]:
    """Each group of dimensions on the side of higher rank is one dimension on the other."""
    source, result = _static_sizes(op.operands[0]), _static_sizes(op.results[0])
    groups = [[dim.value.data for dim in group] for group in property_of(op, "reassociation")]
    if not groups:
        return [Index()] * len(source)
    if op.name == "memref.expand_shape":
        return [linearize((indices[d] for d in dims), (result[d] for d in dims)) for dims in groups]
    pairs = zip(indices, groups, strict=True)
    return [part for index, dims in pairs for part in delinearize(index, (source[d] for d in dims))]


def _through_transpose(builder: Builder, op: Operation, indices: list[Index]) -> list[Index]:
    order = [result.position for result in property_of(op, "permutation").data.results]
    return [indices[order.index(dim)] for dim in range(len(order))]


VIEWS: dict[str, Callable[[Builder, Operation, list[Index]], list[Index]]] = {
    "memref.subview": _through_subview,
    "memref.collapse_shape": _through_reshape,
    "memref.expand_shape": _through_reshape,
    "memref.transpose": _through_transpose,
    **dict.fromkeys(CASTS, lambda builder, op, indices: indices),
}
"""For each view, the subscripts in its source of one of its elements."""


def resolve(
    builder: Builder, view: SSAValue, subscripts: Iterable[Index]
) -> tuple[SSAValue, list[Index]]:
    """The plain buffer behind `view`, and the element's subscripts in it."""
    indices = list(subscripts)
    while op := producer_of(view, *VIEWS):
        view, indices = op.operands[0], VIEWS[op.name](builder, op, indices)
    require_types([view.type])
    if len(indices) != len(shape_of(view.type)):
        raise Unsupported(f"it has {len(indices)} subscripts for {view.type}")
    return view, indices


def load(builder: Builder, view: SSAValue, indices: Iterable[Index]) -> SSAValue:
    return builder.value(LoadOp(*resolve(builder, view, indices)))


def store(builder: Builder, value: SSAValue, view: SSAValue, indices: Iterable[Index]) -> None:
    builder.insert(StoreOp(value, *resolve(builder, view, indices)))
