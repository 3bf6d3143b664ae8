"""The way from an imported function to CUDA C++, and on to a GPU."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from irc.api.job import Job, phase
from irc.api.scheduling import run_target_passes, surviving_stale_entries
from irc.backends.cuda.emitter import emit
from irc.backends.cuda.program import Program
from irc.backends.cuda.runtime import load, open_device
from irc.backends.reference.values import function_of
from irc.passes.cuda import cuda_passes
from irc.schedule.schedule import Schedule
from irc.targets.gpu import Gpu, gpu_target, nearest_gpu


def build(job: Job, schedule: Schedule | None) -> Callable[..., Any]:
    device = open_device()
    name = job.options.gpu
    gpu = nearest_gpu(device.architecture) if name is None else gpu_target(name)
    program = lower(job, gpu, schedule)
    job.report["device"] = device.name
    with phase(job.report, "nvrtc"):
        return load(program, device, function_of)


@surviving_stale_entries
def lower(job: Job, gpu: Gpu, schedule: Schedule | None, name: str | None = None) -> Program:
    run_target_passes(job, f"cuda {gpu.name}", partial(cuda_passes, gpu), schedule)
    with phase(job.report, "emit"):
        program = emit(job.function, name)
    job.report.update(
        gpu=gpu.name,
        workspace_bytes=program.placement.workspace_bytes,
        kernels=[
            {
                "name": kernel.symbol,
                "grid": list(kernel.grid),
                "block": list(kernel.block),
                "shared_bytes": kernel.shared_bytes,
            }
            for kernel in program.kernels.values()
        ],
    )
    return program
