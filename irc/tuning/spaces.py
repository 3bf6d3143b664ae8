"""What is searched: the grid of a schedule's parameters, or the automatic scheduler's choices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from irc.schedule.grids import Grid, Point
from irc.schedule.parameters import bind
from irc.schedule.schedule import Schedule
from irc.tuning.records import Candidate, Knob, Outcome


class Space(Protocol):
    @property
    def grid(self) -> Grid: ...

    @property
    def default(self) -> Point | None:
        """The point that the automatic scheduler would take, or None if it is not in the grid."""

    @property
    def identity(self) -> object:
        """What tells it from other spaces for the same task."""

    @property
    def promising(self) -> Sequence[Point]:
        """Where a guided search starts."""

    def candidate(self, point: Point) -> Candidate: ...

    def values(self, point: Point, outcome: Outcome) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class Written:
    """A schedule with parameters."""

    schedule: Schedule
    grid: Grid
    promising: Sequence[Point] = ()

    @property
    def identity(self) -> object:
        return str(self.schedule)

    @property
    def default(self) -> None:
        return None

    def candidate(self, point: Point) -> Candidate:
        steps = bind(self.schedule.steps, self.grid, self.grid.values_at(point))
        return Candidate(str(Schedule(steps)))

    def values(self, point: Point, outcome: Outcome) -> Mapping[str, Any]:
        given = self.grid.values_at(point).items()
        return {name: " ".join(map(str, v)) if isinstance(v, tuple) else v for name, v in given}


@dataclass(frozen=True)
class Automatic:
    """Each parameter is a rank in the cost model's list, given the choices before it."""

    grid: Grid
    settled: Mapping[str, Mapping[str, str]]
    """Choices that every point shares."""

    @staticmethod
    def over(knobs: Sequence[Knob], settled: Mapping[str, Mapping[str, str]] = {}) -> Automatic:
        return Automatic(Grid({k.name: range(k.options) for k in knobs if k.options > 1}), settled)

    @property
    def identity(self) -> object:
        return self.grid.values, self.settled

    @property
    def default(self) -> Point | None:
        return None if self.settled else dict.fromkeys(self.grid.values, 0)

    @property
    def promising(self) -> Sequence[Point]:
        """One change at a time: every option of the first choice, and the next best of the rest."""
        origin, changes = dict.fromkeys(self.grid.values, 0), []
        for at, (name, ranks) in enumerate(self.grid.values.items()):
            changes += [(rank, {name: rank}) for rank in ranks[1 : 3 if at else None]]
        return [origin, *(origin | change for _, change in sorted(changes, key=lambda c: c[0]))]

    def candidate(self, point: Point) -> Candidate:
        return Candidate(None, self.settled, {name: rank for name, rank in point.items() if rank})

    def values(self, point: Point, outcome: Outcome) -> Mapping[str, Any]:
        labels = {knob.name: knob.label for knob in outcome.knobs}
        return {name: labels.get(name, "") for name in self.grid.values}
