"""The way from an imported function to CPU code."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from irc.api.job import Job, phase
from irc.api.package import Package
from irc.api.scheduling import run_target_passes, surviving_stale_entries
from irc.backends.cpu.emitter import emit
from irc.backends.cpu.program import Program
from irc.backends.cpu.runtime import Machine, available_threads, load, peak_flops
from irc.backends.cpu.runtime.entry import placed
from irc.passes.cpu import cpu_passes
from irc.schedule.schedule import Schedule
from irc.targets.cpu import Cpu, cpu_target


def build(job: Job, schedule: Schedule | None) -> Callable[..., Any]:
    target = cpu_target("host")
    program = lower(job, target, schedule, job.options.threads)
    with phase(job.report, "llvm"):
        return load(program, machine_of(target), job.report["threads"])


def package_for(
    target: Cpu, job: Job, schedule: Schedule | None, threads: int
) -> tuple[Package, bytes]:
    """What `build` would load on that processor, and its object code."""
    program = lower(job, target, schedule, threads)
    with phase(job.report, "llvm"):
        code = machine_of(target).object(program.llvm)
        return Package(placed(program), job.report, str(Schedule(job.steps))), code


@surviving_stale_entries
def lower(job: Job, target: Cpu, schedule: Schedule | None, threads: int | None) -> Program:
    threads = threads or available_threads()
    machine = f"cpu {target.llvm_cpu}, threads={threads}"
    run_target_passes(job, machine, partial(cpu_passes, target, threads), schedule)
    with phase(job.report, "emit"):
        program = emit(job.function, target)
    job.report.update(
        cpu=target.llvm_cpu,
        threads=threads,
        workspace_bytes=program.shared_bytes + threads * program.worker_bytes,
    )
    return program


def machine_of(target: Cpu) -> Machine:
    return Machine(target.triple, target.llvm_cpu, target.features)


def host_peak_flops(dtype: np.dtype[Any], threads: int) -> float:
    """Measures the rate of a loop of nothing but full-width multiply-adds."""
    target = cpu_target("host")
    return peak_flops(machine_of(target), target.lanes(dtype.itemsize), dtype, threads)
