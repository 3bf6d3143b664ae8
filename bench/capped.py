"""The CPU time and the memory of one compile, in a new process that is capped in both."""

from __future__ import annotations

import gc
import os
import resource
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import TypeVar
from unittest.mock import patch

import irc
from irc.tools.command import INTERNAL_ERROR

_T = TypeVar("_T")
Work = Callable[[], object]
Request = Callable[[int, Path], Work]
"""Prepares the work for a size. It may write files in the folder."""


@dataclass(frozen=True)
class Caps:
    cpu_seconds: int = 60
    memory_bytes: int = 4 << 30


USUAL_CAPS = Caps()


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


def run_tool(name: str, *flags: object) -> None:
    """Runs the command `irc-NAME` in this process. Raises what it prints if it refuses."""
    command, printed = [f"irc-{name}", *map(str, flags)], StringIO()
    with patch.object(sys, "argv", command), redirect_stdout(printed), redirect_stderr(printed):
        status = import_module(f"irc.tools.{name}").main()
    if status:
        raise (RuntimeError if status == INTERNAL_ERROR else irc.Error)(printed.getvalue())


def cost_of(request: Request, size: int, caps: Caps = USUAL_CAPS) -> Cost | None:
    """None if a cap stops the work."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as child:
        first, second = Path(folder, "first"), Path(folder, "second")
        first.mkdir()
        second.mkdir()
        try:
            return child.submit(_measure, request(3, first), request(size, second), caps).result()
        except (BrokenProcessPool, MemoryError):
            return None


def resident_bytes(key: str = "VmRSS") -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0])


def _cpu_seconds() -> float:
    """With those of a linker."""
    times = os.times()
    return process_time() + times.children_user + times.children_system


def _measure(warm_up: Work, work: Work, caps: Caps) -> Cost:
    """`warm_up` loads what `work` needs."""
    os.environ["IRC_CACHE_MB"] = "0"
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (caps.cpu_seconds, caps.cpu_seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (caps.memory_bytes, caps.memory_bytes))
    warm_up()
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before, start, refusal = resident_bytes(), _cpu_seconds(), None
    try:
        work()
    except irc.Error as error:
        refusal = error.diagnostics[0].message
    return Cost(_cpu_seconds() - start, resident_bytes("VmHWM") - before, refusal)
