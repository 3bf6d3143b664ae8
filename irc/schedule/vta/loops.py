"""Turning the tiling of each layer into steps."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from irc.dialects.accel import leave_on_host, reason_for_host
from irc.dialects.affine import StageOp
from irc.dialects.building import position_of
from irc.dialects.scalars import SCALAR_OPS
from irc.remarks import remark
from irc.schedule.lookup import buffers_of, stage_called, stages_in
from irc.schedule.nests import Nest, Operand, nest_of_stage
from irc.schedule.primitives import parts_of
from irc.schedule.recorder import Recorder, Refused, StageRecorder
from irc.schedule.stages import name_of, nested_stages, read_buffers
from irc.schedule.vta.tiles import (
    Layer,
    Resident,
    Tiling,
    plan_layer,
    plan_steps,
    tile_order,
    virtual_axis,
)
from irc.syntax.schedule import Option
from irc.targets.vta import Vta


def schedule_loops(recorder: Recorder, vta: Vta) -> None:
    for name, stage in stages_in(recorder.function, StageOp):
        is_free = stage.parent_op() is recorder.function and stage.scheduled is None
        nest = nest_of_stage(stage) if is_free and reason_for_host(stage) is None else None
        finish = stage_called(recorder.function, parts_of(name)[-1], StageOp)
        if nest is None or finish is None or (found := _layer_of(stage, nest, finish, vta)) is None:
            continue
        if (tiling := plan_layer(found[0], vta)) is None:
            leave_on_host(stage, "not even one pixel's window fits the scratchpads")
            remark(f"'{name}' stays on the CPU: {reason_for_host(stage)}", position_of(stage))
            continue
        with suppress(Refused):
            _apply(StageRecorder(recorder, name), nest, *found, tiling)


def _layer_of(
    stage: StageOp, nest: Nest, finish: StageOp, vta: Vta
) -> tuple[Layer, tuple[str, str]] | None:
    """The layer, and the two axes of a block's weights, if the nest is packed for VTA."""
    epilogue, sums = nest_of_stage(finish), nest.writes[0]
    lanes = sums.indices[-1].variable if sums.indices else None
    factors = sorted(nest.reads, key=lambda read: lanes in read.steps)
    if epilogue is None or [read.item_bytes for read in factors] != [1, 1] or not nest.unordered:
        return None
    inputs, weights = factors
    block = [str(index.variable) for index in weights.indices[-2:]]
    if [nest.extents.get(axis) for axis in block] != [vta.block] * 2 or block[0] != lanes:
        return None
    if lanes in inputs.steps or inputs.indices[-1].variable != block[1] or block[1] in sums.steps:
        return None

    def in_blocks(operand: Operand, lanes: int = 1) -> Operand:
        return replace(operand, shape=operand.shape[:-lanes], indices=operand.indices[:-lanes])

    # An axis of one block has left the subscripts, so these two are known by their names.
    extents = {axis: n for axis, n in nest.extents.items() if axis not in block}
    filters, channels = (f"{axis.removesuffix('i')}o" for axis in block)
    if not {filters, channels} <= extents.keys():
        return None
    window = [axis for axis in extents if axis not in (*sums.steps, filters, channels)]
    others = [axis for axis in extents if axis not in (*window, filters, channels)]
    long = [axis for axis in others if extents[axis] > 1]
    pixels = [axis for axis in long if axis not in weights.steps]
    more_filters = [axis for axis in long if axis not in (*inputs.steps, *pixels)]
    totals = buffers_of(stage, written=True)
    reads = zip(epilogue.reads, read_buffers(finish), strict=True)
    layer = Layer(
        extents,
        in_blocks(inputs),
        in_blocks(weights, 2),
        batch=tuple(axis for axis in others if axis not in (*pixels, *more_filters)),
        filters=(*more_filters, filters),
        pixels=tuple(pixels),
        reducing=(channels, *window),
        alu_passes=sum(op.name in SCALAR_OPS for op in finish.walk()) - len(epilogue.writes),
        side_operands=tuple(in_blocks(read) for read, buffer in reads if buffer not in totals),
        stores=len(epilogue.writes),
    )
    return layer, (block[0], block[1])


def _apply(
    steps: StageRecorder, nest: Nest, layer: Layer, block: tuple[str, str], tiling: Tiling
) -> None:
    channels, *window = layer.reducing
    buffers = sorted(
        zip(nest.reads, read_buffers(steps.stage), strict=True),
        key=lambda pair: block[0] in pair[0].steps,
    )
    outer, inner = {}, {axis: axis for axis in window}
    for axis in (*tile_order(layer, tiling.resident), channels):
        names = [axis.removesuffix("_o") + role for role in ("_tile", "")]
        outer[axis], inner[axis] = steps.split(axis, tiling.sizes[axis], names=names)
    slices = outer.pop(channels)
    tiles = list(outer.values())
    if tiling.threads > 1 and (axis := virtual_axis(layer, tiling) or ""):
        names = [f"{axis.removesuffix('_o')}_{role}" for role in ("round", "thread")]
        rounds, thread = steps.split(outer[axis], tiling.threads, names=names)
        tiles = [rounds if loop == outer[axis] else loop for loop in tiles] + [thread]
    in_results = [axis for axis in nest.extents if axis in outer]
    steps.reorder(*tiles, slices, *(inner[axis] for axis in (*in_results, *layer.reducing)), *block)
    if tiling.threads > 1:
        steps.do("bind", tiles[-1], "virtual")
    steps.do("accumulate_at", tiles[-1], space="acc")

    plan = plan_steps(layer, tiling.sizes)
    units = [axis for axis in inner if axis not in (*plan.repeated, *plan.order)]
    steps.reorder(*(inner[axis] for axis in (*plan.repeated, *units, *plan.order)), *block)
    fetches = []
    for (read, buffer), space, resident, group in zip(
        buffers,
        ("inp", "wgt"),
        (Resident.INPUTS, Resident.WEIGHTS),
        (layer.pixels, layer.filters),
        strict=True,
    ):
        stays, options = tiling.resident is resident, dict[str, Option](space=space)
        if tiling.is_gathered and space == "inp":
            moving = [inner[axis] for axis in read.steps if axis in inner]
            options["by"] = (*[slices] * stays, *moving, block[1])
        earlier = nested_stages(steps.stage)
        number = buffers_of(steps.stage, written=False).index(buffer)
        steps.do("cache_read", number, outer[group[-1]] if stays else slices, **options)
        if tiling.threads == 1 and not stays and tiling.sizes[channels] < layer.extents[channels]:
            fetches += [name_of(new) for new in nested_stages(steps.stage) if new not in earlier]
    if plan.repeated:
        steps.do("tensorize", [*(inner[axis] for axis in (*units, *plan.order)), *block][0])
    for fetch in fetches:
        steps.on(fetch).attempt("double_buffer")
