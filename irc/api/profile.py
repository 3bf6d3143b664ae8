"""Where the time of a call goes, measured on instrumented copies of the CPU code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
from xdsl.dialects.func import CallOp
from xdsl.ir import Operation

from irc.analysis.summaries import changes_layout, float_operations, loop_summary, widest_float
from irc.api.arguments import call_values
from irc.api.cpu import host_peak_flops, machine_of
from irc.api.job import Job
from irc.arrays import Array
from irc.backends.cpu.emitter import emit
from irc.backends.cpu.emitter.probes import Probes, Stopwatch, Tally
from irc.backends.cpu.emitter.storage import is_in_task
from irc.backends.cpu.runtime import load
from irc.dialects.affine import StageOp
from irc.dialects.building import position_of
from irc.dialects.kernels import kernel_of, name_of_copy, stage_in_copy
from irc.schedule.primitives import ON_LOOPS
from irc.targets.cpu import cpu_target

_FEWEST_CALLS, _MOST_CALLS = 4, 10_000


@dataclass(frozen=True)
class _Site:
    """A call of a kernel, or a nest that stands in the entry function itself."""

    op: Operation
    code: Operation
    layouts: dict[tuple[str, bool], int]
    """The slot of each change of layout, by its stage and by whether tasks run it."""

    @staticmethod
    def of(op: Operation) -> _Site:
        code = kernel_of(op) or op
        keys = dict.fromkeys(map(_key, _layout_stages(code)))
        return _Site(op, code, {key: 1 + 2 * number for number, key in enumerate(keys)})

    @property
    def name(self) -> str:
        if isinstance(self.op, CallOp):
            return name_of_copy(self.op)
        return next(iter(self.stages), self.op.name)

    @property
    def stages(self) -> list[str]:
        names = (op.stage.data for op in self.code.walk() if isinstance(op, StageOp))
        return list(dict.fromkeys(map(self.own_name, names)))

    def own_name(self, stage: str) -> str:
        return stage_in_copy(self.op, stage) if isinstance(self.op, CallOp) else stage


def profile(job: Job, arguments: Sequence[Array], duration: float) -> dict[str, Any]:
    """Medians over `duration` seconds of calls. The job has been built for the CPU."""
    threads = job.report["threads"]
    sites = [_Site.of(op) for op in job.function.body.block.ops if op.regions or kernel_of(op)]
    flops = _count_flops(job, sites, arguments)
    parts: dict[Operation, int] = {
        s: site.layouts[_key(s)] for site in sites for s in _layout_stages(site.code)
    }
    watch = Stopwatch([site.op for site in sites], parts, threads)
    counters, tick, read = _sample(_instrumented(job, watch, arguments), watch, duration)
    peak_of = cache(lambda width: host_peak_flops(np.dtype(f"f{width}"), threads))

    rows = []
    for site, slots, work in zip(sites, counters, flops, strict=True):
        layouts, overhead = list[dict[str, Any]](), 0.0
        for (stage, in_tasks), slot in site.layouts.items():
            # Two reads of the counter slow each run down, and the time of one falls between them.
            ticks, runs = (n / (threads if in_tasks else 1) for n in slots[slot : slot + 2])
            overhead += 2 * read * runs
            seconds = max(ticks - read * runs, 0) * tick
            layouts.append(
                {"stage": site.own_name(stage), "seconds": seconds, "in_tasks": in_tasks}
            )
        moving = sum(layout["seconds"] for layout in layouts)
        seconds = max((slots[0] - overhead) * tick, moving, tick)
        peak = peak_of(max(4, widest_float(site.code))) if work else None
        rows.append(
            {
                **_describe(job, site),
                "seconds": seconds,
                "flops": work,
                "share_of_peak": work / seconds / peak if peak else None,
                "layout_seconds": moving,
                "layouts": layouts,
            }
        )
    total = sum(row["seconds"] for row in rows)
    return {
        "seconds": total,
        "layout_seconds": sum(row["layout_seconds"] for row in rows),
        "kernels": [row | {"share": row["seconds"] / total} for row in rows],
    }


def _describe(job: Job, site: _Site) -> dict[str, Any]:
    stages, position = site.stages, position_of(site.op)
    steps = [step for step in job.steps if step.stage in stages]
    on_tensors = [
        " ".join(map(str, (step.primitive, *step.arguments)))
        for step in steps
        if step.primitive not in (*ON_LOOPS, "fuse")
    ]
    return {
        "name": site.name,
        "function": site.op.callee.string_value() if isinstance(site.op, CallOp) else None,
        "location": str(position) if position else None,
        "stages": stages,
        "schedule": ", ".join([*on_tensors, *loop_summary(site.code)]),
        "steps": [str(step) for step in steps],
    }


def _count_flops(job: Job, sites: Sequence[_Site], arguments: Sequence[Array]) -> list[int]:
    """One run counts them, block by block, so tails, padding and run-time sizes are exact."""
    amounts: Counter[Operation] = Counter()
    for code in {site.code for site in sites}:
        for op in code.walk():
            if (count := float_operations(op)) and op.parent and op.parent.first_op:
                amounts[op.parent.first_op] += count
    tally = Tally([site.op for site in sites], amounts, job.report["threads"])
    _instrumented(job, tally, arguments)()
    return [int(total) for total in tally.counters.sum(axis=(0, 2))]


def _instrumented(job: Job, probes: Probes, arguments: Sequence[Array]) -> Callable[[], object]:
    target = cpu_target("host")
    call = load(emit(job.function, target, probes), machine_of(target), job.report["threads"])
    return partial(call, *call_values(job.signature, arguments))


def _sample(
    call: Callable[[], object], watch: Stopwatch, duration: float
) -> tuple[list[list[float]], float, float]:
    """Each site's slots summed over workers, the seconds of a tick, and the ticks of one read."""
    call()
    samples, starts, reads = [], list[tuple[float, int]](), []
    deadline = perf_counter() + duration
    while len(starts) < _FEWEST_CALLS or (perf_counter() < deadline and len(starts) < _MOST_CALLS):
        watch.counters[...] = 0
        now = perf_counter()
        call()
        starts.append((now, watch.started))
        samples.append(watch.counters.sum(axis=0))
        reads.append(watch.ticks_per_read)
    far_apart = zip(starts, starts[len(starts) // 2 :], strict=False)
    tick = median((b[0] - a[0]) / max(b[1] - a[1], 1) for a, b in far_apart)
    return np.median(samples, axis=0).tolist(), tick, median(reads)


def _layout_stages(code: Operation) -> list[StageOp]:
    return [op for op in code.walk() if isinstance(op, StageOp) and changes_layout(op)]


def _key(stage: StageOp) -> tuple[str, bool]:
    return stage.stage.data, is_in_task(stage)
