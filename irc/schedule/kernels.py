"""Which stages make one kernel."""

from __future__ import annotations

from xdsl.dialects.func import FuncOp

from irc.dialects.affine import StageOp
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import reduces
from irc.schedule.rows import row_group
from irc.schedule.stages import feeders_of, followers_of, read_buffers


def kernels_of(function: FuncOp) -> list[list[StageOp]]:
    return list(kernels_by_leader(function).values())


def kernels_by_leader(function: FuncOp) -> dict[StageOp, list[StageOp]]:
    """Cuts the top-level stages into groups, each of which is then scheduled by itself.

    The stages that work on the same rows are one group, led by the last. Any other reduction leads
    the stages that the scheduler may move into its loops, and what is left is alone.
    """
    stages = [op for op in function.body.block.ops if isinstance(op, StageOp)]
    leaders: dict[StageOp, StageOp] = {}
    for stage in reversed(stages):
        if stage not in leaders and (group := row_group(stage)):
            leaders |= dict.fromkeys((stage, *group.producers), stage)
    for stage in (stage for stage in stages if stage not in leaders):
        if stage.scheduled is None and reduces(stage):
            buffers = (*read_buffers(stage), *buffers_of(stage, written=True))
            feeders = (feeder for buffer in buffers for feeder in feeders_of(buffer, stage))
            for member in (stage, *feeders, *followers_of(stage)):
                leaders.setdefault(member, stage)
    groups: dict[StageOp, list[StageOp]] = {}
    for stage in stages:
        groups.setdefault(leaders.get(stage, stage), []).append(stage)
    return groups
