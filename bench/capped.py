"""The CPU time and the memory of one compile, in a new process that is capped in both."""

from __future__ import annotations

import gc
import os
import resource
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import TypeVar

import irc

CPU_SECONDS = 60
MEMORY_BYTES = 4 << 30

_T = TypeVar("_T")
Work = Callable[[], object]
Request = Callable[[int, Path], Work]
"""Prepares the work for a size. It may write files in the folder."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: int
    """How far the resident memory rose."""
    refusal: str | None


def chosen(cases: Mapping[str, _T], description: str) -> dict[str, _T]:
    """The cases that the command line asks for."""
    parser = ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="only the cases whose names hold one of these")
    words = [word.lower() for word in parser.parse_args().words] or [""]
    return {name: case for name, case in cases.items() if any(w in name.lower() for w in words)}


def compiling(source: str | Path, schedule: str | None = None, threads: int = 2) -> Work:
    steps = None if schedule is None else irc.Schedule.parse(schedule)
    return partial(irc.compile, source, schedule=steps, threads=threads)


def cost_of(request: Request, size: int) -> Cost | None:
    """None if a cap stops the work."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as child:
        first, second = Path(folder, "first"), Path(folder, "second")
        first.mkdir()
        second.mkdir()
        try:
            return child.submit(_measure, request(3, first), request(size, second)).result()
        except (BrokenProcessPool, MemoryError):
            return None


def resident_bytes(key: str = "VmRSS") -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0])


def _measure(warm_up: Work, work: Work) -> Cost:
    """`warm_up` loads what `work` needs."""
    os.environ["IRC_CACHE_MB"] = "0"
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    warm_up()
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before, start, refusal = resident_bytes(), process_time(), None
    try:
        work()
    except irc.Error as error:
        refusal = error.diagnostics[0].message
    return Cost(process_time() - start, resident_bytes("VmHWM") - before, refusal)
