"""Turning the tiling of each layer into steps."""

from __future__ import annotations

from contextlib import suppress

from irc.dialects.accel import reason_for_host
from irc.dialects.affine import StageOp
from irc.errors import Error
from irc.schedule.decisions import decide
from irc.schedule.lookup import buffers_of, stages_in
from irc.schedule.nests import Nest, nest_of_stage
from irc.schedule.recorder import Recorder, Refused, StageRecorder
from irc.schedule.stages import name_of, nested_stages, read_buffers
from irc.schedule.vta.layers import staying_on_host
from irc.schedule.vta.reading import layer_of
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
        if nest is None or not (nest.reducing or nest.unordered):
            continue
        with staying_on_host(stage, name), suppress(Refused):
            layer = layer_of(stage, nest, vta)
            if (tilings := plan_layer(layer, vta)) is None:
                raise Error("no tile of it fits the scratchpads, the micro-ops and the stream")
            _apply(StageRecorder(recorder, name), nest, layer, decide(nest, "tile", tilings))


def _apply(steps: StageRecorder, nest: Nest, layer: Layer, tiling: Tiling) -> None:
    (channels, *window), block = layer.reducing, layer.block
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
