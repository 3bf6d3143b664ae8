"""The model of how long a stream takes."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, prod

from irc.backends.engines.timeline import Task, Timeline, run_tasks
from irc.backends.vta.disassembly import describe, kind_of
from irc.backends.vta.findings import Synchronisation
from irc.backends.vta.instructions import Instruction, Opcode
from irc.dialects.vta import MODULES
from irc.targets.vta import Vta


def timeline_of(vta: Vta, stream: Sequence[Instruction], waits: Synchronisation) -> Timeline:
    spans = run_tasks([_task(vta, n, each) for n, each in enumerate(stream)], waits.waits)
    arrows = ((push, pop) for pop, pushes in enumerate(waits.token_waits) for push in pushes)
    return Timeline(MODULES, vta.timing.megahertz, spans, tuple(arrows))


def dram_element_bytes(vta: Vta, transfer: Instruction) -> int:
    name = transfer.memory_name
    return vta.block if name == "acc8" else vta.memories[name].element_bytes


def _task(vta: Vta, number: int, it: Instruction) -> Task:
    timing = vta.timing
    task = Task(it.module, kind_of(it), f"{number}: {describe(it)}", timing.instruction)
    if it.is_kernel:
        step = timing.gemm_step if it.opcode == Opcode.GEMM else timing.alu_step
        return task._replace(cycles=task.cycles + it.steps * step)
    if not it.is_transfer or it.is_noop:
        return task
    padding = (prod(it.padded_shape) - it.x_size * it.y_size) * timing.pad_element
    row = ceil(it.x_size * dram_element_bytes(vta, it) / timing.bus_bytes) + timing.dma_row
    cycles = task.cycles + timing.dma_latency + padding
    return task._replace(cycles=cycles, resource="bus", shared_cycles=it.y_size * row)
