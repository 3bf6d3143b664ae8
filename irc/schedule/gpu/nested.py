"""Scheduling a stage that stands in another's kernel: a copy, an epilogue or a row's statistic."""

from __future__ import annotations

from math import prod

from irc.analysis.bindings import holds_threads, kernel_around, spare_threads
from irc.analysis.buffers import accesses_in, root_of, space_of
from irc.analysis.loops import is_defined_in, loops_of, most_trips
from irc.analysis.transfers import run_width
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.gpu import SHARED
from irc.dialects.indexed import AccessOp
from irc.schedule.gpu.reductions import share_terms
from irc.schedule.nests import nest_of_stage
from irc.schedule.recorder import StageRecorder

_MOST_UNROLLED = 256


def schedule_nested(steps: StageRecorder) -> None:
    spare, nest = spare_threads(steps.stage), nest_of_stage(steps.stage)
    if holds_threads(steps.stage) or prod(spare.values()) == 1:
        _unroll(steps)
    elif nest is None or (not nest.reducing and nest.size() > 1):
        steps.attempt("cooperate")
    elif nest.parallel:
        (result, *_) = steps.merge_groups(nest.parallel, *([a] for a in nest.reducing))
        steps.do("bind", steps.split(result, spare[LoopKind.THREAD_X])[1], "threadIdx.x")
    elif nest.reducing and nest.unordered:
        (term,) = steps.merge_groups(nest.reducing)
        share_terms(steps, term, spare[LoopKind.THREAD_X])


def _unroll(steps: StageRecorder) -> None:
    """One thread's loops, so that its local buffers can be registers."""
    loops = [loop for loop in loops_of(steps.stage) if loop.kind is LoopKind.SERIAL]
    if not loops or prod(map(most_trips, loops)) > _MOST_UNROLLED:
        return
    *outer, last = (loop.label for loop in loops)
    if not (_has_wide_access(steps.stage, loops[-1]) and steps.attempt("vectorize", last)):
        outer.append(last)
    for loop in reversed(outer):
        steps.attempt("unroll", loop)


def _has_wide_access(stage: StageOp, loop: ForOp) -> bool:
    kernel = kernel_around(stage)

    def is_in_memory(access: AccessOp) -> bool:
        buffer = root_of(access.source)
        return space_of(buffer) == SHARED or not is_defined_in(buffer, kernel)

    moving = (a for a in accesses_in(loop) if loop.variable in a.operands and is_in_memory(a))
    return most_trips(loop) > 1 and any(run_width(a, loop.variable) > 1 for a in moving)
