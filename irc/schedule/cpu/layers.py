"""Choosing which layers run depth first: the traffic that it saves, against the halos' work.

A chain that pays becomes these loops, outermost first:

    images    of a batch, one at a time
    strips    of rows for the threads, each of which computes its own halo
    bands     of a few rows, whose halos stay in line buffers
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil

from xdsl.dialects.func import FuncOp

from irc.analysis.buffers import accesses_in, is_weight
from irc.analysis.layers import Chain, Layer, Window, rows_read, rows_written
from irc.analysis.loops import loops_around, stage_of
from irc.dialects.affine import AllocOp, ForOp, StageOp
from irc.dialects.elements import bytes_of, is_dynamic, shape_of
from irc.errors import Error
from irc.schedule.chains import along_rows, chains_ending
from irc.schedule.cpu.blocks import EXPOSED_MEMORY, FORK_CYCLES
from irc.schedule.decisions import Menu, decide
from irc.schedule.kernels import kernels_of
from irc.schedule.lookup import buffers_of
from irc.schedule.nests import Nest, likely_trips, nest_of_stage
from irc.schedule.recorder import Recorder
from irc.schedule.schedule import Step
from irc.schedule.stages import name_of
from irc.targets.cpu import Cpu
from irc.transforms.fusion import is_kept

FUSION = "fused_rows"
"""The one knob that belongs to no single kernel."""

_TRIPS_TO_MEMORY = 3
"""A line of an intermediate is fetched to be written, written back, and fetched to be read."""
_STAGE_CYCLES = 150
"""To start and end the loops of one stage in one band."""
_BAND_DRAG = 0.04
"""The share of arithmetic that is lost since register tiles no longer span rows."""
_MARGIN = 0.02
"""A gain of less than this share of the arithmetic is not worth a longer compile."""
_GRAINS = (8, 4, 2, 1)
"""The sizes of band to try, in multiples of the smallest."""
_STRIPS_PER_THREAD = (4, 2, 1)
_UNEVEN = 0.06
"""The share of its last strip for which the other threads wait on the slowest."""


@dataclass(frozen=True)
class _Plan:
    chain: Chain
    batch: ForOp | None
    strips: int
    band: int
    gain: float
    """In cycles."""

    @property
    def stages(self) -> set[StageOp]:
        return {stage for layer in self.chain.layers for stage in layer.loops}


def schedule_layers(recorder: Recorder, cpu: Cpu, threads: int) -> None:
    assert isinstance(recorder.function, FuncOp)
    plans = _Planner(recorder.function, cpu, threads).plans()
    taken: set[StageOp] = set()
    for plan in sorted(plans, key=lambda plan: -plan.gain):
        if taken.isdisjoint(plan.stages):
            taken |= plan.stages
            if band := _band_for(plan):
                _apply(recorder, replace(plan, band=band), threads)


def _band_for(plan: _Plan) -> int:
    """Zero leaves the layers apart. To a tuner, the chain is one kernel with all their operands."""
    nests = [*filter(None, (nest_of_stage(layer.main) for layer in plan.chain.layers))]
    reads = tuple(read for nest in nests for read in nest.reads)
    whole = replace(nests[-1], name=f"{nests[-1].name}.layers", reads=reads)
    others = (plan.chain.band_size(1) * count for count in reversed(_GRAINS))
    return decide(whole, FUSION, Menu.of(plan.band if plan.gain > 0 else 0, 0, plan.band, *others))


def _apply(recorder: Recorder, plan: _Plan, threads: int) -> None:
    first, last = (plan.chain.layers[at] for at in (0, -1))
    rows = last.loops[last.main]

    def fuse(loop: ForOp, size: int, is_parallel: bool = False, **options: str) -> None:
        options = {"first": name_of(first.main), **options}
        step = Step("fuse_layers", name_of(last.main), (loop.label, size), options)
        if recorder.attempt_all([step]) and is_parallel and (fused := stage_of(last.main)):
            recorder.attempt("parallelize", name_of(fused), loops_around(last.main)[-1].label)

    if plan.batch:
        fuse(plan.batch, 1, threads > 1 and plan.strips == 1, halo="recompute")
    if plan.strips > 1:
        fuse(rows, _strip_size(rows, plan.strips, plan.band), True, halo="recompute")
    fuse(rows, plan.band)


def _strip_size(rows: ForOp, strips: int, band: int) -> int:
    return ceil(likely_trips(rows) / strips / band) * band


class _Planner:
    def __init__(self, function: FuncOp, cpu: Cpu, threads: int) -> None:
        self.function, self.cpu, self.threads = function, cpu, threads
        self.nests: dict[StageOp, Nest | None] = {}
        self.kernels: dict[StageOp, list[StageOp]] = {}

    def plans(self) -> Iterator[_Plan]:
        """Chains start and end where kernels do, and only at buffers that leave the cache."""
        allocs = (op for block in self.function.body.blocks for op in block.ops)
        large = {op.result for op in allocs if isinstance(op, AllocOp) and self._spilled(op) > 0}
        if not large or len(self.function.body.blocks) > 1:
            return
        kernels = kernels_of(self.function)
        self.kernels = {stage: kernel for kernel in kernels for stage in kernel}
        for kernel in kernels:
            made = {buffer for stage in kernel for buffer in buffers_of(stage, written=True)}
            read = {buffer for stage in kernel for buffer in buffers_of(stage, written=False)}
            if not large.isdisjoint(read - made):
                yield from self._plans_ending(kernel[-1])

    def _plans_ending(self, last: StageOp) -> Iterator[_Plan]:
        chains = list(chains_ending(last))
        if (chain := along_rows(chains)) is None:
            return
        outer = chains[0].layers[-1].loops[last]
        batch = outer if chains[0] is not chain and chains[0].layers[-1].dim == 0 else None
        for first in reversed(chain.layers):
            if not all(self._is_plain(stage, loop) for stage, loop in first.loops.items()):
                return
            kernel = self.kernels[first.main]
            if kernel[0] in first.loops and last not in kernel:
                with suppress(Error):
                    yield self._plan(chain.since(first.main), batch)

    def _is_plain(self, stage: StageOp, rows: ForOp) -> bool:
        """Whether it is left to the scheduler, which will not want its rows in a vector."""
        nest = self._nest(stage)
        if nest is None or stage.scheduled is not None or is_kept(stage):
            return False
        return all(abs(operand.steps.get(rows.label, 0)) != 1 for operand in nest.operands)

    def _plan(self, chain: Chain, batch: ForOp | None) -> _Plan:
        cpu, last = self.cpu, chain.layers[-1]
        rows, images = last.loops[last.main], likely_trips(batch) if batch else 1
        between = [layer for layer in chain.layers[:-1] if self._leaves_its_kernel(layer)]
        stages = [stage for layer in chain.layers for stage in layer.loops]
        weights = {a.source for stage in stages for a in accesses_in(stage) if is_weight(a.source)}
        weight_bytes = sum(bytes_of(weight.type) for weight in weights)

        def live_bytes(band: int) -> float:
            windows = chain.frontiers(band)
            return weight_bytes + sum(_line_bytes(layer, windows) for layer in between) / images

        grain = chain.band_size(1)
        sizes = (grain * count for count in _GRAINS)
        band = next((size for size in sizes if live_bytes(size) <= cpu.l2_bytes / 2), grain)
        bands, kept = images * likely_trips(rows) / band, min(1, cpu.l2_bytes / live_bytes(band))

        spilled = sum(self._spilled(out.owner) for layer in between for out in layer.outputs)
        moved = _TRIPS_TO_MEMORY * spilled * kept - bands * weight_bytes * (1 - kept)
        work = {loop: self._cycles(s) for layer in chain.layers for s, loop in layer.loops.items()}
        saved = EXPOSED_MEMORY * moved / cpu.memory_bandwidth
        saved -= _BAND_DRAG * sum(work.values()) + _STAGE_CYCLES * bands * len(stages)

        def with_strips(strips: int) -> _Plan:
            size = _strip_size(rows, strips, band)
            tasks, fields = ceil(likely_trips(rows) / size), chain.receptive_fields(size)
            halos = (work[o] * (w.length - w.rate) / likely_trips(o) for o, w in fields.items())
            total = sum(work.values()) + (tasks - 1) * sum(halos)
            tasks = images if tasks == 1 else tasks
            rounds = ceil(tasks / self.threads) + _UNEVEN * (self.threads > 1)
            lost = total * rounds / tasks - sum(work.values()) / self.threads
            gain = saved / self.threads + FORK_CYCLES * len(between) * (self.threads > 1) - lost
            return _Plan(chain, batch, strips, band, gain - _MARGIN * total / self.threads)

        counts = [count * self.threads for count in _STRIPS_PER_THREAD if self.threads > 1]
        return max(map(with_strips, [1, *counts]), key=lambda plan: plan.gain)

    def _leaves_its_kernel(self, layer: Layer) -> bool:
        return any(stage_of(read) not in self.kernels[layer.main] for read in layer.readers)

    def _spilled(self, alloc: object) -> float:
        """The bytes of a buffer that are not in an L2 cache when the next kernel reads them."""
        if not isinstance(alloc, AllocOp) or is_dynamic(alloc.result.type):
            return 0
        return max(0, bytes_of(alloc.result.type) - self.threads * self.cpu.l2_bytes / 2)

    def _cycles(self, stage: StageOp) -> float:
        nest = self._nest(stage)
        assert nest is not None
        width = self.cpu.lanes(nest.item_bytes) * self.cpu.arithmetic_ports
        return nest.size() * nest.operations / width

    def _nest(self, stage: StageOp) -> Nest | None:
        if stage not in self.nests:
            self.nests[stage] = nest_of_stage(stage)
        return self.nests[stage]


def _line_bytes(layer: Layer, windows: Mapping[ForOp, Window]) -> float:
    """What its line buffers hold, for a whole batch."""
    rows = rows_written(layer, windows).end - rows_read(layer, windows).start
    return sum(bytes_of(out.type) * rows / shape_of(out.type)[layer.dim] for out in layer.outputs)
