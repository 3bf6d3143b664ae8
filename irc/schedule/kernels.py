"""Which stages make one kernel."""

from __future__ import annotations

from xdsl.dialects.func import FuncOp

from irc.dialects.affine import StageOp
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import nest_of_stage
from irc.schedule.stages import consumer_of, producer_of, read_buffers


def kernels_of(function: FuncOp) -> list[list[StageOp]]:
    """Cuts the top-level stages into groups, each of which is then scheduled by itself.

    A reduction takes the stages that the scheduler may move into its loops. Any other is alone.
    """
    stages = [op for op in function.body.block.ops if isinstance(op, StageOp)]
    leaders: dict[StageOp, StageOp] = {}
    for stage in stages:
        if stage.scheduled is None and (nest := nest_of_stage(stage)) and nest.reducing:
            for member in (stage, *_producers(stage), *_followers(stage)):
                leaders.setdefault(member, stage)
    groups: dict[StageOp, list[StageOp]] = {}
    for stage in stages:
        groups.setdefault(leaders.get(stage, stage), []).append(stage)
    return list(groups.values())


def _producers(stage: StageOp) -> list[StageOp]:
    buffers = (*read_buffers(stage), *buffers_of(stage, written=True))
    return [producer for buffer in buffers if (producer := producer_of(buffer, stage))]


def _followers(stage: StageOp) -> list[StageOp]:
    chain = [stage]
    while (follower := consumer_of(chain[-1])) is not None:
        chain.append(follower)
    return chain[1:]
