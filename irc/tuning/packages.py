"""The winner as a HAT package, with its parameters and times as auxiliary data."""

from __future__ import annotations

import re
from pathlib import Path

from irc.api.choices import Options
from irc.api.job import Job
from irc.api.libraries import Files, hat_package
from irc.backends.cpu.library.linker import find_linker
from irc.backends.cpu.runtime.machine import Machine
from irc.schedule.schedule import Schedule
from irc.tuning.records import Finding, Result


def check_linker() -> None:
    """Raises before a search, which would otherwise find out at its end."""
    find_linker(Machine.host())


def hat_files(job: Job, options: Options, result: Result, folder: Path) -> Files:
    *pieces, whole = result.findings
    auxiliary = {**_described(whole), "machine": result.machine}
    if pieces:
        auxiliary["kernels"] = {piece.name: _described(piece) for piece in pieces}
    name = "tuned_" + re.sub(r"[^A-Za-z0-9]+", "_", result.program).strip("_")
    schedule = Schedule.parse(whole.best.outcome.schedule)
    return hat_package(job, schedule, options.threads, folder, name, auxiliary)


def _described(finding: Finding) -> dict[str, object]:
    return {
        "parameters": dict(finding.best.values),
        "seconds": finding.finals[finding.best.number],
        "default_seconds": finding.finals[0],
    }
