"""Trials on this machine: compiled side by side, and then timed one at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from statistics import median
from time import monotonic, sleep
from typing import cast

from irc.api.choices import Options
from irc.backends.cpu.runtime import available_threads
from irc.targets.cpu import cpu_target
from irc.tuning.machines import kind_of_machine
from irc.tuning.processes import Fault, Worker
from irc.tuning.records import MODELLED, Candidate, Outcome, Task
from irc.tuning.tasks import code_key

_MOST_WORKERS = 8
_TRIAL_SECONDS = 0.05
_TURNS, _TURN_SECONDS = 7, 0.04
_LONGEST_RACE = 5.0
"""Slow kernels take fewer turns: no round of them starts after this many seconds."""
_SETTLING_SECONDS = 0.005
"""A kernel's threads spin for a while after their last task, on the cores that the next needs."""
_KEPT = 8
"""The fastest kernels stay loaded, so that the finalists need no second compile."""


class LocalRig:
    def __init__(self, options: Options, limit: float, jobs: int | None = None) -> None:
        """`limit` is in seconds, for each of a trial's compile, check and timing."""
        self.machine, self._limit = kind_of_machine(options), limit
        self.cpu = cpu_target()
        self.workers = [Worker() for _ in range(jobs or min(available_threads(), _MOST_WORKERS))]
        self.width = 2 * len(self.workers)
        self._threads = ThreadPoolExecutor(len(self.workers))
        self._fastest: dict[str, tuple[float, str, Candidate]] = {}
        """By the key of a kernel: its time, its task's key and how it was built."""

    def trials(
        self, task: Task, candidates: Sequence[Candidate], known: frozenset[str]
    ) -> Iterator[tuple[int, Outcome]]:
        seen = set(known)
        for at, (worker, outcome) in enumerate(self._build_all(task, candidates, known)):
            if outcome.state == "ok" and (key := code_key(outcome)) in seen:
                outcome = replace(outcome, state="repeat")
            elif outcome.state == "ok":
                seen.add(key)
                try:
                    self._ensure(worker, task, candidates[at], key)
                    seconds = self._time(worker, task, key, _TRIAL_SECONDS)
                    self._fastest[key] = seconds, task.key, candidates[at]
                    outcome = replace(outcome, seconds=seconds)
                except Fault as fault:
                    outcome = replace(outcome, state=fault.state, message=str(fault))
            yield at, outcome
        own = [key for key, (_, owner, _) in self._fastest.items() if owner == task.key]
        best = sorted(own, key=lambda key: self._fastest[key][0])[:_KEPT]
        self._fastest = {key: self._fastest[key] for key in (*own[:1], *best)}

    def race(self, task: Task, candidates: Sequence[Candidate]) -> list[float | None]:
        """The medians of some turns each."""
        entrants = [self._loaded(task, candidate) for candidate in candidates]
        missing = [at for at, entrant in enumerate(entrants) if entrant is None]
        built = self._build_all(task, [candidates[at] for at in missing], frozenset())
        for at, (worker, outcome) in zip(missing, built, strict=True):
            entrants[at] = (worker, code_key(outcome)) if outcome.state == "ok" else None
        turns: list[list[float]] = [[] for _ in candidates]
        deadline = monotonic() + _LONGEST_RACE
        for _ in range(1 if task.options.target in MODELLED else _TURNS):
            for at, entrant in enumerate(entrants):
                if entrant is not None:
                    entrants[at] = None
                    with suppress(Fault):
                        self._ensure(entrant[0], task, candidates[at], entrant[1])
                        turns[at].append(self._time(entrant[0], task, entrant[1], _TURN_SECONDS))
                        entrants[at] = entrant
            if monotonic() > deadline:
                break
        return [median(times) if e else None for times, e in zip(turns, entrants, strict=True)]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self.workers:
            worker.stop()
        self._threads.shutdown()
        for worker in self.workers:
            worker.close()

    def _build_all(
        self, task: Task, candidates: Sequence[Candidate], known: frozenset[str]
    ) -> list[tuple[Worker, Outcome]]:
        def load(worker: Worker) -> None:
            with suppress(Fault):  # Its next call starts it again.
                worker.load(task)

        # Those with nothing to build too, which would otherwise be starting up during a timing.
        list(self._threads.map(load, self.workers))
        idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self.workers:
            worker.kernels.intersection_update(self._fastest)
            idle.put(worker)

        def build(candidate: Candidate) -> tuple[Worker, Outcome]:
            worker = idle.get()
            try:
                return worker, self._build(worker, task, candidate, known)
            finally:
                idle.put(worker)

        return list(self._threads.map(build, candidates))

    def _build(
        self, worker: Worker, task: Task, candidate: Candidate, known: frozenset[str]
    ) -> Outcome:
        """Compiles a candidate and checks its results."""
        outcome: Outcome = Outcome("crashed")
        try:
            kept = frozenset(worker.kernels)
            outcome = cast(Outcome, worker.call(task, self._limit, "build", candidate, known, kept))
            if outcome.state == "ok":
                if problem := worker.call(task, self._limit, "check", code_key(outcome)):
                    return replace(outcome, state="wrong", message=problem)
                worker.kernels.add(code_key(outcome))
        except Fault as fault:
            return replace(outcome, state=fault.state, message=str(fault))
        return outcome

    def _ensure(self, worker: Worker, task: Task, candidate: Candidate, key: str) -> None:
        """Builds a kernel again if another trial's fault has taken it along."""
        if not worker.holds(key):
            outcome = self._build(worker, task, candidate, frozenset())
            if outcome.state != "ok":
                raise Fault(outcome.state, outcome.message)

    def _loaded(self, task: Task, candidate: Candidate) -> tuple[Worker, str] | None:
        keys = (key for key, (_, *how) in self._fastest.items() if how == [task.key, candidate])
        return next(((w, key) for key in keys for w in self.workers if w.holds(key)), None)

    def _time(self, worker: Worker, task: Task, key: str, duration: float) -> float:
        sleep(_SETTLING_SECONDS)
        return float(worker.call(task, self._limit, "time", key, duration))
