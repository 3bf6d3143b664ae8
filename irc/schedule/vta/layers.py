"""Deciding which computations VTA runs, and packing their operands into its blocks."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import i8, i32
from xdsl.dialects.cf import AssertOp
from xdsl.ir import BlockArgument, SSAValue

from irc.analysis.bounds import is_safe, ranges_in
from irc.analysis.contractions import is_constant
from irc.dialects.accel import leave_on_host
from irc.dialects.building import ops_of, position_of
from irc.dialects.elements import array_of, constant_of, shape_of
from irc.dialects.layout import PackOp
from irc.dialects.tensor import ComputeOp, ReadOp
from irc.errors import Error
from irc.remarks import remark
from irc.schedule.lookup import stages_in
from irc.schedule.recorder import Recorder
from irc.targets.vta import Vta
from irc.targets.vta_engines import ALU_OPS, MOST_PADDING, immediates_of
from irc.transforms.editing import body_of
from irc.transforms.epilogues import side_operands, starts_empty
from irc.transforms.fusion import is_kept


def schedule_layers(recorder: Recorder, vta: Vta) -> None:
    for name, compute in stages_in(recorder.function, ComputeOp):
        if compute.reduction is not None and compute.packed is None:
            try:
                _prepare(recorder, name, compute, vta)
            except Error as refusal:
                remark(
                    f"'{name}' stays on the CPU: {refusal.diagnostics[0].message}",
                    position_of(compute),
                )
                leave_on_host(compute, refusal.diagnostics[0].message)
    for name, pack in stages_in(recorder.function, PackOp):
        if isinstance(earlier := pack.source.owner, PackOp) and earlier.result.has_one_use():
            recorder.attempt("inline", earlier.stage.data, name)


def _prepare(recorder: Recorder, name: str, compute: ComputeOp, vta: Vta) -> None:
    inputs, weights = _factors(compute)
    filters, channels = (
        _filter_axis(compute, inputs, weights),
        _channel_axis(compute, inputs, weights),
    )
    if weights.fallback is not None or not _is_dma_border(inputs, _dimension_of(channels, inputs)):
        raise Error("DMA cannot pad its operands in that way")
    assert compute.reduction is not None
    lanes, terms = compute.names[filters.index], compute.reduction.names[channels.index]
    if isinstance(pad := inputs.tensor.owner, ComputeOp) and _dma_can_pad(pad, inputs, channels):
        recorder.attempt("inline", pad.stage.data, name)
    if not starts_empty(compute.reduction):
        recorder.attempt("defer_init", name)
    if not _runs_on_alu(compute):
        recorder.attempt("split_bytes", name)
    elif not all(_is_plain_read(value, compute, filters) for value in side_operands(compute)):
        recorder.attempt("hoist_operands", name, lanes)
    for axis in (lanes, terms):
        recorder.attempt("block", name, axis, vta.block)


def _factors(compute: ComputeOp) -> tuple[ReadOp, ReadOp]:
    """The inputs and the weights. A window or else a constant tells them apart."""
    reduction = compute.reduction
    assert reduction is not None
    product = reduction.yielded[0].owner
    widened = (
        [value.owner for value in product.operands] if isinstance(product, arith.MuliOp) else []
    )
    reads = [op.input.owner for op in widened if isinstance(op, arith.ExtSIOp)]
    factors = [read for read in reads if isinstance(read, ReadOp) and read.result.type == i8]
    if reduction.combiners != ("addi",) or reduction.result_types != (i32,) or len({*factors}) < 2:
        raise Error("it is no sum of products of i8 in i32")
    if ops_of(compute, AssertOp) or not all(map(is_safe, compute.reads)):
        raise Error("it makes checks when it runs")
    axes = {*compute.axes, *reduction.axes}
    if not all(i.is_linear and axes >= {*i.variables} for read in factors for i in read.indices):
        raise Error("DMA cannot follow its subscripts")
    if 0 in (*compute.extents, *reduction.extents):
        raise Error("it is empty")
    inputs, weights = sorted(
        factors, key=lambda read: (not _has_window(read), is_constant(read.tensor))
    )
    return inputs, weights


def _has_window(read: ReadOp) -> bool:
    return any(len(index.terms) > 1 for index in read.indices)


def _is_whole_dimension(axis: BlockArgument, extent: int, read: ReadOp) -> bool:
    dims = [dim for dim, index in enumerate(read.indices) if axis in index.variables]
    is_plain = len(dims) == 1 and read.indices[dims[0]].variable is axis
    return is_plain and shape_of(read.tensor.type)[dims[0]] == extent


def _filter_axis(compute: ComputeOp, inputs: ReadOp, weights: ReadOp) -> BlockArgument:
    extents = dict(zip(compute.axes, compute.extents, strict=True))
    own = (axis for axis in reversed(compute.axes) if axis not in inputs.variables)
    axes = [axis for axis in own if _is_whole_dimension(axis, extents[axis], weights)]
    if not axes:
        raise Error("no axis of its results belongs to the weights alone")
    return max(axes, key=extents.__getitem__)


def _channel_axis(compute: ComputeOp, inputs: ReadOp, weights: ReadOp) -> BlockArgument:
    assert compute.reduction is not None
    extents = dict(zip(compute.reduction.axes, compute.reduction.extents, strict=True))
    axes = [
        a
        for a, n in extents.items()
        if all(_is_whole_dimension(a, n, r) for r in (inputs, weights))
    ]
    if not axes:
        raise Error("it sums over no channels that both operands have")
    return max(axes, key=extents.__getitem__)


def _dimension_of(axis: BlockArgument, read: ReadOp) -> int:
    return [index.variable for index in read.indices].index(axis)


def _dma_can_pad(pad: ComputeOp, inputs: ReadOp, channels: BlockArgument) -> bool:
    read, *others = [*body_of(pad), None]
    if others != [None] or not isinstance(read, ReadOp) or read.fallback is None or is_kept(pad):
        return False
    shifts = [(index - index.constant).variable for index in read.indices]
    is_plain = inputs.fallback is None and shifts == list(pad.axes)
    dim = _dimension_of(channels, inputs)
    return (
        is_plain
        and _is_whole_dimension(pad.axes[dim], pad.extents[dim], read)
        and _is_dma_border(read, dim)
    )


def _is_dma_border(read: ReadOp, channel_dim: int) -> bool:
    """Whether any border is a few zeros, along the last two dimensions and after the channels."""
    if read.fallback is None:
        return True
    reaches = [index.interval(ranges_in(read)) for index in read.indices]
    borders = [
        max(-low, high + 1 - n)
        for (low, high), n in zip(reaches, shape_of(read.tensor.type), strict=True)
    ]
    is_narrow = max(borders, default=0) <= MOST_PADDING
    is_last = all(n <= 0 for n in borders[: max(channel_dim + 1, len(borders) - 2)])
    return bool(array_of(read.fallback) == 0) and is_narrow and is_last


def _is_plain_read(value: SSAValue, compute: ComputeOp, lanes: BlockArgument) -> bool:
    read = value.owner
    if not isinstance(read, ReadOp) or read.fallback is not None:
        return False
    axes = [index.variable for index in read.indices]
    is_whole = _is_whole_dimension(lanes, compute.extents[lanes.index], read)
    return is_whole and axes == [axis for axis in compute.axes if axis in axes]


def _runs_on_alu(compute: ComputeOp) -> bool:
    """Whether the epilogue is a chain of the ALU's ops, each on the one before, and a narrowing."""
    assert compute.reduction is not None
    value: SSAValue = compute.reduction.results[0]
    while (op := value.get_user_of_unique_use()) is not None:
        if isinstance(op, arith.TruncIOp):
            return compute.yielded == (op.result,) and op.result.type == i8
        if (name := op.name.removeprefix("arith.")) not in ALU_OPS:
            return False
        (other,) = (operand for operand in op.operands if operand is not value)
        known = constant_of(other)
        if not ALU_OPS[name].commutes and (known is None or other is not op.operands[1]):
            return False
        if known is not None and immediates_of(name, int(known)) is None:
            return False
        value = op.results[0]
    return False
