"""Keeping channels innermost from layer to layer, so that a network changes its layout twice.

The layout is NCHWc with one block that holds all the channels. A convolution enters it if another
reduction will read the result, and a stage whose main operand is in it stays in it.
"""

from __future__ import annotations

from math import ceil, prod

from xdsl.ir import BlockArgument, SSAValue

from irc.analysis.bounds import inside_conditions
from irc.analysis.loops import ancestors, owner_of
from irc.analysis.sizes import sizes_of
from irc.dialects.tensor import AxesOp, ComputeOp, ReadOp
from irc.index import Index
from irc.schedule.nests import estimate
from irc.targets.cpu import Cpu
from irc.transforms.editing import body_of
from irc.transforms.fusion import is_kept
from irc.transforms.layouts import dimension_moved, last_dimension

_LEAST_FILLED = 0.5
"""The share of a register's lanes that the channels must fill."""


def channel_axes(compute: ComputeOp, cpu: Cpu) -> list[str]:
    """The axes of `compute` to move last: that of its operand's channels, and that of its own."""
    inherited, filters = _inherited_axis(compute), _filter_axis(compute)
    axes = [] if inherited is None else [inherited]
    if filters is not None and inherited not in compute.axes:
        count, lanes = compute.extents[filters.index], cpu.lanes()
        fills = count > 0 and count >= _LEAST_FILLED * ceil(count / lanes) * lanes
        if fills and _feeds_reduction(compute):
            axes.append(filters)
    return [_name_of(axis) for axis in axes]


def needless_copies(compute: ComputeOp) -> list[str]:
    """The pads that a pooling or a depthwise convolution can read through, with channels last.

    All the lanes of a load are then inside or all outside, and no element is loaded often.
    """
    reads = _reads_in(compute.reduction) if compute.reduction else []
    moving = {axis for axis, n in zip(compute.axes, compute.extents, strict=True) if n != 1}
    lanes = tuple(map(Index.of, compute.axes[-1:]))
    return [
        pad.stage.data
        for read in reads
        if moving <= {*read.variables} and read.indices[-1:] == lanes and read.fallback is None
        if isinstance(pad := read.tensor.owner, ComputeOp) and _pads_pixels(pad)
    ]


def _pads_pixels(compute: ComputeOp) -> bool:
    """Whether it only copies, with a border along dimensions other than its last."""
    read, *others = [*body_of(compute), None]
    if others != [None] or not isinstance(read, ReadOp) or not compute.axes or is_kept(compute):
        return False
    lanes = compute.axes[-1]
    is_uniform = all(lanes not in guard.variables for guard in inside_conditions(read))
    return is_uniform and read.indices[-1:] == (Index.of(lanes),)


def _inherited_axis(compute: ComputeOp) -> BlockArgument | None:
    """The axis that steps through the dimension that its largest operand has had last."""
    reads = _reads_in(compute.reduction or compute)
    candidates = [read for read in reads if last_dimension(read.tensor) is not None]
    if not candidates:
        return None
    read = max(candidates, key=_size_of)
    if compute.reduction is None and _size_of(read) < max(map(_size_of, reads)):
        return None
    dim = last_dimension(read.tensor) or 0
    axes = (axis for op in compute.walk() if isinstance(op, AxesOp) for axis in op.axes)
    steps = [axis for axis in axes if read.indices[dim].stride(axis) == 1]
    return next((axis for axis in steps if dimension_moved(read, axis) == dim), None)


def _filter_axis(compute: ComputeOp) -> BlockArgument | None:
    """The one parallel axis of some weights, if the other operand has axes that come after it."""
    reads = _reads_in(compute.reduction) if compute.reduction else []
    if len(reads) != 2:
        return None
    moving = [axis for axis, n in zip(compute.axes, compute.extents, strict=True) if n != 1]
    fewer, more = sorted(([a for a in moving if a in read.variables] for read in reads), key=len)
    is_window = any(len(index.terms) > 1 for read in reads for index in read.indices)
    if len(fewer) != 1 or fewer[0] in more or fewer[0] is moving[-1]:
        return None
    return fewer[0] if is_window or len(more) > 1 else None


def _feeds_reduction(compute: ComputeOp) -> bool:
    pending, seen = list[SSAValue](compute.results), set()
    while pending:
        reads = (use.operation for use in pending.pop().uses if isinstance(use.operation, ReadOp))
        for reader in (op for read in reads for op in ancestors(read)):
            if isinstance(reader, ComputeOp) and reader not in seen:
                if reader.reduction is not None:
                    return True
                seen.add(reader)
                pending += reader.results
    return False


def _reads_in(op: AxesOp) -> list[ReadOp]:
    return [read for read in op.walk() if isinstance(read, ReadOp)]


def _size_of(read: ReadOp) -> int:
    return prod(map(estimate, sizes_of(read.tensor)))


def _name_of(axis: BlockArgument) -> str:
    owner = owner_of(axis)
    assert isinstance(owner, AxesOp)
    return owner.names[axis.index]
