"""Applies an automatic scheduler's steps as it makes them, and keeps the list."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from irc.analysis.loops import loops_of
from irc.dialects.affine import StageOp
from irc.dialects.names import split_names
from irc.errors import Error
from irc.schedule.primitives import apply_step, find_stage
from irc.schedule.schedule import Step


class Recorder:
    """A scheduler only proposes. Each step is checked, and one that is refused is left out."""

    def __init__(self, function: Operation, log: list[Step] | None = None) -> None:
        self.function = function
        self.log = [] if log is None else log

    def attempt(self, primitive: str, stage: str, *arguments: str | int) -> bool:
        step = Step(primitive, stage, *arguments)
        try:
            apply_step(self.function, step)
        except Error as e:
            import os

            if os.environ.get("DBG"):
                print("REFUSED", e)
            return False
        self.log.append(step)
        return True

    def stage(self, name: str) -> StageOp:
        return find_stage(self.function, StageOp, name)

    def cut(self, stage: str, loop: str, extent: int, size: int) -> tuple[list[str], list[str]]:
        """The loops outside and inside a piece of `size`. It splits only if it must."""
        if size >= extent:
            return [], [loop]
        if size == 1 or not self.attempt("split", stage, loop, size):
            return [loop], []
        outer, inner = split_names(loop)
        return [outer], [inner]

    def reorder(self, stage: str, loops: Sequence[str]) -> bool:
        """Skips the step if the loops stand in that order."""
        present = [loop.label for loop in loops_of(self.stage(stage)) if loop.label in loops]
        return present == list(loops) or self.attempt("reorder", stage, *loops)
