"""A Dask worker's end of the tuner: what it is, and the rig that it holds for a client."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from irc.api.choices import Options
from irc.targets.cpu import Cpu, cpu_target
from irc.tuning.local import LocalRig
from irc.tuning.machines import kind_of_machine
from irc.tuning.records import Candidate, Outcome, Task


@dataclass(frozen=True)
class Site:
    kind: str
    cpu: Cpu
    hardware: frozenset[tuple[str, str]]
    """What its work would take from another worker: the host, with each core and any GPU."""


def site_of(options: Options) -> Site:
    """Containers have names of their own, but the boot of the kernel that they share."""
    host = _read(Path("/proc/sys/kernel/random/boot_id")) or platform.node()
    parts = [*map(_core_of, os.sched_getaffinity(0)), *["gpu"] * (options.target == "cuda")]
    return Site(kind_of_machine(options), cpu_target(), frozenset((host, part) for part in parts))


def _core_of(cpu: int) -> str:
    """A name that a core's hardware threads have in common."""
    return (
        _read(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")) or f"{cpu}"
    )


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""


class Seat:
    """It gives outcomes one call at a time, so that none is lost with the worker."""

    def __init__(self, options: Options, limit: float, jobs: int | None) -> None:
        self._rig = LocalRig(options, limit, jobs)
        self._tasks: dict[str, Task] = {}
        self._outcomes: Iterator[tuple[int, Outcome]] = iter(())

    def width(self) -> int:
        return self._rig.width

    def begin(
        self, task: Task | str, candidates: Sequence[Candidate], known: frozenset[str]
    ) -> tuple[int, Outcome] | None:
        self._outcomes = self._rig.trials(self._task(task), candidates, known)
        return self.proceed()

    def proceed(self) -> tuple[int, Outcome] | None:
        return next(self._outcomes, None)

    def race(self, task: Task | str, candidates: Sequence[Candidate]) -> list[float | None]:
        return self._rig.race(self._task(task), candidates)

    def close(self) -> None:
        self._rig.close()

    def _task(self, task: Task | str) -> Task:
        """After the first time, its key stands for it."""
        return (
            self._tasks[task] if isinstance(task, str) else self._tasks.setdefault(task.key, task)
        )
