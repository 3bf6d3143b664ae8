"""Slices of tensors and views of buffers, as changes of subscripts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, TensorType
from xdsl.ir import Operation, SSAValue

from irc.dialects.affine import LoadOp, StoreOp, ViewOp
from irc.dialects.building import Builder
from irc.dialects.elements import is_dynamic, shape_of
from irc.dialects.sizes import Dimension, join_shape
from irc.dialects.sizes import sizes_of as own_sizes_of
from irc.dialects.tensor import ReshapeOp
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
from irc.wording import counted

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
    """`value` before the casts that change its type and none of its sizes."""
    while (cast := producer_of(value, *CASTS) or _imported_cast(value)) is not None:
        value = cast.operands[0]
    return value


def _imported_cast(value: SSAValue) -> Operation | None:
    """A tensor that a cast has made static is better kept so."""
    op = value.owner
    if not isinstance(op, ReshapeOp | ViewOp):
        return None
    is_open = is_dynamic(value.type) or (isinstance(op, ViewOp) and is_dynamic(op.source.type))
    return op if is_open and op.sizes == own_sizes_of(op.source) else None


def sizes_of(value: SSAValue) -> list[Index]:
    """The sizes of a tensor or a buffer, which may be one of upstream's views."""
    for known in (value, uncast(value)):
        if isinstance(known.type, TensorType | MemRefType) and not is_dynamic(known.type):
            return indices_from(shape_of(known.type))
    if subview := producer_of(known, "memref.subview"):
        part = Slice.of(subview, known)
        return [part.sizes[dim] for dim in part.kept]
    require_types([known.type])
    found = list(own_sizes_of(known))
    if any(isinstance(size.variable, Dimension) for size in found):
        raise Unsupported(f"nothing that irc compiles gives the sizes of {value.type}")
    return found


def declared_sizes(op: Operation, dynamic: Iterable[SSAValue]) -> list[Index]:
    """The sizes of the op's result, with one of `dynamic` for each `?`."""
    return indices_from(join_shape(shape_of(op.result_types[0]), dynamic))


def _static_sizes(value: SSAValue) -> list[int]:
    found = sizes_of(value)
    if not all(size.is_constant for size in found):
        raise Unsupported(f"it goes through a reshape of {value.type}, which has a dynamic size")
    return [size.constant for size in found]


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
    view = uncast(view)
    require_types([view.type])
    if len(indices) != len(shape_of(view.type)):
        raise Unsupported(f"it has {counted(len(indices), 'subscript')} for {view.type}")
    return view, indices


def load(builder: Builder, view: SSAValue, indices: Iterable[Index]) -> SSAValue:
    return builder.value(LoadOp(*resolve(builder, view, indices)))


def store(builder: Builder, value: SSAValue, view: SSAValue, indices: Iterable[Index]) -> None:
    builder.insert(StoreOp(value, *resolve(builder, view, indices)))
