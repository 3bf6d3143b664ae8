"""Which stages can run a few rows at a time for a later one, and which rows each must then make.

A row is whatever one loop of the last stage counts: a row of an image, a column, or an image.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from xdsl.ir import SSAValue

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.effects import may_fail
from irc.analysis.footprints import patch_of, upper_bounds
from irc.analysis.loops import is_defined_in, loop_of, loops_around, perfect_nest, stage_of, tidy
from irc.dialects.affine import AllocOp, ForOp, LoopKind, StageOp
from irc.dialects.building import error_at
from irc.dialects.indexed import AccessOp
from irc.errors import Error
from irc.index import Index
from irc.wording import counted

_BAND = "band"
_LARGEST_GRAIN = 48


@dataclass(frozen=True, eq=False)
class Layer:
    """The stages that write the same buffers, such as a reduction and its initial value."""

    loops: Mapping[StageOp, ForOp]
    """Each stage, in program order, and its loop over the rows."""
    outputs: frozenset[SSAValue]
    dim: int
    """The dimension of the outputs that counts rows."""
    patch: int
    """The rows that one iteration writes."""
    readers: Mapping[AccessOp, ForOp]
    """The reads of its outputs by later layers, each with its loop over the rows."""

    @property
    def main(self) -> StageOp:
        return [*self.loops][-1]


class Window(NamedTuple):
    """In band `b`, from `rate * b + start` to just under `rate * b + end`."""

    rate: int
    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    def bounds(self, band: Index) -> tuple[Index, Index]:
        return band * self.rate + self.start, band * self.rate + self.end

    def times(self, factor: int) -> Window:
        return Window(*(number * factor for number in self))


@dataclass(frozen=True)
class Chain:
    """Layers whose results only the last one needs, directly or through others."""

    layers: Sequence[Layer]
    """In program order."""
    obstacles: Mapping[StageOp, Error]
    """Why other stages that they read from are left out."""

    def since(self, first: StageOp) -> Chain:
        for at, layer in enumerate(self.layers):
            if first in layer.loops:
                return replace(self, layers=self.layers[at:])
        last = self.layers[-1].main.stage.data
        raise self.obstacles.get(first) or _refusal(first, f"its rows do not lead to '{last}'")

    def band_size(self, least: int) -> int:
        """The smallest size from `least` up that takes a whole number of rows from every layer."""
        for size in range(least, least + _LARGEST_GRAIN):
            with suppress(Error):
                self.receptive_fields(size)
                return size
        return least

    def receptive_fields(self, size: int) -> dict[ForOp, Window]:
        """The iterations of each loop on which a band of `size` of the last layer's depends."""
        *earlier, last = self.layers
        windows = dict.fromkeys(last.loops.values(), Window(size, 0, size))
        for layer in reversed(earlier):
            rate, start, end = rows_read(layer, windows)
            if rate % layer.patch:
                raise _refusal(
                    layer.main, f"it makes {counted(layer.patch, 'row')} at a time, not {rate}"
                )
            window = Window(rate // layer.patch, start // layer.patch, -(-end // layer.patch))
            windows |= dict.fromkeys(layer.loops.values(), window)
        return windows

    def frontiers(self, size: int) -> dict[ForOp, Window]:
        """The iterations that each band adds to those of the bands before it.

        A layer that needs no halo takes its rows as soon as they exist, so none need be kept.
        """
        windows = self.receptive_fields(size)
        for layer in self.layers:
            loops = [*layer.loops.values()]
            sources = [
                (source, read.indices[source.dim] == Index.of(loop.variable))
                for source in self.layers
                for read, loop in source.readers.items()
                if loop in loops
            ]
            rate, _, end = windows[loops[0]]
            if sources and all(is_own_row for _, is_own_row in sources):
                end = min(rows_written(source, windows).end for source, _ in sources)
            windows |= dict.fromkeys(loops, Window(rate, end - rate, end))
        return windows


def rows_written(layer: Layer, windows: Mapping[ForOp, Window]) -> Window:
    return windows[layer.loops[layer.main]].times(layer.patch)


def rows_read(layer: Layer, windows: Mapping[ForOp, Window]) -> Window:
    """The rows of its outputs that later layers read, while their loops run in `windows`."""
    distinct = {(r.indices[layer.dim], r.parent): (r, loop) for r, loop in layer.readers.items()}
    reaches = [_reach(read, layer, loop, windows[loop]) for read, loop in distinct.values()]
    rates, starts, ends = zip(*reaches, strict=True)
    if len({*rates}) > 1:
        raise _refusal(layer.main, "its readers go through its rows at different rates")
    return Window(rates[0], min(starts), max(ends))


def _reach(read: AccessOp, layer: Layer, loop: ForOp, window: Window) -> Window:
    others = [other for other in loops_around(read, _stage_around(loop)) if other is not loop]
    first, stop = window.bounds(Index.of(_BAND))
    extremes = []
    for sign, at in ((-1, first), (1, stop - 1)):
        bounds = (bound * sign for bound in upper_bounds(read.indices[layer.dim] * sign, others))
        found = (tidy(b.substitute({loop.variable: at})) for b in bounds if b.never_falls)
        extremes.append(next((b for b in found if [*b.terms] == [_BAND]), None))
    low, high = extremes
    if low is None or high is None or low.terms != high.terms:
        raise _refusal(layer.main, f"bands of {window.rate} do not read its rows at a steady rate")
    return Window(low.terms[_BAND], low.constant, high.constant + 1)


def chain_before(last: StageOp, loop: ForOp) -> Chain:
    """All the stages beside `last` that can follow the rows of its loop."""
    assert last.parent is not None
    earlier = takewhile(lambda op: op is not last, last.parent.ops)
    outputs = {op: _outputs_of(op) for op in (*earlier, last) if isinstance(op, StageOp)}
    layers = [_last_layer(last, loop, outputs)]
    reads, obstacles = _reads_of(layers[0]), dict[StageOp, Error]()
    for stage in reversed(outputs):
        readers = {read: rows for read, rows in reads.items() if read.source in outputs[stage]}
        if not readers or stage in obstacles or any(stage in layer.loops for layer in layers):
            continue
        writers = [other for other in outputs if outputs[other] & outputs[stage]]
        try:
            layers.append(layer := _inner_layer(writers, outputs, readers, layers[0]))
            reads |= _reads_of(layer)
        except Error as obstacle:
            obstacles |= dict.fromkeys(writers, obstacle)
    return Chain(layers[::-1], obstacles)


def _last_layer(
    last: StageOp, loop: ForOp, outputs: Mapping[StageOp, frozenset[SSAValue]]
) -> Layer:
    own = _accesses_to(outputs[last], [last])
    dim = _dimension_moved(dict.fromkeys(own, loop))
    if dim is None:
        raise _refusal(last, f"loop '{loop.label}' must sweep one dimension of what it writes")
    layer = _layer([last], outputs[last], dim, {})
    if layer.loops[last] is not loop:
        raise _refusal(last, f"its rows are not counted by loop '{loop.label}' alone")
    for earlier in reversed([stage for stage in outputs if outputs[stage] == outputs[last]][:-1]):
        try:
            layer = _layer([earlier, *layer.loops], outputs[last], dim, {})
        except Error:
            break
    return layer


def _inner_layer(
    writers: Sequence[StageOp],
    outputs: Mapping[StageOp, frozenset[SSAValue]],
    readers: Mapping[AccessOp, ForOp],
    last: Layer,
) -> Layer:
    main, buffers = writers[-1], outputs[writers[-1]]
    users = {use.operation for buffer in buffers for use in buffer.uses}
    is_private = all(isinstance(buffer.owner, AllocOp) for buffer in buffers)
    if not is_private or users != {*readers, *_accesses_to(buffers, writers)}:
        raise _refusal(main, "its result is also needed elsewhere")
    if any(outputs[writer] != buffers for writer in writers):
        raise _refusal(main, "its buffers are written by different sets of stages")
    if not all(main.is_before_in_block(_stage_around(loop)) for loop in readers.values()):
        raise _refusal(main, "it changes a buffer that another layer has already read")
    if _accesses_to(last.outputs, writers):
        raise _refusal(main, f"it reads what '{last.main.stage.data}' writes")
    if (dim := _dimension_moved(readers)) is None:
        raise _refusal(main, "its result is not read row by row")
    return _layer(writers, buffers, dim, readers)


def _layer(
    stages: Sequence[StageOp],
    buffers: frozenset[SSAValue],
    dim: int,
    readers: Mapping[AccessOp, ForOp],
) -> Layer:
    """Each iteration must touch only its own rows, so that any run of them can go alone."""
    own = _accesses_to(buffers, stages)
    if len({*map(root_of, buffers)}) < len(buffers) or any(a.source not in buffers for a in own):
        raise _refusal(stages[-1], "it reaches its result under two shapes")
    if any(len(access.indices) <= dim or access.lanes for access in own):
        raise _refusal(stages[-1], "its results do not all have those rows")
    patch, loops = patch_of(own)[dim], {}
    for stage in stages:
        rows = {
            (access.indices[dim] // patch).variable for access in _accesses_to(buffers, [stage])
        }
        loop = loop_of(rows.pop())
        if rows or loop is None or loop not in perfect_nest(stage):
            raise _refusal(stage, "no one loop around all its work counts its rows")
        if loop.kind is not LoopKind.SERIAL:
            raise _refusal(stage, f"loop '{loop.label}' is {loop.kind} already")
        if may_fail(stage):
            raise _refusal(stage, "it has a size or a check that is known only at run time")
        loops[stage] = loop
    return Layer(loops, buffers, dim, patch, readers)


def _dimension_moved(accesses: Mapping[AccessOp, ForOp]) -> int | None:
    """The one dimension along which each access moves with its loop."""
    moved = {
        tuple(dim for dim, index in enumerate(access.indices) if loop.variable in index.variables)
        for access, loop in accesses.items()
    }
    dims = moved.pop() if len(moved) == 1 else ()
    return dims[0] if len(dims) == 1 and not any(access.lanes for access in accesses) else None


def _outputs_of(stage: StageOp) -> frozenset[SSAValue]:
    written = {access.source for access in accesses_in(stage) if access.WRITES}
    return frozenset(buffer for buffer in written if not is_defined_in(root_of(buffer), stage))


def _accesses_to(buffers: Iterable[SSAValue], stages: Iterable[StageOp]) -> list[AccessOp]:
    roots = {*map(root_of, buffers)}
    return [a for stage in stages for a in accesses_in(stage) if root_of(a.source) in roots]


def _reads_of(layer: Layer) -> dict[AccessOp, ForOp]:
    accesses = ((a, loop) for stage, loop in layer.loops.items() for a in accesses_in(stage))
    return {access: loop for access, loop in accesses if access.source not in layer.outputs}


def _stage_around(loop: ForOp) -> StageOp:
    stage = stage_of(loop)
    assert stage is not None
    return stage


def _refusal(stage: StageOp, reason: str) -> Error:
    return error_at(stage, f"cannot fuse the layer '{stage.stage.data}': {reason}")
