"""Deciding which computations VTA runs, and packing their operands into its blocks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.dialects.cf import AssertOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from irc.analysis.bounds import is_safe
from irc.analysis.contractions import is_constant
from irc.dialects.accel import leave_on_host
from irc.dialects.building import ops_of, position_of
from irc.dialects.elements import array_of, is_dynamic, shape_of
from irc.dialects.layout import PackOp
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp
from irc.errors import Error
from irc.remarks import remark
from irc.schedule.lookup import stages_in
from irc.schedule.recorder import Recorder
from irc.schedule.vta.statements import alu_passes, factors_of, has_wide_factors
from irc.targets.vta import Vta
from irc.transforms.editing import body_of
from irc.transforms.epilogues import side_operands, starts_empty
from irc.transforms.fusion import is_kept


def schedule_layers(recorder: Recorder, vta: Vta) -> None:
    for name, compute in stages_in(recorder.function, ComputeOp):
        if compute.reduction is not None and compute.packed is None:
            with staying_on_host(compute, name):
                _prepare(recorder, name, compute, vta)
    for name, pack in stages_in(recorder.function, PackOp):
        if isinstance(earlier := pack.source.owner, PackOp) and earlier.result.has_one_use():
            recorder.attempt("inline", earlier.stage.data, name)


@contextmanager
def staying_on_host(stage: Operation, name: str) -> Iterator[None]:
    """Takes an error as the reason why VTA does not run `stage`."""
    try:
        yield
    except Error as refusal:
        reason = refusal.diagnostics[0].message
        remark(f"'{name}' stays on the CPU: {reason}", position_of(stage))
        leave_on_host(stage, reason)


def _prepare(recorder: Recorder, name: str, compute: ComputeOp, vta: Vta) -> None:
    reduction = compute.reduction
    assert reduction is not None
    for producer in dict.fromkeys(read.tensor.owner for read in ops_of(reduction, ReadOp)):
        if isinstance(producer, ComputeOp) and _only_widens(producer):
            recorder.attempt("inline", producer.stage.data, name)
    if has_wide_factors(reduction.yielded[0]):
        recorder.attempt("narrow_factors", name)
    inputs, weights = _operands(compute, reduction)
    filters = _filter_axes(compute, inputs, weights)[0]
    channels = _channel_axis(reduction, inputs, weights)
    lanes, terms = compute.names[filters.index], reduction.names[channels.index]
    if isinstance(pad := inputs.tensor.owner, ComputeOp) and _dma_can_pad(pad, inputs, channels):
        recorder.attempt("inline", pad.stage.data, name)
    if not starts_empty(reduction):
        recorder.attempt("defer_init", name)
    if alu_passes(reduction.results[0], compute.yielded) is None:
        recorder.attempt("split_bytes", name)
    elif not all(_is_plain_read(value, compute, filters) for value in side_operands(compute)):
        recorder.attempt("hoist_operands", name, lanes)
    for axis in (lanes, terms):
        recorder.attempt("block", name, axis, vta.block)


def _only_widens(compute: ComputeOp) -> bool:
    names = [op.name for op in body_of(compute)]
    return names == [ReadOp.name, arith.ExtSIOp.name] and not is_kept(compute)


def _operands(compute: ComputeOp, reduction: ReduceOp) -> tuple[ReadOp, ReadOp]:
    """The inputs and the weights. Given the choice, the weights are a constant with no window."""
    found = factors_of(reduction.yielded[0], reduction.combiners)
    factors = [read for read in found if isinstance(read, ReadOp)]
    if DYNAMIC_INDEX in (*compute.extents, *reduction.extents) or any(
        is_dynamic(read.tensor.type) for read in compute.reads
    ):
        raise Error("it has a size that is known only at run time")
    if ops_of(compute, AssertOp) or not all(map(is_safe, compute.reads)):
        raise Error("it makes checks when it runs")
    axes = {*compute.axes, *reduction.axes}
    if not all(i.is_linear and axes >= {*i.variables} for read in factors for i in read.indices):
        raise Error("DMA cannot follow its subscripts")
    if 0 in (*compute.extents, *reduction.extents):
        raise Error("it is empty")
    factors.sort(key=lambda read: (not _has_window(read), is_constant(read.tensor)))
    for inputs, weights in (factors, factors[::-1]):
        if _filter_axes(compute, inputs, weights) and weights.fallback is None:
            return inputs, weights
    raise Error("no axis of its results belongs to the weights alone")


def _has_window(read: ReadOp) -> bool:
    return any(len(index.terms) > 1 for index in read.indices)


def _is_whole_dimension(axis: BlockArgument, extent: int, read: ReadOp) -> bool:
    dims = [dim for dim, index in enumerate(read.indices) if axis in index.variables]
    is_plain = len(dims) == 1 and read.indices[dims[0]].variable is axis
    return is_plain and shape_of(read.tensor.type)[dims[0]] == extent


def _filter_axes(compute: ComputeOp, inputs: ReadOp, weights: ReadOp) -> list[BlockArgument]:
    """The longest comes first."""
    extents = dict(zip(compute.axes, compute.extents, strict=True))
    own = (axis for axis in reversed(compute.axes) if axis not in inputs.variables)
    axes = [axis for axis in own if _is_whole_dimension(axis, extents[axis], weights)]
    return sorted(axes, key=lambda axis: -extents[axis])


def _channel_axis(reduction: ReduceOp, inputs: ReadOp, weights: ReadOp) -> BlockArgument:
    extents = dict(zip(reduction.axes, reduction.extents, strict=True))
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
    if not is_plain or is_dynamic(read.tensor.type) or array_of(read.fallback) != 0:
        return False
    dim = _dimension_of(channels, inputs)
    return _is_whole_dimension(pad.axes[dim], pad.extents[dim], read)


def _is_plain_read(value: SSAValue, compute: ComputeOp, lanes: BlockArgument) -> bool:
    read = value.owner
    if not isinstance(read, ReadOp) or read.fallback is not None:
        return False
    axes = [index.variable for index in read.indices]
    is_whole = _is_whole_dimension(lanes, compute.extents[lanes.index], read)
    return is_whole and axes == [axis for axis in compute.axes if axis in axes]
