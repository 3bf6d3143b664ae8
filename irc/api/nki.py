"""The way from an imported function to an NKI kernel's text, and through nki-sim."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from irc.analysis.executions import require_few_runs
from irc.api.job import Job, phase
from irc.api.scheduling import run_and_finish, surviving_stale_entries
from irc.arrays import Array
from irc.backends.arguments import checked
from irc.backends.engines.trace import trace_files
from irc.backends.nki.emitter import Program, emit
from irc.backends.nki.simulator import Findings, Simulation
from irc.dialects.building import position_of
from irc.dialects.nki import InstructionOp
from irc.errors import Error, note
from irc.passes.lowering import LowerLayoutsPass, LowerToLoopsPass
from irc.passes.manager import run_passes
from irc.passes.nki import nki_passes
from irc.schedule.schedule import Schedule
from irc.targets.trainium import trainium_target


def build(job: Job, schedule: Schedule | None) -> Callable[..., Any]:
    return _simulated(job, lower(job, schedule))


@surviving_stale_entries
def lower(job: Job, schedule: Schedule | None, name: str | None = None) -> Program:
    """The text is checked and timed without data, so the report needs no call to be complete."""
    core, report = trainium_target(job.options.trainium), job.report
    passes, finish = partial(nki_passes, core), partial(_emitted, name=name)
    program, findings = run_and_finish(job, f"nki {core.name}", passes, schedule, finish)
    report.update(findings.report(), trainium=core.name)
    job.exports["trace"] = lambda path: trace_files(findings.timeline, job.signature.name, path)
    return program


def plain_call(job: Job) -> Callable[..., Any]:
    """Simulates a function that has its instructions, as it stands."""
    run_passes(job.module, [LowerLayoutsPass(), LowerToLoopsPass()])
    return _simulated(job, emit(job.function))


def _emitted(job: Job, name: str | None) -> tuple[Program, Findings]:
    for stage in job.function.body.block.ops:
        require_few_runs(stage, InstructionOp, "stage")
    with phase(job.report, "emit"):
        program = emit(job.function, job.options.nki_api or "current", name)
    with phase(job.report, "model"):
        return program, _timed(job, program)


def _timed(job: Job, program: Program) -> Findings:
    parameters = job.signature.arguments
    blanks = [np.broadcast_to(np.zeros((), p.dtype), p.static_shape) for p in parameters]
    with _simulating(job, program) as simulation:
        return simulation.time(program.name, *blanks, *program.weights.values())


def _simulated(job: Job, program: Program) -> Callable[..., Any]:
    shapes = [result.static_shape for result in job.signature.results]

    def run(arguments: list[Array]) -> Sequence[Array]:
        with _simulating(job, program) as simulation:
            results, _ = simulation.run(program.name, *arguments, *program.weights.values())
        return [result.reshape(shape) for result, shape in zip(results, shapes, strict=True)]

    return checked(job.signature, run)


@contextmanager
def _simulating(job: Job, program: Program) -> Iterator[Simulation]:
    """A broken rule is reported at the op that its line stands for."""
    try:
        yield Simulation(
            program.text, trainium_target(job.options.trainium), f"<{program.name}.py>"
        )
    except Error as error:
        first, *notes = error.diagnostics
        source = first.position and position_of(program.origins[first.position.line - 1])
        if source is None:
            raise
        raise Error(first.message, source, [note("in NKI", first.position), *notes]) from None
