"""A process that compiles, checks and times trials. Whatever one does, the tuner survives it."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from threading import Thread

from irc.api.arguments import call_values, outputs_of
from irc.api.comparison import compare
from irc.api.compiler import build
from irc.api.job import job_of
from irc.api.kernel import Kernel
from irc.api.modules import parse
from irc.api.timing import seconds_per_call
from irc.errors import Error
from irc.schedule.decisions import deciding
from irc.schedule.schedule import Schedule
from irc.tuning.ranking import Ranker, Rankings
from irc.tuning.records import MODELLED, Candidate, Outcome, Task
from irc.tuning.tasks import code_key

_QUEUED_ON_GPU = 10
"""Calls between two waits for the GPU, so that the wait is not what is measured."""


class Bench:
    """Holds one task, and the kernels that have been built for it."""

    def __init__(self, task: Task) -> None:
        self.task, self.module = task, parse(task.text, f"<{task.name}>")
        self.kernels: dict[str, Kernel] = {}
        self.rankings: Rankings = {}

    def build(self, candidate: Candidate, known: frozenset[str], kept: frozenset[str]) -> Outcome:
        """Drops the kernels that are not `kept`."""
        self.kernels = {key: kernel for key, kernel in self.kernels.items() if key in kept}
        job, ranker = job_of(self.module, self.task.options), Ranker(candidate, self.rankings)
        try:
            given = None if candidate.schedule is None else _without_places(candidate.schedule)
            with deciding(ranker):
                kernel = build(job, given)
        except Error as refusal:
            return Outcome("illegal", message=refusal.diagnostics[0].message)
        built = Outcome("ok", None, "", str(kernel.schedule), ranker.knobs, job.report["machine"])
        if (key := code_key(built)) in known:
            return replace(built, state="repeat")
        self.kernels[key] = kernel
        return built

    def check(self, key: str) -> str | None:
        """Says what is wrong with the kernel's results."""
        kernel, task = self.kernels[key], self.task
        try:
            for name, array in outputs_of(kernel, kernel.signature, task.arguments).items():
                compare(name, array, task.expected[name])
        except Error as fault:
            return fault.diagnostics[0].message
        return None

    def time(self, key: str, duration: float) -> float:
        """Of a kernel that has been checked, since a simulator reports on its last call."""
        kernel, target = self.kernels[key], self.task.options.target
        if target in MODELLED:
            return float(kernel.report["microseconds"]) / 1e6
        values = call_values(kernel.signature, self.task.arguments)
        if target == "cpu":
            return seconds_per_call(partial(kernel, *values), duration)
        repeat: Callable[[int], None] = kernel.func.on_device(values)  # type: ignore[attr-defined]
        return seconds_per_call(partial(repeat, _QUEUED_ON_GPU), duration) / _QUEUED_ON_GPU


def _without_places(text: str) -> Schedule:
    """No refusal is then traced to its step, which takes several more compiles."""
    return Schedule([replace(step, position=None) for step in Schedule.parse(text).steps])


def serve(connection: Connection) -> None:
    """A message is a task, or the name of one of `Bench`'s methods with its arguments."""
    bench = None
    while True:
        try:
            message = connection.recv()
        except (EOFError, ConnectionError):
            return
        try:
            if isinstance(message, Task):
                bench, answer = Bench(message), None
            else:
                answer = getattr(bench, message[0])(*message[1:])
        except Exception:
            connection.send((False, traceback.format_exc(limit=-3)))
        else:
            connection.send((True, answer))


def _end_with_the_tuner() -> None:
    """Standard input closes when the tuner dies, even while a kernel here is hanging."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_the_tuner, daemon=True).start()
    serve(Connection(int(sys.argv[1])))
    os._exit(0)
