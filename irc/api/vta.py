"""The way from an imported function to VTA's streams, and through its simulator."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from math import ceil
from pathlib import Path
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.api.digests import digest_of
from irc.api.hosting import Host
from irc.api.job import Job, phase
from irc.api.scheduling import run_and_finish, surviving_stale_entries
from irc.arrays import Array
from irc.backends.arguments import checked
from irc.backends.engines.timeline import Timeline
from irc.backends.engines.trace import trace_files
from irc.backends.vta.assembler import Stream
from irc.backends.vta.emitter import emit
from irc.backends.vta.launches import Run, assemble_all, statements_of
from irc.backends.vta.simulator import COUNTERS
from irc.dialects.accel import reason_for_host
from irc.dialects.affine import StageOp
from irc.dialects.building import error_at, ops_of
from irc.dialects.vta import MODULES, LaunchOp
from irc.passes.lowering import LowerLayoutsPass, LowerToLoopsPass
from irc.passes.manager import run_passes
from irc.passes.vta import vta_passes
from irc.schedule.schedule import Schedule
from irc.targets.vta import Vta, check_encodable
from irc.transforms.outline import inline_kernels

Streams = Mapping[Operation, Stream]


def build(job: Job, schedule: Schedule | None) -> Callable[..., Any]:
    """Each call leaves its counters and its modelled cycles in the report."""
    vta, report = job.options.vta or Vta(), job.report
    streams = lower(job, vta, schedule)
    report.update(dict.fromkeys([*COUNTERS, "cycles", "microseconds", "utilisation"]), launches=[])

    def record(runs: Sequence[Run]) -> None:
        empty = Timeline(MODULES, vta.timing.megahertz)
        timeline = reduce(Timeline.then, (run.timeline for run in runs), empty)
        report.update(_figures(vta, runs, timeline))
        report["launches"] = [
            {"stages": _stages_in(run.stream.launch), "instructions": len(run.stream.origins)}
            | _figures(vta, [run], run.timeline)
            for run in runs
        ]
        job.exports["trace"] = lambda path: trace_files(timeline, job.signature.name, path)
        job.exports["dump"] = lambda folder: _dump(runs, folder)

    with phase(report, "llvm"):
        return _simulated(job, vta, streams, record)


@surviving_stale_entries
def lower(job: Job, vta: Vta, schedule: Schedule | None) -> Streams:
    machine = f"vta {digest_of(vta)[:12]}"
    passes, assemble = partial(vta_passes, vta), partial(_assembled, vta=vta)
    streams = run_and_finish(job, machine, passes, schedule, assemble)
    job.report.update(
        on_vta=[name for launch in streams for name in _stages_in(launch)],
        on_host=_host_stages(job.function),
    )
    return streams


def to_c(job: Job, schedule: Schedule | None, name: str | None) -> str:
    """Each stream is simulated on zeros first, so that no C is written for one with a finding."""
    vta = job.options.vta or Vta()
    streams = lower(job, vta, schedule)
    for stream in streams.values():
        Run.of(vta, stream, {})
    return emit(vta, job.function, streams, name)


def plain_call(job: Job) -> Callable[..., Any]:
    """Simulates a function that has its launches, as it stands, on the build that they are for."""
    first = ops_of(job.module, LaunchOp)[0]
    block, uop, inp, wgt, acc = first.sizes
    vta = Vta("sim", block, uop, inp, wgt, acc)
    check_encodable(vta, lambda _, message: error_at(first, message))
    run_passes(job.module, [LowerLayoutsPass(), LowerToLoopsPass()])
    return _simulated(job, vta, _assembled(job, vta), lambda _: None)


def _assembled(job: Job, vta: Vta) -> Streams:
    with phase(job.report, "assemble"):
        inline_kernels(job.function)
        return assemble_all(vta, job.function)


def _simulated(
    job: Job, vta: Vta, streams: Streams, record: Callable[[Sequence[Run]], None]
) -> Callable[..., Any]:
    host = Host(job.function, statements_of(job.function.body.block), streams)

    def call(arguments: list[Array]) -> list[Array]:
        runs = []

        def launch(op: Operation, arrays: Mapping[SSAValue, Array]) -> None:
            runs.append(run := Run.of(vta, streams[op], arrays))
            run.copy_back(arrays)

        results = host.run(arguments, launch)
        record(runs)
        return results

    return checked(job.signature, call)


def _figures(vta: Vta, runs: Sequence[Run], timeline: Timeline) -> dict[str, Any]:
    counters = {name: sum(run.counters[name] for run in runs) for name in COUNTERS}
    cycles = ceil(round(timeline.cycles, 3))
    gemm = counters["gemm_counter"] * vta.timing.gemm_step / (cycles or 1)
    shares = dict.fromkeys([*MODULES, "bus"], 0.0) | timeline.utilisation() | {"gemm": gemm}
    microseconds = cycles / timeline.megahertz
    return counters | {"cycles": cycles, "microseconds": microseconds, "utilisation": shares}


def _dump(runs: Sequence[Run], folder: Path) -> dict[Path, str | bytes]:
    files = ((str(n), *file) for n, run in enumerate(runs) for file in run.files().items())
    return {folder / number / name: content for number, name, content in files}


def _stages_in(launch: Operation) -> list[str]:
    stages = [launch.parent_op(), *ops_of(launch, StageOp)]
    return list(dict.fromkeys(op.stage.data for op in stages if isinstance(op, StageOp)))


def _host_stages(function: FuncOp) -> list[dict[str, str | None]]:
    statements = (op for op in statements_of(function.body.block) if not isinstance(op, LaunchOp))
    stages = (stage for op in statements for stage in ops_of(op, StageOp))
    return [{"stage": stage.stage.data, "reason": reason_for_host(stage)} for stage in stages]
