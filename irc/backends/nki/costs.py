"""What one NKI instruction costs. The simulator and the scheduler share these formulas.

A count of `elements` is for one partition. Cycles are those that AWS documents, with no overhead.
"""

from __future__ import annotations

from irc.targets.trainium import Engine, Trainium

SHORTEST = 64
"""The cycles between two instructions on one engine, however short they are."""
WIDEST_FAST_STRIDE = 16
"""An innermost stride of more bytes halves the rate at which an engine reads or writes."""


def nanoseconds(machine: Trainium, engine: Engine, cycles: float) -> float:
    """How long an instruction holds its engine, with the overhead of its kind."""
    overheads = machine.overheads
    overhead = overheads.matmul_cycles if engine == "tensor" else overheads.lane_cycles
    return (cycles + overhead) / machine.gigahertz(engine)


def matmul_nanoseconds(machine: Trainium, stationary: int, moving: int, wide: bool) -> float:
    """For operands of so many columns. Those in f32, which are `wide`, take four passes."""
    passes = 4 if wide else 1
    return passes * nanoseconds(machine, "tensor", max(min(SHORTEST, stationary), moving))


def transpose_nanoseconds(machine: Trainium, partitions: int, elements: int) -> float:
    """On the tensor engine."""
    return nanoseconds(machine, "tensor", max(partitions, min(SHORTEST, elements)))


def stream_nanoseconds(machine: Trainium, engine: Engine, elements: int, each: float = 1) -> float:
    """For an instruction that takes `each` cycles for an element."""
    return nanoseconds(machine, engine, max(SHORTEST, elements * each))


def dma_issue_nanoseconds(machine: Trainium, partitions: int) -> float:
    """How long a DMA keeps the next from being issued."""
    least, most = machine.overheads.dma_issue_ns, machine.overheads.dma_full_issue_ns
    return least + (most - least) * partitions / machine.partitions


def dma_transfer_nanoseconds(machine: Trainium, partitions: int, size: int, runs: int) -> float:
    """To move `size` bytes in so many contiguous `runs`. Each DMA engine has its own partitions."""
    bandwidth = max(
        machine.dma_engine_bandwidth, machine.dma_bandwidth * partitions / machine.partitions
    )
    return (size + runs * machine.overheads.dma_run_bytes) / bandwidth
