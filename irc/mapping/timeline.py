"""A schedule as a timeline, with a row for each core and each channel."""

from __future__ import annotations

from irc.backends.engines.timeline import Span, Task, Timeline
from irc.mapping.labels import block_label, core_label, tile_label
from irc.mapping.schedule import Schedule

_MEGAHERTZ = 1
"""The hardware has no clock, so a trace shows each cycle as a microsecond."""


def timeline_of(schedule: Schedule) -> Timeline:
    """A task's kind is its layer, or for a transfer the layer that gives its tensor."""
    problem, machine, spans = schedule.problem, schedule.problem.machine, []
    layers, tensors = problem.workload.layers, problem.workload.tensors

    def add(row: str, kind: str, label: str, start: int, end: int) -> None:
        spans.append(Span(Task(row, kind, label, end - start), start, end, end))

    for tile, core, start, end in schedule.runs:
        kind = layers[problem.graph.tiles[tile].layer].name
        add(core_label(machine, core), kind, tile_label(problem, tile), start, end)
    for block, source, target, start, end in schedule.transfers:
        route, tensor = problem.routes[source, target], problem.graph.blocks[block].tensor
        producer = tensors[tensor].producer
        kind = "inputs and weights" if producer is None else layers[producer].name
        label = f"{block_label(problem, block)} from {route.source.name} to {route.target.name}"
        for channel in route.channels:
            add(channel.name, kind, label, start, end)
    cores = [core_label(machine, core) for core in machine.computing]
    channels = sorted({span.task.engine for span in spans} - {*cores})
    return Timeline((*cores, *channels), _MEGAHERTZ, tuple(spans))
