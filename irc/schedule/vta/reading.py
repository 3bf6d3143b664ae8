"""Reading the loops of a packed layer into the record that its tiles are planned on."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import i32

from irc.analysis.bounds import is_safe
from irc.analysis.buffers import accesses_in
from irc.analysis.loops import perfect_nest
from irc.dialects.affine import AccumulateOp, LoadOp, StageOp, StoreOp
from irc.dialects.building import ops_of
from irc.dialects.elements import constant_of
from irc.dialects.indexed import AccessOp
from irc.dialects.names import parts_of
from irc.errors import Error
from irc.schedule.lookup import stage_called
from irc.schedule.nests import Nest, Operand, nest_of_stage
from irc.schedule.stages import read_buffers
from irc.schedule.vta.statements import alu_passes, factors_of
from irc.schedule.vta.tiles import Layer
from irc.targets.vta import Vta
from irc.transforms.editing import function_of, is_movable


def layer_of(stage: StageOp, nest: Nest, vta: Vta) -> Layer:
    """Raises the reason if VTA cannot run the stage as it is, with its first and last parts."""
    unpacked = Error(f"it is not packed into blocks of {vta.block} channels")
    update = accesses_in(stage)[-1]
    if not isinstance(update, AccumulateOp) or not nest.unordered:
        raise unpacked
    factors_of(update.value, [update.combiner.data])
    sums = nest.writes[0]
    lanes = sums.indices[-1].variable if sums.indices else None
    if len(nest.reads) != 2 or not _is_plain(stage, nest):
        raise Error("DMA cannot follow its subscripts")
    inputs, weights = sorted(nest.reads, key=lambda read: lanes in read.steps)
    block = [str(index.variable) for index in weights.indices[-2:]]
    if [nest.extents.get(axis) for axis in block] != [vta.block] * 2 or block[0] != lanes:
        raise unpacked
    if lanes in inputs.steps or block[1] in sums.steps or weights.guarded:
        raise unpacked

    def in_blocks(operand: Operand, *lanes: str | None) -> Operand:
        outer, inner = operand.indices[: -len(lanes)], operand.indices[-len(lanes) :]
        is_apart = not any(lane in index.variables for index in outer for lane in lanes)
        is_whole = operand.shape[-len(lanes) :] == (vta.block,) * len(lanes)
        if not is_apart or not is_whole or tuple(index.variable for index in inner) != lanes:
            raise unpacked
        return replace(operand, shape=operand.shape[: len(outer)], indices=outer)

    # An axis of one block has left the subscripts, so these two are known by their names.
    extents = {axis: n for axis, n in nest.extents.items() if axis not in block}
    filters, channels = (f"{axis.removesuffix('i')}o" for axis in block)
    if not {filters, channels} <= extents.keys():
        raise unpacked
    window = [axis for axis in extents if axis not in (*sums.steps, filters, channels)]
    others = [axis for axis in extents if axis not in (*window, filters, channels)]
    long = [axis for axis in others if extents[axis] > 1]
    pixels = [axis for axis in long if axis not in weights.steps]
    more_filters = [axis for axis in long if axis not in (*inputs.steps, *pixels)]
    passes, side_operands, stores = _epilogue_of(stage, update)
    return Layer(
        extents,
        (block[0], block[1]),
        in_blocks(inputs, block[1]),
        in_blocks(weights, *block),
        tuple(in_blocks(operand, lanes) for operand in side_operands),
        tuple(in_blocks(operand, lanes) for operand in stores),
        batch=tuple(axis for axis in others if axis not in (*pixels, *more_filters)),
        filters=(*more_filters, filters),
        pixels=tuple(pixels),
        reducing=(channels, *window),
        alu_passes=passes,
    )


def _epilogue_of(stage: StageOp, update: AccessOp) -> tuple[int, list[Operand], list[Operand]]:
    """Its passes of the ALU, the other operands that it loads, and what it stores."""
    first, _, last = parts_of(stage.stage.data)
    init, finish = (stage_called(function_of(stage), name, StageOp) for name in (first, last))
    starts = [constant_of(store.value) for store in ops_of(init, StoreOp)] if init else []
    if init is None or init.scheduled or starts != [0]:
        raise Error("its sums do not start from zero; see `defer_init`")
    beyond = Error("the ALU cannot take its sums to bytes; see `split_bytes`")
    nest = nest_of_stage(finish) if finish and not finish.scheduled else None
    if finish is None or nest is None or not _is_plain(finish, nest):
        raise beyond
    loads = ops_of(finish, LoadOp)
    totals, others = ([a for a in loads if (a.source is update.source) == own] for own in (1, 0))
    results = [store.value for store in ops_of(finish, StoreOp)]
    if len(totals) != 1 or (passes := alu_passes(totals[0].result, results)) is None:
        raise beyond
    reads = zip(nest.reads, read_buffers(finish), strict=True)
    sides = [read for read, buffer in reads if buffer is not update.source]
    chain = {totals[0].result, *(load.result for load in others)}
    for op in perfect_nest(finish)[-1].body.block.ops:
        if not isinstance(op, AccessOp) and constant_of(op.results[0]) is None:
            given = [v for v in op.operands if v not in chain and constant_of(v) is None]
            follows = any(v in chain and v.owner not in others for v in op.operands)
            if given or not follows or any(a.fallback or a.result.type != i32 for a in others):
                raise Error("DMA cannot load the operands of its epilogue; see `hoist_operands`")
            chain.update(op.results)
    return passes, sides, [*nest.writes]


def _is_plain(stage: StageOp, nest: Nest) -> bool:
    """Whether the nest is a box of known size that checks nothing, with linear subscripts."""
    loops = perfect_nest(stage)
    indices = [index for operand in nest.operands for index in operand.indices]
    return (
        all(loop.trip_count for loop in loops)
        and not any(operand.dynamic for operand in nest.operands)
        and all(index.is_linear and nest.extents.keys() >= {*index.variables} for index in indices)
        and all(
            is_safe(op) if isinstance(op, AccessOp) else is_movable(op)
            for op in loops[-1].body.block.ops
        )
    )
