"""Running a device's pipeline under a user's schedule."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.passes import ModulePass

from irc.api.job import Job
from irc.errors import Error
from irc.passes.manager import run_passes
from irc.schedule.blame import blame_step
from irc.schedule.schedule import Schedule


def run_scheduled(
    job: Job, passes: Callable[[Schedule | None], Sequence[ModulePass]], schedule: Schedule | None
) -> None:
    """Steps that are each right may still make no kernel, which only their lowering can tell."""
    source = job.module.clone() if schedule else None
    try:
        run_passes(job.module, passes(schedule), job.hooks, job.remarks)
    except Error as error:
        if source is None or schedule is None:
            raise
        raise blame_step(
            error, schedule, lambda part: run_passes(source.clone(), passes(part))
        ) from None
