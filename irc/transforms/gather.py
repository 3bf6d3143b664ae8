"""Bringing stages of one block together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from xdsl.ir import Operation

from irc.analysis.dependences import require_known_effects
from irc.analysis.effects import Effects
from irc.dialects.affine import StageOp
from irc.dialects.building import Builder, error_at
from irc.errors import Error
from irc.transforms.editing import ops_between


def gather(stages: Sequence[StageOp]) -> None:
    """Makes `stages`, which are in program order, adjacent.

    Of the ops between them, those that depend on one of them go after, and the others before.
    """
    *earlier, last = stages
    if not earlier:
        return
    members: list[Effects] = []
    delayed: dict[Operation, Effects] = {}
    for op in (stages[0], *ops_between(stages[0], last), last):
        require_known_effects(op)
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


@contextmanager
def gathered(stages: Sequence[StageOp]) -> Iterator[None]:
    """Gathers stages of one block, and restores its order if an `irc.Error` is raised."""
    block = stages[0].parent
    assert block is not None
    order = list(block.ops)
    gather([op for op in order if isinstance(op, StageOp) and op in stages])
    try:
        yield
    except Error:
        Builder(block, stages[0].location).move(order)
        raise
