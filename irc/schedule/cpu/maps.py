"""Scheduling nests without a reduction: elementwise ops, copies, pads and changes of layout."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, inf, prod

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import stage_of
from irc.dialects.affine import AllocOp, StageOp
from irc.dialects.elements import shape_of
from irc.schedule.cpu.blocks import FORK_CYCLES
from irc.schedule.nests import Nest, can_merge, nest_of_stage
from irc.schedule.recorder import Recorder
from irc.targets.cpu import Cpu

_VECTORS_PER_STEP = 4
_LONGEST_WHOLE_ROW = 8
"""In registers. A row up to this long is one vector, whose guards are then known masks."""
_CHAIN, _CHAIN_OPERANDS = range(16, 64), 4
"""So many instructions on so few operands, as in a polynomial, mostly wait for one another.

Several vectors side by side hide that. A longer body would cost too much to compile.
"""
_LONG_AXIS = 512
_TASKS_PER_THREAD = 8


def schedule_map(recorder: Recorder, name: str, cpu: Cpu, threads: int) -> None:
    """Vectorizes along the axis on which it writes, and shares the rest between `threads`."""
    nest = nest_of_stage(stage := recorder.stage(name))
    if nest is not None and nest.parallel and _stays_in_registers(stage, nest, cpu):
        recorder.attempt("kernelize", name, *nest.parallel)
        return
    nest = _merge_inner_axes(recorder, name)
    if nest is None or not nest.parallel:
        return
    vector, lanes = _lane_axis(nest), cpu.lanes()
    if (across := _transposed_axis(nest, vector)) and not nest.dynamic & {across, vector}:
        sizes = {across: lanes, vector: lanes}
    else:
        sizes = {vector: vector_width(nest, vector, cpu)}

    outer: dict[str, int] = {}
    inner: dict[str, list[str]] = {}
    for axis in _traversal(nest, across):
        size = sizes.get(axis, 1)
        loops, inner[axis] = recorder.cut(name, axis, size)
        outer |= dict.fromkeys(loops, ceil(nest.extents[axis] / size))
    vectors = [loop for axis in sizes for loop in inner[axis]]
    units = [axis for axis, extent in nest.extents.items() if extent == 1]
    recorder.reorder(name, [*units, *outer, *vectors])
    if threads > 1 and is_long(nest, cpu):
        parallelize_outer(recorder, name, outer, threads)
    for loop in reversed(vectors):
        recorder.attempt("vectorize", name, loop)


def vector_width(nest: Nest, axis: str, cpu: Cpu) -> int:
    lanes = cpu.lanes()
    if axis in nest.dynamic:
        return lanes
    if nest.extents[axis] <= _LONGEST_WHOLE_ROW * lanes and nest.operations < 8:
        return nest.extents[axis]
    is_chain = nest.operations in _CHAIN and len(nest.operands) <= _CHAIN_OPERANDS
    if is_chain and nest.extents[axis] > _LONGEST_WHOLE_ROW * lanes:
        return lanes * _VECTORS_PER_STEP
    return lanes * max(1, _VECTORS_PER_STEP // ceil(nest.operations / 8))


def is_long(nest: Nest, cpu: Cpu, repeats: int = 1) -> bool:
    """Whether running a nest without a reduction `repeats` times is worth waking other threads."""
    return repeats * _cycles(nest, cpu) > 3 * FORK_CYCLES


def parallelize_outer(recorder: Recorder, name: str, loops: dict[str, int], threads: int) -> None:
    """Makes as many of `loops`, from the outside in, parallel as give each thread a few tasks."""
    wanted, chosen = threads * _TASKS_PER_THREAD, []
    for loop, trips in loops.items():
        if wanted > 1:
            chosen += recorder.cut(name, loop, max(1, trips // (2 * wanted)))[0]
            wanted = ceil(wanted / trips)
    for loop in chosen:
        recorder.attempt("parallelize", name, loop)


def _stays_in_registers(stage: StageOp, nest: Nest, cpu: Cpu) -> bool:
    """A stage that fills or drains a register tile must reach it at constant offsets."""
    tile = tuple(nest.extents[axis] for axis in nest.parallel)
    is_tile = any(
        isinstance(access.source.owner, AllocOp) and shape_of(access.source.type) == tile
        for access in accesses_in(stage)
    )
    fits = prod(tile[:-1]) * ceil(tile[-1] / cpu.lanes(nest.item_bytes)) <= cpu.registers
    straight = _transposed_axis(nest, nest.parallel[-1]) is None
    return is_tile and fits and straight and stage_of(stage) is not None


def _cycles(nest: Nest, cpu: Cpu) -> float:
    moved = sum(operand.footprint(nest.extents, cpu.line_bytes).bytes for operand in nest.operands)
    arithmetic = nest.size() * nest.operations / cpu.lanes(nest.item_bytes)
    return max(2 * moved / cpu.l2_bandwidth, arithmetic)


def _lane_axis(nest: Nest) -> str:
    steps = nest.writes[0].steps
    return min(reversed(nest.parallel), key=lambda axis: abs(steps.get(axis, 0)) or inf)


def _transposed_axis(nest: Nest, vector: str) -> str | None:
    """The axis along which an operand is contiguous, if that is not the one that is written."""
    for read in nest.reads:
        if abs(read.steps.get(vector, 0)) > 2:
            return next((axis for axis in nest.parallel if read.steps.get(axis) == 1), None)
    return None


def _traversal(nest: Nest, across: str | None) -> Sequence[str]:
    """A copy follows its source, since the destination of a pack is small and near."""
    axes = [axis for axis, extent in nest.extents.items() if extent > 1]
    if across or len(nest.reads) != 1 or nest.reads[0].bytes <= nest.writes[0].bytes:
        return axes
    return sorted(axes, key=lambda axis: -abs(nest.reads[0].steps.get(axis, 0)))


def _merge_inner_axes(recorder: Recorder, name: str) -> Nest | None:
    """Lengthens a short innermost axis, for as long as every operand runs straight through."""
    while (nest := nest_of_stage(recorder.stage(name))) and not nest.reducing:
        axes = list(nest.extents)
        if len(axes) < 2 or nest.extents[axes[-1]] >= _LONG_AXIS or not can_merge(nest, *axes[-2:]):
            break
        if not recorder.attempt("merge", name, *axes[-2:]):
            break
    return nest
