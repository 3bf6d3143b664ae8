"""The NumPy interpreter as a target. It defines what the others must compute."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from irc.api.job import Job
from irc.backends.arguments import checked
from irc.backends.reference.interpreter import run_function
from irc.errors import Error


def build(job: Job, schedule: object, _threads: int | None) -> Callable[..., Any]:
    if schedule is not None:
        raise Error("the reference target runs a program as it is written, and takes no schedule")
    return checked(job.signature, partial(run_function, job.function))
