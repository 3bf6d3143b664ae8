"""The method: check every contender's result, then let them take turns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from time import sleep

import numpy as np

import irc
from bench.networks import Network
from bench.operators import Workload
from bench.peers import ONNX_RUNTIME, Call, peers_for
from irc.api.comparison import compare
from irc.api.timing import seconds_per_call
from irc.dialects.elements import Array

OURS = "irc"

_TURN_SECONDS = 0.15
_PAUSE_SECONDS = 0.2
"""Thread pools spin for a while after their last task, on the cores that the next turn needs."""
_NETWORK_TOLERANCE = 1e-4
"""Of the largest result."""


@dataclass(frozen=True)
class Result:
    name: str
    seconds: Mapping[str, float]
    """The time of one call, for each contender."""
    flops: int | None
    difference: float | None = None
    """For a network, how far irc's farthest result lies from ONNX Runtime's."""

    @property
    def best_peer(self) -> str:
        return min(self.seconds.keys() - {OURS}, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        """Over 1 where irc is the fastest."""
        return self.seconds[self.best_peer] / self.seconds[OURS]


def race(name: str, workload: Workload | Network, threads: int, rounds: int) -> Result:
    from onnx import load_from_string

    source = load_from_string(workload.model) if isinstance(workload, Network) else workload.mlir
    kernel = irc.compile(source, threads=threads)
    calls: dict[str, Call] = {OURS: partial(kernel, *workload.inputs)}
    calls |= peers_for(workload, threads)
    differences = {}
    for contender, call in calls.items():
        if isinstance(workload, Network):
            differences[contender] = difference_of(contender, call(), calls[ONNX_RUNTIME]())
        else:
            check(contender, call(), workload)
    return Result(name, best_turns(calls, rounds), kernel.report["flops"], differences.get(OURS))


def best_turns(calls: Mapping[str, Call], rounds: int) -> dict[str, float]:
    """Other work on the machine only ever adds time, so each contender keeps its best turn."""
    turns: dict[str, list[float]] = {contender: [] for contender in calls}
    for _ in range(rounds):
        for contender, call in calls.items():
            sleep(_PAUSE_SECONDS)
            turns[contender].append(seconds_per_call(call, _TURN_SECONDS))
    return {contender: min(times) for contender, times in turns.items()}


def check(contender: str, result: object, workload: Workload) -> None:
    array = _as_array(contender, result, workload.expected)
    compare(f"{contender}'s result", array, workload.expected)


def difference_of(
    contender: str, result: object, expected: Array, judge: str = ONNX_RUNTIME
) -> float:
    """The largest absolute difference from the judge's result, which must be small."""
    difference = float(np.abs(_as_array(contender, result, expected) - expected).max())
    if not difference <= _NETWORK_TOLERANCE * np.abs(expected).max():
        raise irc.Error(f"{contender}'s result differs from {judge}'s by {difference:.2g}")
    return difference


def _as_array(contender: str, result: object, expected: Array) -> Array:
    array = np.asarray(result)
    if array.shape != expected.shape or array.dtype != np.float32:
        raise irc.Error(f"{contender} gave {array.dtype} with shape {array.shape}")
    return array
