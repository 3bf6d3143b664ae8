"""Running a softmax or a normalisation as one kernel, on rows that stay in the L1 cache."""

from __future__ import annotations

from math import ceil

from irc.analysis.loops import loops_around, perfect_nest
from irc.dialects.affine import LoopKind, StageOp
from irc.dialects.elements import bytes_of, is_dynamic
from irc.schedule.cpu.maps import is_long, parallelize_outer, vector_width
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import nest_of_stage
from irc.schedule.recorder import Recorder
from irc.schedule.rows import RowGroup
from irc.schedule.schedule import Step
from irc.schedule.stages import name_of, nested_stages
from irc.targets.cpu import Cpu

_BUSY = 12
"""With this many instructions for each element, a stage has load slots to spare."""


def schedule_rows(recorder: Recorder, group: RowGroup, cpu: Cpu, threads: int) -> bool:
    """False if the rows are too few to share. The stages that move are scheduled afterwards."""
    name, nest = name_of(group.host), nest_of_stage(group.host)
    assert nest is not None
    axes = list(nest.extents)
    *outer, last = rows = axes[: group.depth]
    stages = 1 + len(group.producers)
    shares = threads > 1 and is_long(nest, cpu, stages)
    if shares and nest.size(rows) < threads:
        return False
    # A few rows at once hide the latency of each one's total, and fill the lanes of what follows.
    row_bytes = nest.size(axes[group.depth :]) * nest.item_bytes
    most = min(cpu.lanes(), cpu.l1_bytes // 4 // row_bytes, nest.size(rows) // threads)
    count = next((n for n in range(most, most // 2, -1) if nest.extents[last] % n == 0), most)
    count = 1 if last in nest.dynamic else max(count, 1)
    blocks, _ = recorder.cut(name, last, count)
    tasks = {axis: nest.extents[axis] for axis in outer}
    tasks |= dict.fromkeys(blocks, ceil(nest.extents[last] / count))
    if not tasks:
        return False
    _, lanes = recorder.cut(name, axes[-1], vector_width(nest, axes[-1], cpu))
    for name_of_producer in [name_of(producer) for producer in group.producers]:
        if recorder.stage(name_of_producer).parent is group.host.parent:
            recorder.attempt("compute_at", name_of_producer, name, [*tasks][-1])
    if shares:
        parallelize_outer(recorder, name, tasks, threads)
    for loop in lanes:
        recorder.attempt("vectorize", name, loop)
    return True


def prefetch_rows(recorder: Recorder, host: StageOp, cpu: Cpu) -> None:
    """The stages take turns, so memory would idle while the one with the most arithmetic runs."""
    nests = {stage: nest for stage in nested_stages(host) if (nest := nest_of_stage(stage))}
    busiest = max(nests, key=lambda s: nests[s].size() * nests[s].operations, default=None)
    if busiest is None or nests[busiest].operations < _BUSY:
        return
    steps = [loop.label for loop in perfect_nest(busiest) if loop.kind is LoopKind.SERIAL]
    rows = loops_around(busiest)[-1].label
    for stage, options in ((busiest, {}), (host, {"stage": name_of(host)})):
        for number, buffer in enumerate(buffers_of(stage, written=stage is host)):
            if steps and not is_dynamic(buffer.type) and bytes_of(buffer.type) > cpu.l2_bytes:
                step = Step("prefetch", name_of(busiest), (number, rows, steps[-1]), options)
                recorder.attempt_all([step])
