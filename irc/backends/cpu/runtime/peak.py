"""Measures the arithmetic peak, against which benchmarks state their speed."""

from __future__ import annotations

from time import perf_counter

import numpy as np
from numpy.typing import DTypeLike

from irc.backends.cpu.program import ENTRY_SYMBOL, PARALLEL_SYMBOL, Program
from irc.backends.cpu.runtime.entry import load
from irc.backends.cpu.runtime.machine import Machine
from irc.backends.signature import Signature

_STEPS = 1 << 14
_TASKS_PER_THREAD = 64
_RUNS = 20


def peak_flops(machine: Machine, lanes: int, dtype: DTypeLike, threads: int) -> float:
    """FLOP/s of multiply-adds on vectors of `lanes` in registers, as the best of a few runs.

    Every type but float64 is measured as float32.
    """
    element, bits = ("double", 64) if np.dtype(dtype) == np.float64 else ("float", 32)
    # Enough independent chains to cover the latency of every FMA unit, and few enough to fit.
    chains = 12 if machine.architecture == "x86_64" else 24
    tasks = threads * _TASKS_PER_THREAD
    llvm = _multiply_adds(element, lanes, lanes * bits, chains, tasks)
    kernel = load(Program(llvm, Signature("peak", (), ()), (), 0, 0, ()), machine, threads)
    times = []
    for _ in range(_RUNS):
        start = perf_counter()
        kernel()
        times.append(perf_counter() - start)
    return 2 * lanes * chains * _STEPS * tasks / min(times)


def _multiply_adds(element: str, lanes: int, bits: int, chains: int, tasks: int) -> str:
    """Volatile accesses hide from LLVM that the chains are alike and their results unused."""
    vector = f"<{lanes} x {element}>"

    def each(line: str) -> str:
        return "\n".join(line.replace("#", str(chain)) for chain in range(chains))

    return f"""
        define internal void @task(ptr %closure, i64 %index, i64 %worker) nounwind
            "min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}" {{
        entry:
          %cell = alloca {vector}
          store volatile {vector} splat ({element} 0.5), ptr %cell
          %x = load volatile {vector}, ptr %cell
          {each(f"%start# = load volatile {vector}, ptr %cell")}
          br label %loop
        loop:
          %step = phi i64 [0, %entry], [%next, %loop]
          {each(f"%old# = phi {vector} [%start#, %entry], [%new#, %loop]")}
          {each(f"%new# = call {vector} @llvm.fmuladd({vector} %old#, {vector} %x, {vector} %x)")}
          %next = add i64 %step, 1
          %more = icmp ult i64 %next, {_STEPS}
          br i1 %more, label %loop, label %done
        done:
          {each(f"store volatile {vector} %new#, ptr %cell")}
          ret void
        }}

        define i32 @{ENTRY_SYMBOL}(ptr %pointers, ptr %workspace, i64 %threads) {{
          call void @{PARALLEL_SYMBOL}(ptr @task, ptr null, i64 {tasks}, i64 %threads)
          ret i32 0
        }}

        declare void @{PARALLEL_SYMBOL}(ptr, ptr, i64, i64)
    """
