"""The tile dependence graph.

Each tensor is cut wherever a tile starts or stops reading or writing it. That leaves blocks which a
tile needs either whole or not at all, so a halo is a block that two tiles share, and stays in a
memory between them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from irc.errors import Error
from irc.limits import MAX_BLOCK_USES, MAX_TILES
from irc.mapping.directives import Directive
from irc.mapping.tiling import Tiling
from irc.mapping.workload import Box, Workload

_ADVICE = "cut the layers into fewer pieces, or give the cores more memory"


class Block(NamedTuple):
    tensor: int
    box: Box
    bits: int
    producer: int | None
    """The number of its tile."""


class Part(NamedTuple):
    """What an allocation gives one core."""

    layer: int
    cores: tuple[int, ...]
    tiles: range


class Tile(NamedTuple):
    layer: int
    part: int
    box: Box
    reads: tuple[tuple[int, str], ...]
    """Each block, and the operand of the core's memories that it is."""
    writes: tuple[int, ...]
    needs: tuple[int, ...]
    """The tiles that produce what it reads."""


@dataclass(frozen=True)
class Graph:
    blocks: Sequence[Block]
    tiles: Sequence[Tile]
    parts: Sequence[Part]

    @cached_property
    def uses(self) -> int:
        """A measure of how long one schedule takes to make."""
        return sum(len(tile.reads) + len(tile.writes) for tile in self.tiles)

    def ancestors(self, tile: int) -> set[int]:
        """The tiles that must run before `tile` can."""
        found, pending = set[int](), [tile]
        while pending:
            new = set(self.tiles[pending.pop()].needs) - found
            found |= new
            pending += new
        return found


def graph_of(
    workload: Workload, directives: Sequence[Directive], tilings: Sequence[Tiling]
) -> Graph:
    if sum(prod(t.across.values()) * prod(t.within.values()) for t in tilings) > MAX_TILES:
        raise Error(f"this mapping has over {MAX_TILES} tiles; {_ADVICE}")
    parts, boxes = list[Part](), list[Box]()
    for number, (layer, tiling) in enumerate(zip(workload.layers, tilings, strict=True)):
        for at, part in enumerate(tiling.parts(layer)):
            first, cores = len(boxes), tiling.cores
            boxes += tiling.tiles(layer, part)
            cores = cores[at : at + 1] if tiling.is_pinned else tuple(dict.fromkeys(cores))
            parts.append(Part(number, cores, range(first, len(boxes))))
    owners = [(number, part.layer) for number, part in enumerate(parts) for _ in part.tiles]
    layers = [workload.layers[layer] for _, layer in owners]
    fields = [[*workload.boxes_read(*each)] for each in zip(layers, boxes, strict=True)]

    grids = _Grids(workload)
    touched = [
        each
        for layer, box, field in zip(layers, boxes, fields, strict=True)
        for each in (*((a.tensor, found) for a, found in field), *((t, box) for t in layer.outputs))
    ]
    grids.cut(touched)
    if sum(grids.count_in(*each) for each in touched) > MAX_BLOCK_USES:
        raise Error(f"the tiles of this mapping use over {MAX_BLOCK_USES} blocks; {_ADVICE}")
    tiles = []
    for number, ((owner, at), box, field) in enumerate(zip(owners, boxes, fields, strict=True)):
        operands = directives[at].operands
        reads = dict.fromkeys(
            (block, operands[access.role])
            for access, found in field
            for block in grids.blocks_in(access.tensor, found, None)
        )
        writes = [b for t in workload.layers[at].outputs for b in grids.blocks_in(t, box, number)]
        producers = {grids.blocks[block].producer for block, _ in reads}
        needs = sorted(producer for producer in producers if producer is not None)
        tiles.append(Tile(at, owner, box, tuple(reads), tuple(writes), tuple(needs)))
    return Graph(grids.blocks, tiles, parts)


class _Grids:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._cuts = [[set[int]() for _ in tensor.shape] for tensor in workload.tensors]
        self._numbers: dict[tuple[int, Box], int] = {}
        self.blocks: list[Block] = []

    def cut(self, boxes: Iterable[tuple[int, Box]]) -> None:
        for tensor, box in boxes:
            for cuts, span in zip(self._cuts[tensor], box, strict=True):
                cuts.update((span.start, span.stop))

    @cached_property
    def _edges(self) -> list[list[list[int]]]:
        return [[sorted(cuts) for cuts in tensor] for tensor in self._cuts]

    def count_in(self, tensor: int, box: Box) -> int:
        spans = zip(self._edges[tensor], box, strict=True)
        return prod(bisect_left(at, span.stop) - bisect_left(at, span.start) for at, span in spans)

    def blocks_in(self, tensor: int, box: Box, producer: int | None) -> Iterator[int]:
        """Once all cuts are made. A block is written before it is read, unless it is off-chip."""
        cells = [
            [*map(range, inner, inner[1:])]
            for edges, span in zip(self._edges[tensor], box, strict=True)
            for inner in [edges[bisect_left(edges, span.start) : bisect_left(edges, span.stop) + 1]]
        ]
        for cell in product(*cells):
            if (number := self._numbers.setdefault((tensor, cell), len(self.blocks))) == len(
                self.blocks
            ):
                self.blocks.append(Block(tensor, cell, self._workload.bits(tensor, cell), producer))
            yield number
