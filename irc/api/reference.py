"""The NumPy interpreter as a target. It defines what the others must compute."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from irc.api.job import Job
from irc.backends.arguments import checked
from irc.backends.reference.interpreter import run_function


def build(job: Job, _schedule: object) -> Callable[..., Any]:
    """A schedule cannot change what a program means, so the program runs as it is written."""
    return checked(job.signature, partial(run_function, job.function))
