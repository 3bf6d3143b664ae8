"""When each instruction runs.

Each engine has one queue. The two queues of DMAs share what issues them, and then take turns on
the DMA engines.
"""

from __future__ import annotations

from collections.abc import Sequence

from irc.backends.engines.buses import QueuedBus
from irc.backends.engines.timeline import Task, Times, time_tasks
from irc.backends.nki.simulator.stream import DMA, Instruction
from irc.targets.trainium import Trainium

DMA_ISSUE, DMA_TRANSFER = "dma issue", "dma transfer"


def schedule(instructions: Sequence[Instruction], machine: Trainium) -> Times:
    """The engines have different clocks, so a task's cycles are nanoseconds."""
    tasks = [
        Task(DMA_ISSUE, it.name, "", it.nanoseconds, DMA_TRANSFER, it.transfer, it.queue)
        if it.queue in DMA
        else Task(it.queue, it.name, "", it.nanoseconds)
        for it in instructions
    ]
    buses = {DMA_TRANSFER: QueuedBus(machine.overheads.dma_latency_ns)}
    return time_tasks(tasks, [it.waits for it in instructions], buses, machine.overheads.launch_ns)
