"""Which point to try next: in order, at random, or by a model of the times so far."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import log
from random import Random
from typing import ClassVar

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import TrialState

from irc.schedule.grids import Grid, Point
from irc.tuning.records import Trial
from irc.tuning.spaces import Space

_MOST_CATEGORIES = 64
_SUGGESTIONS = 4
"""After this many that are taken or break a constraint, the next point is drawn at random."""
_STARTUP = 10


class Proposer:
    """Gives each point at most once. By itself, it goes through the grid in order."""

    ROUNDS_AT_ONCE: ClassVar[int] = 3
    """It learns nothing from a round, and in a longer one workers wait less on a slow compile."""

    def __init__(self, space: Space, seed: int) -> None:
        self.grid, self._taken = space.grid, set[tuple[int, ...]]()
        self._has_default = space.default is not None
        self._points = self._sequence(space, seed)

    def propose(self) -> Point | None:
        point = next((point for point in self._points if self._is_new(point)), None)
        if point is not None:
            self._taken.add(self._key(point))
        return point

    def observe(self, trial: Trial) -> None:
        if trial.number or self._has_default:
            self._taken.add(self._key(trial.point))

    def _sequence(self, space: Space, seed: int) -> Iterator[Point]:
        return map(self.grid.point, range(self.grid.count))

    def _is_new(self, point: Point) -> bool:
        return self._key(point) not in self._taken

    def _key(self, point: Point) -> tuple[int, ...]:
        return tuple(point[name] for name in self.grid.values)


class Sampler(Proposer):
    def _sequence(self, space: Space, seed: int) -> Iterator[Point]:
        """A shuffle that keeps only the places that it has touched."""
        random, moved, total = Random(seed), dict[int, int](), self.grid.count
        for done in range(total):
            at = random.randrange(done, total)
            yield self.grid.point(moved.get(at, at))
            moved[at] = moved.pop(done, done)


class Guided(Sampler):
    """Optuna's tree-structured Parzen estimator, on the logarithm of the time."""

    ROUNDS_AT_ONCE = 1

    def __init__(self, space: Space, seed: int) -> None:
        super().__init__(space, seed)
        with _quietly():
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=0, multivariate=True, seed=seed % 2**32
            )
        self._model = _Model(space.grid, sampler)

    def observe(self, trial: Trial) -> None:
        super().observe(trial)
        self._model.add(trial)

    def _sequence(self, space: Space, seed: int) -> Iterator[Point]:
        yield from space.promising
        for drawn in super()._sequence(space, seed):
            while self._model.size >= _STARTUP and (point := self._suggestion()):
                yield point
            yield drawn

    def _suggestion(self) -> Point | None:
        for _, point in zip(range(_SUGGESTIONS), self._model.suggestions(), strict=False):
            if self._is_new(point) and not self.grid.violated(self.grid.values_at(point)):
                return point
        return None


PROPOSERS: dict[str, type[Proposer]] = {"guided": Guided, "grid": Proposer, "random": Sampler}


def importances(grid: Grid, trials: Sequence[Trial]) -> dict[str, float]:
    """Each parameter's share of what tells the fastest trials from the rest, by PED-ANOVA."""
    model = _Model(grid, None)
    for trial in trials:
        model.add(trial)
    timed = model.study.get_trials(False, [TrialState.COMPLETE])
    varied = [name for name in grid.values if len({each.params[name] for each in timed}) > 1]
    if len(timed) < _STARTUP or not varied:
        return {}
    with _quietly():
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
        found = optuna.importance.get_param_importances(
            model.study, evaluator=evaluator, params=varied
        )
    return {name: float(share) for name, share in found.items()}


class _Model:
    """A study in memory, whose parameters count only the values that the constraints leave."""

    def __init__(self, grid: Grid, sampler: optuna.samplers.BaseSampler | None) -> None:
        self.study, self._possible = optuna.create_study(sampler=sampler), grid.possible
        self._ranges = {name: _distribution(grid, name) for name in grid.values}

    @property
    def size(self) -> int:
        return len(self.study.get_trials(deepcopy=False))

    def add(self, trial: Trial) -> None:
        """A point that failed counts as worse than any that ran."""
        if not trial.point or trial.outcome.state == "repeat":
            return
        seconds = trial.outcome.seconds
        self.study.add_trial(
            optuna.trial.create_trial(
                state=TrialState.PRUNED if seconds is None else TrialState.COMPLETE,
                value=None if seconds is None else log(max(seconds, 1e-12)),
                params={name: self._possible[name].index(n) for name, n in trial.point.items()},
                distributions=self._ranges,
            )
        )

    def suggestions(self) -> Iterator[Point]:
        while True:
            with _quietly():
                asked = self.study.ask(self._ranges)
            self.study.tell(asked, state=TrialState.FAIL)  # The sampler passes over these.
            yield {name: self._possible[name][at] for name, at in asked.params.items()}


def _distribution(grid: Grid, name: str) -> BaseDistribution:
    size = len(grid.possible[name])
    if isinstance(grid.values[name][0], int) or size > _MOST_CATEGORIES:
        return IntDistribution(0, size - 1)
    return CategoricalDistribution(range(size))


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
