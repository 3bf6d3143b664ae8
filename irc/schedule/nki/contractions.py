"""Scheduling a matmul or a convolution on the tensor engine, with the pooling that follows it.

The terms of a sum lie across the partitions of both operands. One operand is stationary: its
columns become the partitions of the result. The other moves through, a bank of PSUM at a time.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from math import ceil, prod

from xdsl.ir import SSAValue

from irc.dialects.affine import StageOp
from irc.dialects.names import parts_of
from irc.schedule.decisions import Menu, decide
from irc.schedule.lookup import buffers_of, stage_called
from irc.schedule.nests import Nest, Operand, nest_of_stage
from irc.schedule.nki.fetches import (
    box_bytes,
    cache,
    cache_window,
    can_transpose,
    fitting_tile,
    has_window,
    is_plain_in,
    largest_fetch,
)
from irc.schedule.recorder import StageRecorder
from irc.schedule.stages import name_of, read_buffers, users_of
from irc.targets.trainium import Trainium
from irc.targets.trainium_engines import PSUM, SBUF

_RESIDENT_SHARE = 5
"""An operand stays for its whole sum if it fits this many times: twice each, and room to spare."""


@dataclass(frozen=True)
class Product:
    stationary: int
    """Which of the nest's two reads."""
    terms: str
    rows: str
    columns: tuple[str, ...]
    """One axis, or the two of an image."""


@dataclass(frozen=True)
class _Pooling:
    stage: str
    strides: dict[str, int]
    """Along the product's axes. Its windows do not overlap."""


def product_of(nest: Nest) -> Product | None:
    if len(nest.reads) != 2 or not nest.unordered:
        return None
    (sums,), reads = nest.writes, nest.reads
    shared = [a for a in nest.reducing if all(is_plain_in(a, read) for read in reads)]
    axes = sorted((a for a in nest.extents if a in sums.steps), key=lambda a: -sums.steps[a])
    own = [[a for a in axes if a in r.steps and a not in o.steps] for r, o in (reads, reads[::-1])]
    own = [[a for a in side if nest.extents[a] > 1] or side for side in own]
    if not shared or not all(own) or not all(i.is_linear for r in reads for i in r.indices):
        return None
    moving = max((0, 1), key=lambda side: axes.index(own[side][-1]))
    terms = max(shared, key=nest.extents.__getitem__)
    is_image = has_window(reads[moving]) and not _lies_along(reads[moving], terms, own[moving][-1])
    return Product(1 - moving, terms, own[1 - moving][-1], tuple(own[moving][-1 - is_image :]))


def schedule_contraction(steps: StageRecorder, nest: Nest, found: Product, core: Trainium) -> None:
    sides = list(zip(nest.reads, read_buffers(steps.stage), strict=True))
    (weights, stationary), (image, moving) = sides[found.stationary], sides[1 - found.stationary]
    pooling = _pooling_of(steps, nest, found)
    taps = [axis for axis in nest.reducing if axis != found.terms]
    window = {axis: nest.extents[axis] for axis in taps}
    filter_bytes = nest.size(tap for tap in taps if tap in weights.steps) * weights.item_bytes
    most = max(1, largest_fetch(core) // filter_bytes)
    sizes = {found.rows: min(core.max_stationary, most), found.terms: min(core.partitions, most)}
    columns = partial(_columns_in_tile, nest, found, pooling.strides if pooling else {})
    widest = decide(nest, "columns", Menu.of(*(core.max_moving >> n for n in range(3))))
    sizes |= fitting_tile(columns, widest, image, window, core)
    tile = {
        axis: steps.split(axis, n, names=(f"{axis}_tile", axis))[0] for axis, n in sizes.items()
    }
    depth = ceil(nest.extents[found.terms] / sizes[found.terms])
    others = [axis for axis in nest.extents if axis not in (*sizes, *taps)]
    outermost = [a for a in others if a in weights.steps or nest.extents[a] == 1]
    pixels = [*(a for a in others if a not in outermost), *(tile[a] for a in found.columns)]

    # An image streams past each tile of filters. A matrix stays, and the other's rows come to it.
    streams = has_window(image) or nest.extents[found.rows] <= sizes[found.rows]
    streams = decide(nest, "rows_first", Menu.of(streams, not streams))
    tiles = [tile[found.rows], *pixels] if streams else [*pixels, tile[found.rows]]
    slices = tile[found.terms]
    steps.reorder(*outermost, *tiles, slices, *taps, found.terms, found.rows, *found.columns)
    steps.do("accumulate_at", tiles[-1], space=PSUM)

    def fetch(read: Operand, buffer: SSAValue, free: list[str], home: str | None) -> None:
        own_taps = [tap for tap in taps if tap in read.steps]
        each = prod(nest.extents[tap] for tap in own_taps) * prod(sizes[axis] for axis in free)
        whole = each * read.item_bytes * depth
        fits = whole * _RESIDENT_SHARE <= core.sbuf_bytes
        outer = [slices] if home and fits and len([*own_taps, *free]) + 2 <= core.max_axes else []
        by = (found.terms, *outer, *own_taps, *free)
        copy = cache(steps, buffer, home if home and outer else slices, space=SBUF, by=by)
        if not can_transpose(buffer, core) or not _lies_along(read, found.terms, free[-1]):
            copy.reorder(*outer, *own_taps, found.terms, *free)
            return
        block, across = copy.split(free[-1], core.partitions, names=(f"{free[-1]}_block", free[-1]))
        is_whole = is_plain_in(free[-1], read) and not has_window(read)
        loops = [block, *outer, *own_taps] if is_whole else [*outer, *own_taps, block]
        copy.reorder(*free[:-1], *loops, found.terms, across)
        turn = cache(copy, buffer, loops[-1], space=PSUM, by=(found.terms, across))
        if is_whole:  # Whole rows come in one transfer, with a filter's taps.
            cache_window(turn, buffer, read, across, block)
        else:
            cache(turn, buffer, block, space=SBUF, by=(across, found.terms))

    fetch(weights, stationary, [found.rows], tile[found.rows])
    if has_window(image) and not _lies_along(image, found.terms, found.columns[-1]):
        # With all its channels at once, a tile loads while the whole of the last one is used.
        box = window | {axis: sizes[axis] for axis in found.columns}
        if depth > 1 and box_bytes(image, box) * depth * _RESIDENT_SHARE <= core.sbuf_bytes:
            cache_window(steps, moving, image, found.terms, tiles[-1], wrap=sizes[found.terms])
        else:
            cache_window(steps, moving, image, found.terms, slices)
    else:
        fetch(image, moving, [*found.columns], None if streams else pixels[-1])
    if pooling and (pool := steps.on(pooling.stage)).attempt("compute_at", steps.name, tiles[-1]):
        _pool_in_sbuf(pool, tiles[-1])


def _lies_along(read: Operand, terms: str, other: str) -> bool:
    """Whether a row of `read` in HBM runs along the terms, so that it has to be transposed."""
    return abs(read.steps[terms]) < abs(read.steps[other])


def _columns_in_tile(
    nest: Nest, found: Product, strides: dict[str, int], most: int
) -> dict[str, int]:
    """Fills a bank, with several rows where they are short, and with whole windows of a pooling."""
    sizes, room = {}, max(1, most // prod(strides.values()))
    for axis in reversed(found.columns):
        stride = strides.get(axis, 1)
        windows = ceil(nest.extents[axis] / stride)
        count = ceil(windows / ceil(windows / room))
        sizes[axis], room = count * stride, room // count
    return sizes


def _pooling_of(steps: StageRecorder, nest: Nest, found: Product) -> _Pooling | None:
    finish = stage_called(steps.recorder.function, parts_of(steps.name)[-1], StageOp)
    results = buffers_of(finish or steps.stage, written=True)
    readers = [s for s in users_of(results[0]) if not s or results[0] not in buffers_of(s, True)]
    if len(results) != 1 or len(readers) != 1 or (reader := readers[0]) is None:
        return None
    pool = nest_of_stage(reader) if reader.scheduled is None else None
    if pool is None or len(pool.reads) != 1 or not pool.reducing or pool.reads[0].guarded:
        return None
    strides = {}
    for own, index in zip(nest.writes[0].indices, pool.reads[0].indices, strict=True):
        moves = {axis: index.stride(axis) or 0 for axis in pool.extents if axis in index.variables}
        window = 1 + sum(moves.get(tap, 0) * (pool.extents[tap] - 1) for tap in pool.reducing)
        if own.variable not in found.columns:
            if window > 1:
                return None
            continue
        # Where there is one window, a tile takes the whole axis.
        apart = [moves[axis] for axis in pool.parallel if axis in moves]
        stride = strides[own.variable] = max(apart, default=nest.extents[own.variable])
        if index.constant or min(moves.values(), default=1) < 1 or not window <= stride <= 8:
            return None
    # The rows lie across the partitions, so they must lead the tile that the pooling reads.
    steps_in_sums = nest.writes[0].steps
    leads = all(steps_in_sums[found.rows] > steps_in_sums[axis] for axis in found.columns)
    return _Pooling(name_of(reader), strides) if leads and nest.extents[found.rows] > 1 else None


def _pool_in_sbuf(pool: StageRecorder, tile_loop: str) -> None:
    """Each place in the window is one instruction over the whole tile."""
    nest = nest_of_stage(pool.stage)
    assert nest is not None
    pool.reorder(*nest.reducing, *(axis for axis in nest.extents if axis not in nest.reducing))
    pool.attempt("cache_write", 0, tile_loop, space=SBUF)
