"""Trials on a Dask cluster. Of the workers that share cores, one works and the rest stand by."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from time import monotonic, sleep

from irc.api.choices import Options
from irc.cluster.connection import Cluster, Resident, WorkerLost
from irc.cluster.survey import Say, first_survey, survey
from irc.errors import Error
from irc.tuning.records import Candidate, Outcome, Task
from irc.tuning.seats import Seat, Site, site_of
from irc.tuning.tasks import code_key

_MOST_LOSSES = 3
"""A worker that is lost this often is given up, and so is work that loses this many workers."""
_RESTART_SECONDS = 20.0
"""How long a cluster that has lost all its workers has to find another."""


@dataclass
class _Member:
    """A worker that has a `Seat`."""

    seat: Resident
    width: int
    tasks: set[str] = field(default_factory=set)

    def parcel(self, task: Task) -> Task | str:
        """The task, or only its key if it has been sent before."""
        is_there = task.key in self.tasks
        self.tasks.add(task.key)
        return task.key if is_there else task


class ClusterRig:
    def __init__(
        self, cluster: Cluster, options: Options, limit: float, jobs: int | None, say: Say
    ) -> None:
        """It takes the kind of machine that can do most at once. `close` closes `cluster` too."""
        self._cluster, self._say, self._settings = cluster, say, (options, limit, jobs)
        self._probe = partial(site_of, options)
        self._members: dict[str, _Member] = {}
        self._losses = Counter[str]()
        self._sites: dict[str, Site | None] = {}
        """By worker, with None for one that is left out."""
        found = first_survey(cluster, self._probe, say)
        sites = {worker: site for worker, site in found.items() if site}
        self.machine = max(
            sorted({site.kind for site in sites.values()}),
            key=lambda kind: len(_apart({w: s for w, s in sites.items() if s.kind == kind})),
        )
        self.cpu = next(site.cpu for site in sites.values() if site.kind == self.machine)
        self._admit(found)
        self._muster()

    @property
    def width(self) -> int:
        return sum(member.width for member in self._members.values()) or 1

    def trials(
        self, task: Task, candidates: Sequence[Candidate], known: frozenset[str]
    ) -> Iterator[tuple[int, Outcome]]:
        seen = set(known)
        for at, outcome in self._outcomes(task, candidates, known):
            if outcome.state == "ok":
                # Two workers may have come to the same code at once.
                if code_key(outcome) in seen:
                    outcome = replace(outcome, state="repeat", seconds=None)
                seen.add(code_key(outcome))
            yield at, outcome

    def race(self, task: Task, candidates: Sequence[Candidate]) -> list[float | None]:
        for _ in range(_MOST_LOSSES):
            self._muster()
            worker, member = next(iter(self._members.items()))
            race = self._cluster.call(member.seat, Seat.race, member.parcel(task), candidates)
            try:
                return race.result()
            except WorkerLost as loss:
                self._lose(worker, loss)
        return [None] * len(candidates)

    def close(self) -> None:
        self._cluster.close()

    def _outcomes(
        self, task: Task, candidates: Sequence[Candidate], known: frozenset[str]
    ) -> Iterator[tuple[int, Outcome]]:
        """A worker waits while its outcome is recorded, in case it shares the tuner's cores."""
        waiting, losses = deque(range(len(candidates))), Counter[int]()
        owed = set(waiting)
        calls: dict[Future[tuple[int, Outcome] | None], tuple[str, list[int]]] = {}
        while waiting or calls:
            if not calls:
                self._muster()
            busy = {worker for worker, _ in calls.values()}
            for worker, share in self._shares(waiting, busy):
                member, chosen = self._members[worker], [candidates[at] for at in share]
                request = Seat.begin, member.parcel(task), chosen, known
                calls[self._cluster.call(member.seat, *request)] = worker, share
            for call in wait(calls, return_when=FIRST_COMPLETED).done:
                worker, share = calls.pop(call)
                try:
                    answer = call.result()
                except WorkerLost as loss:
                    self._lose(worker, loss)
                    for at in filter(owed.__contains__, share):
                        losses[at] += 1
                        if losses[at] < _MOST_LOSSES:
                            waiting.append(at)
                        else:
                            yield at, Outcome("crashed", message=f"it lost each worker: {loss}")
                    continue
                if answer is not None:
                    owed.remove(share[answer[0]])
                    yield share[answer[0]], answer[1]
                    seat = self._members[worker].seat
                    calls[self._cluster.call(seat, Seat.proceed)] = worker, share

    def _shares(self, waiting: deque[int], busy: set[str]) -> Iterator[tuple[str, list[int]]]:
        """Deals out what is waiting, evenly, to the idle workers."""
        idle = [worker for worker in self._members if worker not in busy]
        for dealt, worker in enumerate(idle):
            if count := ceil(len(waiting) / (len(idle) - dealt)):
                yield worker, [waiting.popleft() for _ in range(count)]

    def _muster(self) -> None:
        """Takes in newcomers and stand-bys. Only while all are idle, since a survey is work too."""
        deadline = monotonic() + _RESTART_SECONDS
        while True:
            present = self._cluster.workers()
            for worker in self._members.keys() - present:
                self._lose(worker, WorkerLost("it has left the cluster"))
            self._sites = {w: site for w, site in self._sites.items() if w in present}
            new = [w for w in present if w not in self._sites and self._losses[w] < _MOST_LOSSES]
            self._admit(survey(self._cluster, new, self._probe, self._say))
            if self._members:
                return
            if monotonic() > deadline:
                raise Error(
                    f"the cluster at '{self._cluster.address}' has no worker left of the kind "
                    f"{self.machine}; the same command will go on from the finished trials"
                )
            sleep(0.2)

    def _admit(self, found: Mapping[str, Site | None]) -> None:
        for worker, site in found.items():
            if site and site.kind != self.machine:
                self._say(f"left out {worker}: it is of another kind, {site.kind}")
            self._sites[worker] = site if site and site.kind == self.machine else None
        sites = {w: site for w in (*self._members, *self._sites) if (site := self._sites[w])}
        chosen = _apart(sites)
        for worker in found:
            if worker in sites and worker not in chosen:
                self._say(f"{worker} stands by, since it shares hardware with another worker")
        self._seat(worker for worker in chosen if worker not in self._members)

    def _seat(self, workers: Iterable[str]) -> None:
        settling = {w: self._cluster.settle(w, Seat, *self._settings) for w in workers}
        for worker, future in settling.items():
            try:
                width = self._cluster.call(future.result(), Seat.width).result()
            except WorkerLost as loss:
                self._lose(worker, loss)
            else:
                self._members[worker] = _Member(future.result(), width)
                self._say(f"using {worker}")

    def _lose(self, worker: str, loss: WorkerLost) -> None:
        self._say(f"lost {worker}: {loss}")
        self._losses[worker] += 1
        del self._sites[worker]
        if member := self._members.pop(worker, None):
            self._cluster.evict(member.seat)


def _apart(sites: Mapping[str, Site]) -> list[str]:
    """Workers that share no hardware. The earlier are preferred."""
    chosen, taken = [], set[object]()
    for worker, site in sites.items():
        if taken.isdisjoint(site.hardware):
            chosen.append(worker)
            taken |= site.hardware
    return chosen
