"""Bringing an operand into SBUF with the right axis across the partitions."""

from __future__ import annotations

from xdsl.ir import SSAValue

from irc.dialects.affine import StageOp
from irc.schedule.lookup import buffers_of, stages_in
from irc.schedule.nests import Operand
from irc.schedule.recorder import StageRecorder
from irc.syntax.schedule import Option
from irc.targets.trainium_engines import SBUF


def cache(steps: StageRecorder, buffer: SSAValue, loop: str, **options: Option) -> StageRecorder:
    """Gives the stage that makes the copy."""
    function = steps.recorder.function
    earlier = dict(stages_in(function, StageOp))
    steps.do("cache_read", buffers_of(steps.stage, written=False).index(buffer), loop, **options)
    return steps.on(next(name for name, _ in stages_in(function, StageOp) if name not in earlier))


def cache_window(
    steps: StageRecorder, buffer: SSAValue, read: Operand, axis: str, loop: str, **options: Option
) -> None:
    """Copies the box under a tile's windows, each element once, with `axis` across partitions."""
    across = [index.variable for index in read.indices].index(axis)
    order = (across, *(dim for dim in range(len(read.indices)) if dim != across))
    cache(steps, buffer, loop, space=SBUF, order=order, **options)


def has_window(read: Operand) -> bool:
    return any(len(index.terms) > 1 for index in read.indices)


def is_plain_in(axis: str, read: Operand) -> bool:
    uses = [index for index in read.indices if axis in index.variables]
    return [index.variable for index in uses] == [axis]
