"""Kernels that are compiled here for a worker's CPU, and run there."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from irc.api.cpu import package_for
from irc.backends.signature import Signature
from irc.cluster.connection import Cluster, Resident, WorkerLost
from irc.cluster.runner import Runner, processor
from irc.cluster.survey import Say, first_survey
from irc.errors import Error

if TYPE_CHECKING:
    from irc.api.job import Job
    from irc.schedule.schedule import Schedule

_T = TypeVar("_T")


@dataclass(frozen=True)
class RemoteKernel:
    cluster: Cluster
    runner: Resident
    signature: Signature
    report: dict[str, Any]
    schedule: str

    def apply(self, function: Callable[..., _T], *arguments: object) -> _T:
        """`function(kernel, *arguments)`, on the worker, which imports `function` by its name."""
        call = self.cluster.call(self.runner, Runner.apply, function, *arguments)
        answer: _T = _result(call, self.runner.worker)
        return answer


class RemoteCpu:
    """The first of a cluster's workers that has this irc."""

    def __init__(self, cluster: Cluster, say: Say) -> None:
        found = first_survey(cluster, processor, say)
        self._cluster = cluster
        self._worker, (self._cpu, self._threads) = next((w, a) for w, a in found.items() if a)

    def build(self, job: Job, schedule: Schedule | None) -> RemoteKernel:
        threads = job.options.threads or self._threads
        package, code = package_for(self._cpu, job, schedule, threads)
        package = replace(package, program=replace(package.program, llvm=""))
        runner = _result(self._cluster.settle(self._worker, Runner, package, code), self._worker)
        report = package.report | {"worker": self._worker}
        return RemoteKernel(self._cluster, runner, job.signature, report, package.schedule)


def _result(future: Future[_T], worker: str) -> _T:
    try:
        return future.result()
    except WorkerLost as loss:
        raise Error(f"lost the worker {worker}: {loss}") from None
