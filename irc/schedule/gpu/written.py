"""Scheduling loops as a person wrote them: in their own order, with the free ones on a grid."""

from __future__ import annotations

from math import inf, prod

from xdsl.ir import Operation

from irc.analysis.dependences import carried_by, conflicts_in
from irc.analysis.loops import most_trips, perfect_nest
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import position_of
from irc.remarks import declining, remark
from irc.schedule.gpu.grids import bind_grid, block_size
from irc.schedule.recorder import StageRecorder
from irc.targets.gpu import Gpu

_FEWEST_THREADS = 8
"""With less to share, one thread is faster than a launch for each iteration of the host's loops."""


def schedule_as_written(steps: StageRecorder, gpu: Gpu) -> None:
    for labels, iterations in _bands(steps.stage):
        *outer, last = labels
        block, thread = steps.split(last, block_size(iterations, gpu))
        bind_grid(steps, [*outer, block])
        steps.do("bind", thread, "threadIdx.x")


def _bands(scope: Operation) -> list[tuple[list[str], int]]:
    """The outermost runs of directly nested loops that carry nothing, and their iterations."""
    found = []
    for op in (op for region in scope.regions for op in region.block.ops):
        band: list[ForOp] = []
        for loop in perfect_nest(op) if isinstance(op, ForOp) else ():
            if not _is_free(loop):
                break
            band.append(loop)
        if (iterations := int(prod(map(most_trips, band)))) >= _FEWEST_THREADS:
            found.append(([loop.label for loop in band], iterations))
        else:
            found += _bands(op)
    return found


def _is_free(loop: ForOp) -> bool:
    refusal = f"loop '{loop.label}' stays off the grid"
    if loop.kind is not LoopKind.SERIAL or len(loop.lower) > 1 or most_trips(loop) == inf:
        remark(f"{refusal}: its length has no limit", position_of(loop))
        return False
    with declining():
        if (dependence := carried_by([loop], conflicts_in(loop, between=True))) is None:
            return True
        remark(refusal, position_of(loop), dependence.notes())
    return False
