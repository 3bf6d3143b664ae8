"""One search: trials until the time is up, and then a race between the best of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import monotonic

from irc.api.digests import compiler_digest, digest_of
from irc.errors import Error
from irc.schedule.grids import Point
from irc.tuning.history import History
from irc.tuning.proposers import PROPOSERS, importances
from irc.tuning.records import MODELLED, Candidate, Finding, Outcome, Rig, Task, Trial
from irc.tuning.spaces import Space
from irc.tuning.tasks import code_key

_FINALISTS = 4
_LEAST_GAIN = 0.02
"""A measured gain under this may be noise, and the default stays."""
_RACE_SECONDS = 2.0
"""Set aside for the finalists, unless one turn each takes longer."""
_CALLS_IN_A_TURN = 4
_OUT_OF_REACH, _CHEAP_CALL = 2.0, 0.01
"""A trial that took this many times as long as the fastest is raced only if that is cheap."""


@dataclass(frozen=True)
class Settings:
    rig: Rig
    history: History
    method: str
    seed: int
    most_trials: int | None
    """For each search, with those of earlier runs."""
    on_trial: Callable[[str, Sequence[Trial]], None]
    is_stopped: Callable[[], bool] = lambda: False
    """Once it is, each search ends as if its time were up."""
    most_refusals: int | None = None
    """A search that has no legal point ends after so many tries in one run."""


def default_of(task: Task, settings: Settings) -> Outcome:
    """The automatic schedule's trial, which tells what there is to choose."""
    log = settings.history.of(_key_of(task, settings, "default"), _about(task, settings))
    if not any(trial.outcome.state == "ok" for trial in log.trials):
        for _ in range(2):  # A worker may have been killed through no fault of the program.
            ((_, outcome),) = settings.rig.trials(task, [Candidate()], frozenset())
            if outcome.state != "crashed":
                break
        if outcome.state != "ok":
            raise Error(f"the default schedule of '{task.name}' is {_failure(outcome)}")
        log.add(Trial(0, {}, {}, outcome), {})
    return log.trials[0].outcome


def search(
    task: Task, space: Space, default: Outcome, deadline: float, settings: Settings, copies: int = 1
) -> Finding:
    grid, rig = space.grid, settings.rig
    log = settings.history.of(_key_of(task, settings, space.identity), _about(task, settings))
    sizes = {name: len(values) for name, values in grid.values.items()}
    proposer = PROPOSERS[settings.method](space, settings.seed)

    def record(point: Point, outcome: Outcome) -> None:
        trial = Trial(len(log.trials), point, space.values(point, outcome), outcome)
        log.add(trial, sizes)
        proposer.observe(trial)
        settings.on_trial(task.name, log.trials)

    for trial in log.trials:
        proposer.observe(trial)
    if not log.trials:
        record(space.default or {}, default)
    is_modelled = task.options.target in MODELLED
    deadline, each = deadline - _for_the_race(default, deadline) * (not is_modelled), 0.0
    earlier = len(log.trials)
    while not _is_hopeless(log.trials, earlier, settings):
        started, room = monotonic(), rig.width * proposer.ROUNDS_AT_ONCE
        if settings.is_stopped():
            deadline = started - 1
        if each:
            room = int(min(room, (deadline - started) / each))
        elif started <= deadline:
            room = rig.width
        else:  # There is always time for what the pieces of a network found.
            room = int(len(log.trials) == 1 and space.default is None and bool(space.promising))
        if settings.most_trials is not None:
            room = min(room, settings.most_trials - len([*filter(counts, log.trials)]))
        points = [point for _ in range(room) if (point := proposer.propose()) is not None]
        if not points:
            break
        known = frozenset(code_key(t.outcome) for t in log.trials if t.outcome.state == "ok")
        for at, outcome in rig.trials(task, [*map(space.candidate, points)], known):
            record(points[at], outcome)
        # A refusal is quick, and says nothing of how long the next round may take.
        if compiled := sum(
            trial.outcome.state != "illegal" for trial in log.trials[-len(points) :]
        ):
            each = (monotonic() - started) / compiled

    finals = _finals(task, space, log.trials, rig)
    best = min(finals, key=finals.__getitem__)
    best = best if finals[best] < finals[0] * (1 - _LEAST_GAIN * (not is_modelled)) else 0
    shares = importances(grid, log.trials)
    return Finding(task.name, copies, grid.count, log.trials, finals, log.trials[best], shares)


def counts(trial: Trial) -> bool:
    """Whether it got as far as code of its own."""
    return trial.outcome.state not in ("illegal", "repeat")


def are_all_illegal(trials: Sequence[Trial]) -> bool:
    """Of those after the default, if there are any."""
    return {trial.outcome.state for trial in trials[1:]} == {"illegal"}


def _is_hopeless(trials: Sequence[Trial], earlier: int, settings: Settings) -> bool:
    most = settings.most_refusals
    return most is not None and len(trials) - earlier >= most and are_all_illegal(trials)


def _for_the_race(default: Outcome, deadline: float) -> float:
    one_turn_each = (_FINALISTS + 1) * _CALLS_IN_A_TURN * (default.seconds or 0)
    return max(_RACE_SECONDS, min(one_turn_each, (deadline - monotonic()) / 2))


def _finals(task: Task, space: Space, trials: Sequence[Trial], rig: Rig) -> Mapping[int, float]:
    """The first time of the fastest is lucky, and the machine's speed drifts between trials."""
    times = {t.number: t.outcome.seconds for t in trials if t.outcome.seconds is not None}
    reach = max(_OUT_OF_REACH * min(times.values()), _CHEAP_CALL)
    near = [number for number, seconds in times.items() if number and seconds <= reach]
    numbers = [0, *sorted(near, key=times.__getitem__)[:_FINALISTS]]
    if len(numbers) == 1 or task.options.target in MODELLED:
        return {number: times[number] for number in numbers}
    entrants = [space.candidate(trials[n].point) if n else Candidate() for n in numbers]
    again = dict(zip(numbers, rig.race(task, entrants), strict=True))
    finished = {number: seconds for number, seconds in again.items() if seconds is not None}
    return finished if 0 in finished else {0: times[0]}


def _key_of(task: Task, settings: Settings, what: object) -> str:
    """Trials go on from those of the same program, space, compiler and kind of machine."""
    return digest_of(task.key, what, settings.rig.machine, compiler_digest())[:32]


def _about(task: Task, settings: Settings) -> Mapping[str, str]:
    return {"program": task.name, "machine": settings.rig.machine}


def _failure(outcome: Outcome) -> str:
    advice = "; raise --time-limit" if outcome.state == "timeout" else ""
    words = {"illegal": "refused", "timeout": "too slow", "crashed": "not running"}
    return f"{words.get(outcome.state, outcome.state)}: {outcome.message}{advice}"
