"""What tiles, blocks and the rows of a timeline are called."""

from __future__ import annotations

from irc.mapping.machine import Machine
from irc.mapping.problem import Problem


def core_label(machine: Machine, core: int) -> str:
    return f"core {core} ({machine.cores[core].name})"


def tile_label(problem: Problem, number: int) -> str:
    """As in `conv1[OY 4:6]`. An axis that is not cut is left out."""
    tile = problem.graph.tiles[number]
    layer = problem.workload.layers[tile.layer]
    spans = zip(layer.parallel.items(), tile.box, strict=True)
    cuts = ", ".join(f"{axis} {s.start}:{s.stop}" for (axis, n), s in spans if len(s) < n)
    return f"{layer.name}[{cuts}]" if cuts else layer.name


def block_label(problem: Problem, number: int) -> str:
    """As in `conv1[:, :, 4:6, :]`."""
    block = problem.graph.blocks[number]
    tensor = problem.workload.tensors[block.tensor]
    spans = zip(tensor.shape, block.box, strict=True)
    cuts = ", ".join(f"{s.start}:{s.stop}" if len(s) < n else ":" for n, s in spans)
    return f"{tensor.name}[{cuts}]"
