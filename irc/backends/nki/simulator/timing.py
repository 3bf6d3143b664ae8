"""When each instruction runs.

Every queue runs in order, and an instruction starts once those that it waits for have ended. The
two queues of DMAs share what issues them, and then the DMA engines.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from irc.backends.nki.simulator.stream import DMA, Instruction
from irc.targets.trainium import ENGINES, Trainium


class Times(NamedTuple):
    """For each instruction, in nanoseconds."""

    starts: list[float]
    ends: list[float]


def schedule(instructions: Sequence[Instruction], machine: Trainium) -> Times:
    starts, ends = [inf] * len(instructions), [inf] * len(instructions)
    queues: dict[str, deque[int]] = {name: deque() for name in (*ENGINES, *DMA)}
    for number, instruction in enumerate(instructions):
        queues[instruction.queue].append(number)
    engines = [name for name in ENGINES if queues[name]]
    free = dict.fromkeys(engines, machine.overheads.launch_ns)
    issuer = mover = machine.overheads.launch_ns

    def earliest(queue: deque[int], time: float) -> float:
        """When the head of a queue can start, which is never if it waits for the unscheduled."""
        if not queue:
            return inf
        for number in instructions[queue[0]].waits:
            if ends[number] > time:
                time = ends[number]
        return time

    while True:
        # Engines share nothing, so they run as far as they can before a DMA is chosen.
        advanced = False
        for name in engines:
            while (start := earliest(queues[name], free[name])) < inf:
                number = queues[name].popleft()
                starts[number] = start
                ends[number] = free[name] = start + instructions[number].nanoseconds
                advanced = True
        if advanced:
            continue
        ready = [(earliest(queues[name], issuer), queues[name][0]) for name in DMA if queues[name]]
        if not ready:
            return Times(starts, ends)
        start, number = min(ready)
        instruction = instructions[number]
        queues[instruction.queue].popleft()
        starts[number], issuer = start, start + instruction.nanoseconds
        mover = max(mover, start + machine.overheads.dma_latency_ns) + instruction.transfer
        ends[number] = mover
