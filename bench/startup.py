"""What a new Python pays for a kernel: first with an empty cache, and then with that cache."""

from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from bench.networks import Network
from bench.operators import Workload
from irc.errors import Error

# The child reads its own peak, since the figure that `wait` gives starts from its parent's.
_COMPILE = """
import irc, pathlib, sys
kernel = irc.compile(pathlib.Path(sys.argv[1]), threads=int(sys.argv[2]))
status = pathlib.Path("/proc/self/status").read_text()
print(kernel.report["cache"], status.partition("VmHWM:")[2].split()[0])
"""


@dataclass(frozen=True)
class Startup:
    """Each time is the whole life of a process, with its imports."""

    cold_seconds: float
    cold_bytes: int
    cached_seconds: float


def startup_of(workload: Workload | Network, threads: int, rounds: int) -> Startup:
    with TemporaryDirectory() as folder:
        if isinstance(workload, Network):
            (source := Path(folder, "network.onnx")).write_bytes(workload.model)
        else:
            (source := Path(folder, "kernel.mlir")).write_text(workload.mlir, encoding="utf-8")
        caches = [Path(folder, f"cache{number}") for number in range(rounds)]
        times, peaks = zip(*(_run(source, threads, c, "miss") for c in caches), strict=True)
        cached = min(_run(source, threads, cache, "hit")[0] for cache in caches)
    return Startup(min(times), max(peaks), cached)


def _run(source: Path, threads: int, cache: Path, expected: str) -> tuple[float, int]:
    """The seconds that the process lives, and the most bytes that it has in memory."""
    settings = {**os.environ, "IRC_CACHE_DIR": str(cache), "IRC_CACHE_MB": "4096"}
    command, start = [sys.executable, "-c", _COMPILE, str(source), str(threads)], perf_counter()
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    seconds = perf_counter() - start
    if done.returncode:
        raise Error(f"the compile failed:\n{done.stderr}")
    outcome, kibibytes = done.stdout.split()
    if outcome != expected:
        raise Error(f"expected a {expected} in the cache, got '{outcome}'")
    return seconds, 1024 * int(kibibytes)
