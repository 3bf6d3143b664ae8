"""`irc.compile`: from a source to a function that Python can call."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from irc.api.choices import TARGETS, check_target, checked_threads
from irc.api.job import Job, start_job
from irc.api.kernel import Kernel
from irc.api.modules import Source, expect

if TYPE_CHECKING:
    from irc.schedule.schedule import Schedule


def compile(
    source: Source,
    target: str = "cpu",
    entry: str | None = None,
    schedule: Schedule | os.PathLike[str] | None = None,
    threads: int | None = None,
    numerics: str = "fast",
) -> Kernel:
    """Compiles one function of `source`, which may be at any level of IR.

    Args:
        source: IR text, the `Path` of a file of it, or a `ModuleOp`, which is left unchanged.
        target: `cpu`, or `reference` for the NumPy interpreter.
        entry: the function's name; by default `main`, or else the only public function.
        schedule: steps to apply first, or the `Path` of a `.sched` file of them. The automatic
            scheduler does what they leave. The reference target ignores them.
        threads: by default, as many as this process can run at once.
        numerics: `fast`, or `strict` to keep every rounding as it is written.

    Raises:
        irc.Error: for a mistake in any of these, with its place in the source.
    """
    check_target(target)
    threads = checked_threads(threads)
    given = schedule_of(schedule)
    return build(start_job(source, target, entry, numerics), given, threads)


def build(job: Job, schedule: Schedule | None, threads: int | None) -> Kernel:
    call = import_module(TARGETS[job.report["target"]]).build(job, schedule, threads)
    return Kernel(call, job.signature, job.report, job.steps)


def schedule_of(schedule: Schedule | os.PathLike[str] | None) -> Schedule | None:
    if schedule is None:
        return None
    from irc.schedule.schedule import Schedule

    if isinstance(schedule, os.PathLike):
        return Schedule.load(Path(schedule))
    expect("schedule", schedule, Schedule, "an irc.Schedule or the Path of a .sched file")
    return schedule
