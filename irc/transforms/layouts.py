"""Putting the operands and results of a computation into blocked layouts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, UnitAttr
from xdsl.dialects.cf import AssertOp
from xdsl.ir import BlockArgument, SSAValue

from irc.analysis.bounds import is_safe
from irc.analysis.loops import tidy
from irc.dialects.building import Builder, error_at, replace
from irc.dialects.elements import element_of, scalar_attribute, shape_of
from irc.dialects.functions import is_unordered
from irc.dialects.layout import InterleaveOp, Layout, LayoutOp, PackOp, UnpackOp
from irc.dialects.names import fresh_name, split_names
from irc.dialects.sizes import join_shape, shape_like, split_shape
from irc.dialects.tensor import AxesOp, ComputeOp, ReadOp, ReduceOp, YieldOp
from irc.index import Index
from irc.transforms.editing import body_of, copy_ops, erase_unused, fresh_stage


def pack_operands(compute: ComputeOp, axis_name: str, size: int) -> None:
    """Cuts the operands that a reduction reads along an axis into panels `size` wide."""
    owner, axis = _find_axis_to_cut(compute, axis_name, size)
    reads = [read for read in compute.reads if isinstance(read.parent_op(), ReduceOp)]
    packable = [read for read in reads if _dimension_along(read, owner, axis) is not None]
    if not packable:
        raise error_at(compute, f"cannot pack along '{axis_name}': no operand has that dimension")
    _pack_reads(compute, packable, owner, axis, size)


def block_axis(compute: ComputeOp, axis_name: str, size: int) -> ComputeOp:
    """Splits an axis into blocks, and with it every operand and result that lies along it.

    Blocking a convolution's filters gives NCHWc. A parallel axis may end in a partial block,
    whose extra lanes are computed from zeros and dropped. A reducing axis must divide,
    unless the terms are products of integers, which those zeros make zero.
    """
    owner, axis = _find_axis_to_cut(compute, axis_name, size)
    dim, refusal = owner.axes.index(axis), f"cannot block axis '{axis_name}' by {size}"
    ragged = owner.extents[dim] % size != 0
    if ragged and isinstance(owner, ReduceOp) and not _ignores_zeros(owner, axis):
        raise error_at(compute, f"{refusal}: it reduces, and {size} does not divide it")
    fallible = any(isinstance(op, AssertOp) for op in compute.walk())
    if ragged and (fallible or not all(map(is_safe, compute.reads))):
        raise error_at(compute, f"{refusal}: the lanes past its end could fail a check")

    along = [read for read in compute.reads if axis in read.variables]
    packable = [read for read in along if _dimension_along(read, owner, axis) is not None]
    _pack_reads(compute, packable, owner, axis, size)
    for read in along:
        if ragged and read not in packable and read.fallback is None:
            read.otherwise = scalar_attribute(0, read.result.type)
    taken = {*compute.names, *(compute.reduction.names if compute.reduction else ())}
    outer, inner = (fresh_name(name, taken) for name in split_names(axis_name))
    if isinstance(owner, ReduceOp):
        _block_reduction(owner, dim, size, outer, inner)
        return compute
    names = [*compute.names[:dim], outer, *compute.names[dim + 1 :], inner]
    return _lay_out_results(compute, Layout(((dim, size),), (*range(len(owner.axes)),)), names)


def move_last(compute: ComputeOp, axis_name: str) -> ComputeOp:
    """Makes an axis the last dimension of every operand and result that lies along it.

    Moving a convolution's channels gives NCHWc with one block, which is NHWC. An operand that
    another computation has left in that layout is read as it is.
    """
    owner, axis = _find_axis(compute, axis_name)
    compute.packed = UnitAttr()
    for read in compute.reads:
        if (dim := dimension_moved(read, axis)) is not None:
            layout, old = _with_last(dim, len(read.indices)), read.tensor
            read.retarget(_laid_out(old, layout, compute), layout.packed_indices(read.indices))
            erase_unused(old)
    dim = owner.axes.index(axis)
    if dim == len(owner.axes) - 1:
        return compute
    layout = _with_last(dim, len(owner.axes))
    if not isinstance(owner, ReduceOp):
        return _lay_out_results(compute, layout, [compute.names[at] for at in layout.order])
    if is_unordered(owner):
        axes = {owner.names[at]: owner.shape[at] for at in layout.order}
        new = Builder.before(owner).insert(ReduceOp(axes, owner.initial, owner.combiners))
        point = layout.plain_indices([Index.of(axis) for axis in new.axes])
        _copy_body(owner, new, dict(zip(owner.axes, point, strict=True)))
        replace(owner, new.results)
    return compute


def dimension_moved(read: ReadOp, axis: SSAValue) -> int | None:
    """The dimension of an operand that `move_last` moves for `axis`."""
    dims = [dim for dim, index in enumerate(read.indices) if axis in index.variables]
    if len(dims) != 1:
        return None
    is_last = all(size == 1 for size in shape_of(read.tensor.type)[dims[0] + 1 :])
    return None if is_last and last_dimension(read.tensor) != dims[0] else dims[0]


def last_dimension(tensor: SSAValue) -> int | None:
    """The dimension that was last, if `tensor` has just been taken out of such a layout."""
    if not isinstance(unpack := tensor.owner, UnpackOp) or not (order := unpack.layout.order):
        return None
    return order[-1] if unpack.layout == _with_last(order[-1], len(order)) else None


def _laid_out(tensor: SSAValue, layout: Layout, reader: ComputeOp) -> SSAValue:
    """`tensor` in `layout`. A transposition that it has had, or has just lost, is not repeated."""
    if not layout.blocks:
        if list(layout.order) == sorted(layout.order):
            return tensor
        if isinstance(tensor.owner, UnpackOp) and tensor.owner.layout == layout:
            return tensor.owner.source
        for pack in (use.operation for use in tensor.uses):
            is_earlier = pack.parent is reader.parent and pack.is_before_in_block(reader)
            if isinstance(pack, PackOp) and pack.layout == layout and is_earlier:
                return pack.result
    name = fresh_stage(f"{reader.stage.data}.pack", reader)
    pack = PackOp(name, tensor, layout, layout.packed_shape(shape_of(tensor.type)))
    return Builder.before(reader).value(pack)


def expand_layout(op: LayoutOp) -> ComputeOp:
    """Replaces a pack or an unpack with the computation that it stands for."""
    builder, element = Builder.before(op), element_of(op.result.type)
    axes = {f"d{dim}": size for dim, size in enumerate(shape_like(builder, op.result))}
    compute = builder.insert(ComputeOp(op.stage.data, axes, [element]))
    compute.attributes.update(op.attributes)
    point = [Index.of(axis) for axis in compute.axes]
    if isinstance(op, PackOp):
        ragged = any(shape_of(op.source.type)[dim] % size for dim, size in op.layout.blocks)
        filling = scalar_attribute(0, element) if ragged else None
        read = ReadOp(op.source, op.layout.plain_indices(point), filling)
    else:
        read = ReadOp(op.source, map(tidy, op.layout.packed_indices(point)))
    builder = builder.inside(compute)
    builder.insert(YieldOp([builder.value(read)]))
    replace(op, compute.results)
    return compute


def gather_sources(op: InterleaveOp) -> None:
    """Gives `op` sources that are the results of one computation, and that nothing else uses."""
    maker = op.sources[0].owner
    if isinstance(maker, ComputeOp) and interleaving_of(maker) is op:
        return
    builder, elements = Builder.before(op), [element_of(op.result.type)] * len(op.sources)
    axes = {f"d{dim}": size for dim, size in enumerate(shape_like(builder, op.sources[0]))}
    copy = builder.insert(ComputeOp(fresh_stage("interleave", op), axes, elements))
    builder = builder.inside(copy)
    builder.insert(YieldOp([builder.value(ReadOp(source, copy.axes)) for source in op.sources]))
    op.operands = copy.results


def interleaving_of(compute: ComputeOp) -> InterleaveOp | None:
    """The op that takes all the results of a computation without a reduction, for itself."""
    users = [use.operation for result in compute.results for use in result.uses]
    op = users[0] if len(users) == len(compute.results) else None
    if not isinstance(op, InterleaveOp) or compute.reduction is not None:
        return None
    return op if tuple(op.sources) == compute.results else None


def streaming_order(indices: Sequence[Index], reducing: Sequence[Any]) -> tuple[int, ...]:
    """Puts the dimensions that a reduction walks last, so that it reads a panel front to back.

    An image that a window slides over keeps its order.
    """

    def depth(dim: int) -> int:
        return max((reducing.index(v) for v in indices[dim].variables if v in reducing), default=-1)

    dims = range(len(indices))
    return tuple(
        dims if any(len(index.terms) > 1 for index in indices) else sorted(dims, key=depth)
    )


def _with_last(dim: int, rank: int) -> Layout:
    return Layout((), (*range(dim), *range(dim + 1, rank), dim))


def _find_axis(compute: ComputeOp, name: str) -> tuple[AxesOp, BlockArgument]:
    owners = [op for op in compute.walk() if isinstance(op, AxesOp)]
    for owner in owners:
        if name in owner.names:
            return owner, owner.axes[owner.names.index(name)]
    known = ", ".join(known for owner in owners for known in owner.names)
    raise error_at(compute, f"'{compute.stage.data}' has no axis '{name}'; it has {known}")


def _find_axis_to_cut(compute: ComputeOp, name: str, size: int) -> tuple[AxesOp, BlockArgument]:
    if size < 1:
        raise error_at(compute, f"expected a positive block size, got {size}")
    owner, axis = _find_axis(compute, name)
    if owner.extents[axis.index] == DYNAMIC_INDEX:
        reason = "its size is known only at run time"
        raise error_at(compute, f"cannot cut axis '{name}' into blocks: {reason}")
    return owner, axis


def _dimension_along(read: ReadOp, owner: AxesOp, axis: SSAValue) -> int | None:
    """The one dimension that `axis` indexes, if it does so directly and stays inside it."""
    dims = [dim for dim, index in enumerate(read.indices) if axis in index.variables]
    if len(dims) != 1 or read.indices[dims[0]].variable is not axis:
        return None
    extent = owner.extents[list[SSAValue](owner.axes).index(axis)]
    return dims[0] if extent <= shape_of(read.tensor.type)[dims[0]] else None


def _ignores_zeros(reduction: ReduceOp, axis: BlockArgument) -> bool:
    """Whether it sums integer products, one factor of which a pack will pad along `axis`."""
    product = reduction.yielded[0].owner
    if reduction.combiners != ("addi",) or not isinstance(product, arith.MuliOp):
        return False
    for factor in (value.owner for value in product.operands):
        read = factor.input.owner if isinstance(factor, arith.ExtSIOp | arith.ExtUIOp) else factor
        if isinstance(read, ReadOp) and read.fallback is None:
            dim = _dimension_along(read, reduction, axis)
            if dim is not None and shape_of(read.tensor.type)[dim] == reduction.extents[axis.index]:
                return True
    return False


def _pack_reads(
    compute: ComputeOp, reads: Sequence[ReadOp], owner: AxesOp, axis: SSAValue, size: int
) -> None:
    compute.packed = UnitAttr()
    reducing = compute.reduction.axes if compute.reduction and owner is compute else ()
    packs: dict[tuple[SSAValue, Layout], SSAValue] = {}
    for read in reads:
        dim = _dimension_along(read, owner, axis)
        assert dim is not None
        layout = Layout(((dim, size),), streaming_order(read.indices, reducing))
        if (read.tensor, layout) not in packs:
            packs[read.tensor, layout] = _laid_out(read.tensor, layout, compute)
        read.retarget(packs[read.tensor, layout], map(tidy, layout.packed_indices(read.indices)))


def _lay_out_results(compute: ComputeOp, layout: Layout, names: Sequence[str]) -> ComputeOp:
    sizes = [compute.shape[dim] for dim in layout.order]
    shape = join_shape(layout.packed_shape(compute.extents), split_shape(sizes)[1])
    axes = dict(zip(names, shape, strict=True))
    builder, stage = Builder.before(compute), compute.stage.data
    blocked = builder.insert(ComputeOp(stage, axes, [v.type for v in compute.yielded]))
    blocked.packed = UnitAttr()
    single = {
        layout.order.index(dim) for dim, size in layout.blocks if compute.extents[dim] <= size
    }
    point = layout.plain_indices([Index.of(0 if a.index in single else a) for a in blocked.axes])
    _copy_body(compute, blocked, dict(zip(compute.axes, point, strict=True)))
    unpacked = [
        builder.value(UnpackOp(fresh_stage(f"{stage}.unpack", compute), r, layout, compute.extents))
        for r in blocked.results
    ]
    replace(compute, unpacked)
    return blocked


def _block_reduction(old: ReduceOp, dim: int, size: int, outer: str, inner: str) -> None:
    """The position in the block goes innermost, if the order of the reduction is free."""
    axes = list(zip(old.names, old.shape, strict=True))
    axes[dim] = (outer, -(-old.extents[dim] // size))
    at = len(axes) if is_unordered(old) else dim + 1
    axes.insert(at, (inner, size))
    new = Builder.before(old).insert(ReduceOp(dict(axes), old.initial, old.combiners))
    point = [Index.of(axis) for axis in new.axes]
    within = point.pop(at)
    point[dim] = point[dim] * size + within if old.extents[dim] > size else within
    running = dict(zip(old.running, new.running, strict=True))
    _copy_body(old, new, {**dict(zip(old.axes, point, strict=True)), **running})
    replace(old, new.results)


def _copy_body(old: AxesOp, new: AxesOp, arguments: Mapping[Any, SSAValue | Index]) -> None:
    builder = Builder(new.body.block, old.location)
    builder.insert(YieldOp(copy_ops(body_of(old), old.yielded, builder, arguments)))
