"""A schedule is data: a list of steps, written in Python or read from a `.sched` file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from irc.errors import Error
from irc.files import write_file
from irc.schedule.grids import Grid
from irc.schedule.handle import Stage, caller, step_value
from irc.schedule.parameters import bind, grid_of
from irc.syntax.schedule import DECLARATIONS, Reference, Step, format_steps, parse_steps
from irc.syntax.source import read_source

__all__ = ["Schedule", "Stage", "Step"]


class Schedule:
    """Steps in the order in which they apply. Stages that they leave out are scheduled for you.

    `schedule["matmul"]` is a handle whose methods add steps for that stage. Nothing is checked
    against a program until the schedule is applied to one.
    """

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps = list(steps)
        if not all(isinstance(step, Step) for step in self.steps):
            raise Error("a Schedule is made of Steps; for their text, use Schedule.parse")

    @staticmethod
    def parse(text: str, name: str = "<schedule>") -> Schedule:
        return Schedule(parse_steps(text, name))

    @staticmethod
    def load(path: str | PathLike[str]) -> Schedule:
        return Schedule.parse(read_source(Path(path)), str(path))

    def save(self, path: str | PathLike[str]) -> None:
        write_file(Path(path), str(self))

    def param(self, name: str, values: Iterable[int | str]) -> Any:
        """Declares a parameter, and gives what stands for its value in steps and constraints."""
        is_run = isinstance(values, range) and values.step == 1 and 0 <= values.start < values.stop
        listed = [f"{values[0]}..{values[-1]}"] if is_run else list(values)  # type: ignore[index]
        return self._declare("param", name, listed)

    def order(self, name: str, loops: Iterable[str]) -> Any:
        """Declares a parameter whose values are all the orders of `loops`."""
        return self._declare("order", name, list(loops))

    def require(self, constraint: str) -> None:
        """Keeps only the points at which a constraint such as `f"{a} * {b} <= 24"` holds."""
        if not isinstance(constraint, str) or not constraint.strip():
            raise Error(f"expected the text of a constraint, got {constraint!r}", caller())
        self.steps.append(Step("require", None, (" ".join(constraint.split()),), {}, caller()))

    @contextmanager
    def when(self, switch: Any) -> Iterator[None]:
        """The steps that are added meanwhile are left out where the parameter `switch` is 0."""
        if not isinstance(switch, Reference):
            raise Error(f"expected a parameter, got {switch!r}", caller())
        start = len(self.steps)
        yield
        for at, step in enumerate(self.steps[start:], start):
            if step.primitive not in DECLARATIONS:
                earlier = step.options.get("when", ())
                switches = (*(earlier if isinstance(earlier, tuple) else [earlier]), switch)
                self.steps[at] = replace(
                    step, options={**step.options, "when": step_value(switches)}
                )

    @property
    def grid(self) -> Grid:
        """The parameters' values: `size` points, of which `count` meet the constraints."""
        return grid_of(self.steps)

    def bind(self, /, **values: Any) -> Schedule:
        """The schedule at one point of its grid."""
        plain = {name: step_value(value) for name, value in values.items()}
        return Schedule(bind(self.steps, self.grid, plain))

    def _declare(self, primitive: str, name: str, values: list[Any]) -> Reference:
        if not values:
            raise Error(f"the parameter '{name}' has no values", caller())
        self.steps.append(Step(primitive, None, (), {name: step_value(values)}, caller()))
        return Reference(f"${name}")

    def __getitem__(self, stage: str) -> Stage:
        if not isinstance(stage, str):
            raise Error(f"expected a stage's name, got {stage!r}", caller())
        return Stage(self, stage)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schedule) and self.steps == other.steps

    def __str__(self) -> str:
        return format_steps(self.steps)
