"""Running a chain of layers a band of rows at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum

from xdsl.dialects.builtin import UnitAttr

from irc.analysis.dependences import require_known_effects
from irc.analysis.footprints import common_bounds
from irc.analysis.layers import Chain, Window, rows_read, rows_written
from irc.analysis.loops import (
    interval_of,
    is_defined_in,
    largest,
    loops_around,
    owner_of,
    smallest,
    stage_of,
)
from irc.dialects.affine import ForOp, StageOp
from irc.dialects.building import Builder, error_at
from irc.index import Index
from irc.transforms.editing import fresh_stage
from irc.transforms.gather import gather
from irc.transforms.loops import require_serial

BAND = "band"
"""The name of the new loop."""


class Halo(StrEnum):
    """What becomes of the rows that two bands both need."""

    KEEP = "keep"
    """Each is computed once, and stays in its buffer. The bands run in order."""
    RECOMPUTE = "recompute"
    """Each band computes all that it needs, so the bands are independent."""


def fuse_layers(chain: Chain, size: int, halo: Halo) -> StageOp:
    """Puts the layers into one loop, each iteration of which runs `size` of the last layer's.

    The stages keep their loops and subscripts, and only get tighter bounds. So they can be
    scheduled as before, or fused again along any loop. Their buffers keep their shapes too, until
    `roll_buffers` cuts them down to the rows that are in use. Gives the stage around the loop.
    """
    *inner, last = chain.layers
    refusal = f"cannot fuse layers into '{last.main.stage.data}'"
    if not 0 < size < 1 << 31:
        raise error_at(last.main, f"{refusal}: expected a positive size, got {size}")
    if not inner:
        alone = error_at(last.main, f"{refusal}: it reads the rows of no stage beside it")
        raise next(iter(chain.obstacles.values()), alone)
    block = last.main.parent
    assert block is not None
    members = {stage for layer in chain.layers for stage in layer.loops}
    stages = [op for op in block.ops if isinstance(op, StageOp) and op in members]
    for stage in stages:
        require_known_effects(stage)
    require_serial((o for o in loops_around(last.main) if not o.kind.is_independent), refusal)
    if any(owner_of(buffer).parent is not block for layer in inner for buffer in layer.outputs):
        raise error_at(last.main, f"{refusal}: a loop around them keeps their rows already")
    keeps = halo is Halo.KEEP
    windows = chain.frontiers(size) if keeps else chain.receptive_fields(size)
    covered = [*windows] if keeps else [*last.loops.values()]
    lower, upper = _bands_over({loop: windows[loop] for loop in covered})
    gather(stages)

    builder = Builder.before(stages[0], last.main.location)
    fused = builder.insert(StageOp(fresh_stage(f"{last.main.stage.data}.layers", last.main)))
    fused.scheduled = UnitAttr()
    bands = builder.inside(fused).insert(ForOp(BAND, lower, upper))
    for layer in inner:
        has_halo = rows_read(layer, windows).start < rows_written(layer, windows).start
        allocs = sorted(map(owner_of, layer.outputs), key=block.get_operation_index)
        (Builder.before(bands) if has_halo else builder.inside(bands)).move(allocs)
    builder.inside(bands).move(stages)
    for loop, window in windows.items():
        start, end = window.bounds(Index.of(bands.variable))
        loop.set_bounds(largest([*loop.lower, start]), smallest([*loop.upper, end]))
    return fused


def _bands_over(windows: Mapping[ForOp, Window]) -> tuple[Sequence[Index], Sequence[Index]]:
    """The bounds of a run of bands whose windows take in all the iterations of their loops."""
    firsts, stops = [], []
    for loop, (rate, start, end) in windows.items():
        low, high = interval_of(loop.variable)
        stage = stage_of(loop) or loop
        lower, upper = (
            [b for b in bounds if not any(is_defined_in(v, stage) for v in b.variables)]
            for bounds in (loop.lower, loop.upper)
        )
        firsts.append([-((bound - end) // rate + 1) for bound in (*lower, Index.of(int(low)))])
        stops.append([(bound - start).ceildiv(rate) for bound in (*upper, Index.of(int(high) + 1))])
    return largest(-bound for bound in common_bounds(firsts)), smallest(common_bounds(stops))
