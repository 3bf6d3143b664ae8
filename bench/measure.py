"""The method: check every contender's result, then let them take turns."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np

import irc
from bench.operators import Workload
from bench.peers import Call, peers_for
from irc.api.comparison import compare
from irc.tools.timing import seconds_per_call

OURS = "irc"

_TURN_SECONDS = 0.15
_PAUSE_SECONDS = 0.2
"""Thread pools spin for a while after their last task, on the cores that the next turn needs."""

_COMPILE = (
    "import irc, pathlib, sys; irc.compile(pathlib.Path(sys.argv[1]), threads=int(sys.argv[2]))"
)


@dataclass(frozen=True)
class Result:
    name: str
    seconds: Mapping[str, float]
    """The time of one call, for each contender."""
    flops: int | None

    @property
    def best_peer(self) -> str:
        return min(self.seconds.keys() - {OURS}, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        """Over 1 where irc is the fastest."""
        return self.seconds[self.best_peer] / self.seconds[OURS]


def race(name: str, workload: Workload, threads: int, rounds: int) -> Result:
    """Other work on the machine only ever adds time, so each contender keeps its best turn."""
    kernel = irc.compile(workload.mlir, threads=threads)
    calls: dict[str, Call] = {OURS: partial(kernel, *workload.inputs)}
    calls |= peers_for(workload, threads)
    for contender, call in calls.items():
        check(contender, call(), workload)
    turns: dict[str, list[float]] = {contender: [] for contender in calls}
    for _ in range(rounds):
        for contender, call in calls.items():
            sleep(_PAUSE_SECONDS)
            turns[contender].append(seconds_per_call(call, _TURN_SECONDS))
    seconds = {contender: min(times) for contender, times in turns.items()}
    return Result(name, seconds, kernel.report["flops"])


def check(contender: str, result: object, workload: Workload) -> None:
    array = np.asarray(result)
    if array.shape != workload.expected.shape or array.dtype != np.float32:
        raise irc.Error(f"{contender} gave {array.dtype} with shape {array.shape}")
    compare(f"{contender}'s result", array, workload.expected)


def cold_compile_seconds(workload: Workload, threads: int, rounds: int) -> float:
    """The life of a new Python that imports irc and compiles one kernel."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "kernel.mlir")
        source.write_text(workload.mlir, encoding="utf-8")
        times = []
        for _ in range(rounds):
            start = perf_counter()
            subprocess.run([sys.executable, "-c", _COMPILE, source, str(threads)], check=True)
            times.append(perf_counter() - start)
    return min(times)
