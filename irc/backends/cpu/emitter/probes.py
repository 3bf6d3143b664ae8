"""Instrumentation for a profile: code that adds times or counts to an array of this process."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

import numpy as np
from xdsl.ir import Operation

from irc.backends.cpu.emitter.llvm import I64, POINTER, Function, Value, literal
from irc.backends.cpu.emitter.output import Values

COUNTERS = "counters"
"""The key of the pointer to the present worker's counters for the present site."""

_PADDING = 16
"""Counters between those of two workers, so that they share no cache line."""
_TRIAL_READS = 64


class Probes(ABC):
    """`counters[worker, site, slot]`. A site is a top-level op of the entry function.

    A kernel's code is told which site has called it. The program holds the address of the array,
    so it must not outlive this object.
    """

    def __init__(self, sites: list[Operation], slots: int, threads: int) -> None:
        self._sites = {op: number for number, op in enumerate(sites)}
        self._slots, used = slots, len(sites) * slots
        self._memory = np.zeros((threads, used + _PADDING), np.int64)
        self.counters = self._memory[:, :used].reshape(threads, len(sites), slots)

    def start(self, f: Function) -> Value:
        return Value(POINTER, f"inttoptr (i64 {self._memory.ctypes.data} to ptr)")

    def of_worker(self, f: Function, counters: Value, worker: Value) -> Value:
        return f.offset(counters, f.binary("mul", worker, self._memory.strides[0]))

    @contextmanager
    def around(self, op: Operation, f: Function, values: Values) -> Iterator[None]:
        outer = values[COUNTERS]
        values[COUNTERS] = f.offset(outer, self._sites.get(op, 0) * self._slots, "i64")
        with self._measuring(op, f, values[COUNTERS]):
            yield
        values[COUNTERS] = outer

    @abstractmethod
    def _measuring(
        self, op: Operation, f: Function, counters: Value
    ) -> AbstractContextManager[None]: ...


class Tally(Probes):
    """Each time that an op of `amounts` runs, its amount is added to the site's only slot."""

    def __init__(
        self, sites: list[Operation], amounts: Mapping[Operation, int], threads: int
    ) -> None:
        super().__init__(sites, 1, threads)
        self._amounts = amounts

    @contextmanager
    def _measuring(self, op: Operation, f: Function, counters: Value) -> Iterator[None]:
        if amount := self._amounts.get(op):
            _add(f, counters, 0, literal(I64, amount))
        yield


class Stopwatch(Probes):
    """Slot 0 has a site's ticks of the processor's counter.

    An op of `parts` adds its ticks to the slot that it is given, and one to the next.
    """

    def __init__(
        self, sites: list[Operation], parts: Mapping[Operation, int], threads: int
    ) -> None:
        super().__init__(sites, max(parts.values(), default=-1) + 2, threads)
        self._parts = parts

    @property
    def started(self) -> int:
        """The tick at which the last call began."""
        return int(self._memory[0, -2])

    @property
    def ticks_per_read(self) -> float:
        """What it took the last call to read the counter."""
        return float(self._memory[0, -1]) / _TRIAL_READS

    def start(self, f: Function) -> Value:
        counters, end = super().start(f), self._memory.shape[1]
        first, *_, last = (_now(f) for _ in range(_TRIAL_READS + 1))
        f.do(f"store {first}, {f.offset(counters, end - 2, 'i64')}")
        f.do(f"store {f.binary('sub', last, first)}, {f.offset(counters, end - 1, 'i64')}")
        return counters

    @contextmanager
    def _measuring(self, op: Operation, f: Function, counters: Value) -> Iterator[None]:
        if op not in self._sites and op not in self._parts:
            yield
            return
        start = _now(f)
        yield
        ticks = f.binary("sub", _now(f), start)
        if op in self._sites:
            _add(f, counters, 0, ticks)
        if op in self._parts:
            _add(f, counters, self._parts[op], ticks)
            _add(f, counters, self._parts[op] + 1, literal(I64, 1))


def _now(f: Function) -> Value:
    return f.call(I64, "llvm.readcyclecounter", [])


def _add(f: Function, counters: Value, slot: int, amount: Value) -> None:
    address = f.offset(counters, slot, "i64")
    f.do(f"store {f.binary('add', f.let(I64, f'load i64, {address}'), amount)}, {address}")
