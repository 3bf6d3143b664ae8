"""Scheduling what the vector and scalar engines run: maps, transposes, windows and sums of rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from math import ceil

from irc.analysis.buffers import accesses_in, root_of
from irc.dialects.elements import bytes_of, is_float
from irc.schedule.decisions import Menu, decide
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import Nest, Operand, can_merge, nest_of_stage
from irc.schedule.nki.fetches import (
    box_bytes,
    cache,
    cache_window,
    fitting_tile,
    has_window,
    is_plain_in,
    largest_fetch,
)
from irc.schedule.recorder import StageRecorder
from irc.schedule.rows import RowGroup
from irc.schedule.stages import name_of, read_buffers
from irc.targets.trainium import Trainium
from irc.targets.trainium_engines import PSUM, SBUF

_WIDEST = 2048
"""Elements in a partition. DMA is near its peak by then, and several tiles fit to overlap."""
_NARROWEST_STREAMED = 512
_MOST_FREE_AXES = 3
_TILES_IN_A_ROW_GROUP = 6
"""Rows that are in SBUF at once, beside those that the stages pass on."""


def schedule_map(steps: StageRecorder, nest: Nest, core: Trainium) -> None:
    axes = _merge_all(steps, nest, nest.parallel or [*nest.extents][-1:])
    merged = nest_of_stage(steps.stage)
    assert merged is not None
    values = [op for op in steps.stage.walk() if op.results]  # At worst, all have tiles at once.
    widest = min(_WIDEST, core.sbuf_bytes // nest.item_bytes // (len(values) + 2))
    widest = decide(nest, "width", Menu.of(widest, *(max(1, widest >> n) for n in range(1, 6))))
    if len(axes) == 1 and any(read.guarded for read in merged.reads):
        # DMA pads along one loop, so a vector with a border cannot be folded into rows.
        pieces, _ = steps.split(axes[0], widest, names=(f"{axes[0]}_tile", axes[0]))
        steps.do("tensorize", steps.split(pieces, 1)[1])
    elif len(axes) == 1:
        _stream(steps, axes[0], merged.extents[axes[0]], widest, core)
    elif not _transpose(steps, merged, axes, core):
        across = max(axes[:-1], key=lambda axis: min(merged.extents[axis], core.partitions))
        _tile(steps, across, _cut(merged, axes[axes.index(across) + 1 :], widest), (), core)
        steps.do("tensorize", across)


def schedule_reduction(steps: StageRecorder, nest: Nest, core: Trainium) -> None:
    """A row's terms are one instruction. Otherwise each step of the reduction is one."""
    sums = nest.writes[0]
    main = max(nest.reads, key=lambda read: read.bytes, default=sums)
    axes = nest.parallel or [axis for axis in nest.extents if axis in sums.steps][-1:]
    leading = [axis for axis in axes if abs(main.steps.get(axis, 0)) != 1] or axes
    if has_window(main):
        plain = [axis for axis in nest.extents if axis in sums.steps and is_plain_in(axis, main)]
        leading = plain or leading
    across = max(leading, key=lambda axis: min(nest.extents[axis], core.partitions))
    free = [axis for axis in nest.parallel if 0 < sums.steps[axis] < sums.steps[across]]
    outer, inner = list(nest.reducing), []
    if outer and nest.unordered and not free and not any(_slides(r, nest) for r in nest.reads):
        *outer, last = _merge_all(steps, nest, outer)
        chunks, last = steps.split(last, _WIDEST, names=(f"{last}_tile", last))
        outer, inner = [*outer, chunks], [last]
    window = {axis: nest.extents[axis] for axis in nest.reducing}
    sizes = fitting_tile(partial(_cut, nest, free), _WIDEST, main, window, core)
    last_tile = _tile(steps, across, sizes, outer, core, inner)
    buffer = read_buffers(steps.stage)[nest.reads.index(main)] if nest.reads else None
    steps.do("accumulate_at", last_tile, space=SBUF)
    fits = free and box_bytes(main, window | sizes) <= largest_fetch(core)
    if buffer is not None and has_window(main) and is_plain_in(across, main) and fits:
        cache_window(steps, buffer, main, across, last_tile)


def rows_fit(group: RowGroup, core: Trainium) -> bool:
    nest = nest_of_stage(group.host)
    assert nest is not None
    rows = list(nest.extents)[: group.depth]
    made = {buffer for stage in group.producers for buffer in buffers_of(stage, written=True)}
    passed_on = sum(bytes_of(buffer.type) for buffer in made) // nest.size(rows)
    own = _TILES_IN_A_ROW_GROUP * nest.size() // nest.size(rows) * nest.item_bytes
    sums = (each for each in map(nest_of_stage, group.producers) if each and each.reducing)
    is_simple = all(n.unordered and n.size(n.parallel) == nest.size(rows) for n in sums)
    is_flat = len(nest.extents) - group.depth <= _MOST_FREE_AXES
    is_worthwhile = nest.extents[rows[-1]] > 1 and is_simple and is_flat
    return is_worthwhile and own + passed_on <= core.sbuf_bytes


def schedule_rows(steps: StageRecorder, group: RowGroup, core: Trainium) -> None:
    """A partition takes each row, through all the stages of a softmax or a normalisation."""
    nest = nest_of_stage(group.host)
    assert nest is not None
    row = list(nest.extents)[group.depth - 1]
    tile, _ = steps.split(row, core.partitions, names=(f"{row}_tile", row))
    for name in map(name_of, group.producers):
        if steps.on(name).stage.parent is group.host.parent:
            steps.on(name).do("compute_at", steps.name, tile)


def _slides(read: Operand, nest: Nest) -> bool:
    """Whether it has a window in more than one place."""
    moving = {*nest.parallel, *nest.reducing}
    return any(len(moving.intersection(index.variables)) > 1 for index in read.indices)


def _merge_all(steps: StageRecorder, nest: Nest, axes: Sequence[str]) -> list[str]:
    """Joins the neighbours among `axes` along which every operand runs straight on."""
    groups: list[list[str]] = []
    for axis in axes:
        if groups and can_merge(nest, groups[-1][-1], axis):
            groups[-1].append(axis)
        else:
            groups.append([axis])
    return steps.merge_groups(*groups)


def _stream(steps: StageRecorder, axis: str, count: int, widest: int, core: Trainium) -> None:
    """Folds a long vector into rows. Two tiles or more let one load while another is computed."""
    width = ceil(count / core.partitions)
    width = ceil(width / max(ceil(width / widest), 1 + (width >= 2 * _NARROWEST_STREAMED)))
    made = steps.do("split", axis, width, **({"tail": "peel"} if count % width else {}))
    _, row = steps.split(made[0], core.partitions, names=(f"{axis}_tile", f"{axis}_row"))
    steps.do("tensorize", row)
    for rest in made[2:]:
        steps.do("tensorize", steps.split(rest, width)[0])


def _cut(nest: Nest, free: Sequence[str], room: int) -> dict[str, int]:
    """The sides of a tile with at most `room` elements in a partition, cut evenly."""
    sizes = {}
    for axis in reversed(free[-_MOST_FREE_AXES:]):
        sizes[axis] = ceil(nest.extents[axis] / ceil(nest.extents[axis] / room))
        room //= sizes[axis]
    return dict(reversed(sizes.items()))


def _tile(
    steps: StageRecorder,
    across: str,
    free: Mapping[str, int],
    between: Sequence[str],
    core: Trainium,
    inside: Sequence[str] = (),
) -> str:
    """Orders the loops as the tiles, `between`, then one tile. Gives the last loop of tiles."""
    sizes = {across: core.partitions, **free}
    tiles = [steps.split(axis, n, names=(f"{axis}_tile", axis))[0] for axis, n in sizes.items()]
    steps.merge_groups(*([loop] for loop in (*tiles, *between, *sizes, *inside)))
    return tiles[-1]


def _transpose(steps: StageRecorder, nest: Nest, axes: Sequence[str], core: Trainium) -> bool:
    """Sends an operand that lies along another axis than the results through the tensor engine."""
    written, size = axes[-1], core.partitions
    for read, buffer in zip(nest.reads, read_buffers(steps.stage), strict=True):
        along = [axis for axis in axes[:-1] if read.steps.get(axis) == 1]
        is_once = len(accesses_in(steps.stage, root_of(buffer))) == 1 and written in read.steps
        is_plain = all(is_plain_in(axis, read) for axis in (*along[:1], written))
        if along and is_once and is_plain and is_float(buffer.type) and core.transposes_exactly:
            break
    else:
        return False
    row, side = along[0], core.max_moving
    column_tile, _ = steps.split(written, side, names=(f"{written}_tile", written))
    row_tile, _ = steps.split(row, side, names=(f"{row}_tile", row))
    block, _ = steps.split(row, size, names=(f"{row}_block", row))
    steps.merge_groups([column_tile], [row_tile], [block], [row], [written])
    turn = cache(steps, buffer, block, space=PSUM, by=(row, written))
    square, _ = turn.split(written, size, names=(f"{written}_block", written))
    turn.reorder(square, row, written)
    cache_window(turn, buffer, read, written, row_tile, wrap=size)
    return True
