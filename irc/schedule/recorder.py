"""Applies steps as a scheduler makes them, and tells those who keep the list or the remarks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import reduce

from xdsl.dialects.func import CallOp
from xdsl.ir import Operation

from irc.analysis.loops import loops_of, most_trips, perfect_nest
from irc.dialects.affine import StageOp
from irc.dialects.building import position_of
from irc.dialects.kernels import stage_in_copy
from irc.errors import Error
from irc.remarks import declined, remark
from irc.schedule.apply import apply_step
from irc.schedule.lookup import find_loop, find_stage, stage_called
from irc.schedule.schedule import Step
from irc.syntax.schedule import Option, Value
from irc.transforms.editing import NAMED_OPS, transaction

_log: ContextVar[list[Step] | None] = ContextVar("log", default=None)


@contextmanager
def recording() -> Iterator[list[Step]]:
    """Gives a list that gains every step that is applied, by hand or by a scheduler."""
    steps: list[Step] = []
    token = _log.set(steps)
    try:
        yield steps
    finally:
        _log.reset(token)


def record(step: Step) -> None:
    if (log := _log.get()) is not None:
        log.append(step)


def step_in_copy(call: CallOp, step: Step) -> Step:
    """A step on a kernel's stages, under the names that they have at `call`."""
    arguments, options = list(step.arguments), dict(step.options)
    if step.primitive == "compute_at":
        arguments[0] = stage_in_copy(call, str(arguments[0]))
    for key in options.keys() & {"stage", "first"}:
        options[key] = stage_in_copy(call, str(options[key]))
    stage = step.stage and stage_in_copy(call, step.stage)
    return replace(step, stage=stage, arguments=tuple(arguments), options=options)


class Recorder:
    """A scheduler only proposes. Each step is checked, and one that is refused is left out."""

    def __init__(self, function: Operation) -> None:
        self.function = function

    def attempt(self, primitive: str, stage: str, *arguments: str | int) -> bool:
        return self.attempt_all([Step(primitive, stage, arguments)])

    def attempt_all(self, steps: Sequence[Step]) -> bool:
        """Applies all of `steps` or none. Several must be steps on the loops of one stage."""
        near = stage_called(self.function, steps[0].stage or "", *NAMED_OPS) or self.function
        position = position_of(near)
        whole = transaction(near) if len(steps) > 1 else nullcontext()
        try:
            with whole:
                for step in steps:
                    apply_step(self.function, step)
        except Error as refusal:
            declined(refusal)
            return False
        for step in steps:
            record(step)
            remark(str(step), position)
        return True

    def stage(self, name: str) -> StageOp:
        return find_stage(self.function, name, StageOp)

    def cut(self, stage: str, loop: str, size: int) -> tuple[list[str], list[str]]:
        """The loops outside and inside a piece of `size`. It splits only if it must."""
        if size >= most_trips(find_loop(self.stage(stage), loop)):
            return [], [loop]
        taken = {other.label for other in loops_of(self.stage(stage))}
        if size == 1 or not self.attempt("split", stage, loop, size):
            return [loop], []
        outer, inner = (
            other.label for other in loops_of(self.stage(stage)) if other.label not in taken
        )
        return [outer], [inner]

    def reorder(self, stage: str, loops: Sequence[str]) -> bool:
        """Skips the step if the loops stand in that order."""
        present = [loop.label for loop in loops_of(self.stage(stage)) if loop.label in loops]
        return present == list(loops) or self.attempt("reorder", stage, *loops)


class Refused(Exception):
    """A step that a plan builds on was refused. Those before it stand, and are as right as ever."""


@dataclass(frozen=True)
class StageRecorder:
    """The steps of one stage, for a plan in which each needs those before it."""

    recorder: Recorder
    name: str

    @property
    def stage(self) -> StageOp:
        return self.recorder.stage(self.name)

    def on(self, name: str) -> StageRecorder:
        return StageRecorder(self.recorder, name)

    def attempt(self, primitive: str, *arguments: Value, **options: Option) -> bool:
        return self.recorder.attempt_all([Step(primitive, self.name, arguments, options)])

    def do(self, primitive: str, *arguments: Value, **options: Option) -> list[str]:
        """Gives the loops that the step has made, outermost first."""
        taken = {loop.label for loop in loops_of(self.stage)}
        if not self.attempt(primitive, *arguments, **options):
            raise Refused
        return [loop.label for loop in loops_of(self.stage) if loop.label not in taken]

    def split(
        self, loop: str, factor: int, tail: str = "guard", names: Sequence[str] = ()
    ) -> tuple[str, str]:
        trips = find_loop(self.stage, loop).trip_count
        is_plain = tail == "guard" or (trips is not None and trips % factor == 0)
        options: dict[str, Option] = {} if is_plain else {"tail": tail}
        options |= {"names": tuple(names)} if names else {}
        made = self.do("split", loop, factor, **options)
        outer, inner = names or made
        return outer, inner

    def merge(self, outer: str, inner: str) -> str:
        return self.do("merge", outer, inner)[0]

    def reorder(self, *loops: str) -> None:
        if not self.recorder.reorder(self.name, loops):
            raise Refused

    def merge_groups(self, *groups: Sequence[str]) -> list[str]:
        """Makes one loop of each group, in this order, inside all others. An empty one gives ''."""
        named = [loop for group in groups for loop in group]
        self.reorder(*(o.label for o in perfect_nest(self.stage) if o.label not in named), *named)
        return [reduce(self.merge, group) if group else "" for group in groups]
