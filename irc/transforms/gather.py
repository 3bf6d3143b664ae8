"""Bringing stages of one block together."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from irc.analysis.effects import Effects
from irc.dialects.affine import StageOp
from irc.dialects.building import Builder, error_at
from irc.transforms.editing import ops_between


def gather(stages: Sequence[StageOp]) -> None:
    """Makes `stages`, which are in program order, adjacent. All effects there must be known.

    Of the ops between them, those that depend on one of them go after, and the others before.
    """
    *earlier, last = stages
    if not earlier:
        return
    members: list[Effects] = []
    delayed: dict[Operation, Effects] = {}
    for op in (stages[0], *ops_between(stages[0], last), last):
        effects = Effects.of(op)
        if isinstance(op, StageOp) and op in stages:
            if any(map(effects.must_follow, delayed.values())):
                names = f"'{op.stage.data}' next to '{stages[0].stage.data}'"
                raise error_at(op, f"cannot bring {names}: another op must run between them")
            members.append(effects)
        elif any(map(effects.must_follow, (*members, *delayed.values()))):
            delayed[op] = effects
    Builder.before(last).move(earlier)
    Builder.after(last).move(delayed)
