"""The emitted CUDA text as a target, on the CPU."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from warnings import warn

from irc.api.cuda import lower
from irc.api.job import Job, phase
from irc.arrays import Array
from irc.backends.arguments import checked
from irc.backends.cuda.emitter import emit
from irc.backends.cuda.simulated import FAULTS, Simulated, faults_of
from irc.errors import FaultWarning
from irc.schedule.schedule import Schedule
from irc.targets.gpu import gpu_target

_COUNTS = (*FAULTS, "bank_conflicts")


def build(job: Job, schedule: Schedule | None) -> Callable[..., Any]:
    """Each call leaves its findings in the report, and warns of any fault among them."""
    program, report = lower(job, gpu_target(job.options.gpu), schedule), job.report
    with phase(report, "g++"):
        simulated = Simulated(program)
    report.update(dict.fromkeys(_COUNTS), messages=[], launches=[])

    def run(arguments: list[Array]) -> list[Array]:
        results, findings, status = simulated.run(arguments)
        report.update({count: getattr(findings, count) for count in _COUNTS})
        report["messages"] = list(findings.messages)
        report["launches"] = [
            asdict(each) | {"grid": list(each.grid), "block": list(each.block)}
            for each in findings.launches
        ]
        program.check_status(status)
        if faults := faults_of(findings):
            warn(str(faults).removeprefix("error: "), FaultWarning, stacklevel=4)
        return results

    return checked(job.signature, run)


def plain_call(job: Job) -> Callable[..., Any]:
    """Simulates a function that has its launches, as it stands. A fault is an error."""
    program = emit(job.function)
    simulated = Simulated(program)

    def run(arguments: list[Array]) -> list[Array]:
        results, findings, status = simulated.run(arguments)
        program.check_status(status)
        if faults := faults_of(findings):
            raise faults
        return results

    return checked(job.signature, run)
