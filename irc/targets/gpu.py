"""What the scheduler and the checks know about a GPU."""

from __future__ import annotations

from dataclasses import dataclass

from irc.errors import Error, suggestion

MAX_THREADS_IN_BLOCK = 1024
MAX_THREADS_ALONG = (1024, 1024, 64)
MAX_BLOCKS_ALONG = (2**31 - 1, 65535, 65535)
MAX_SHARED_BYTES = 48 * 1024
"""What a kernel may declare on every architecture, with no request at its launch."""
MAX_LOCAL_BYTES = 512 * 1024

BANKS, BANK_BYTES = 32, 4
WIDEST_ACCESS = 16
"""The bytes that one thread can load or store at once. Every buffer is aligned to this."""


@dataclass(frozen=True)
class Gpu:
    """The best-known card of an architecture. Rates are for one multiprocessor and one cycle."""

    name: str
    multiprocessors: int
    fma_lanes: int
    resident_threads: int
    shared_bytes: int
    memory_bandwidth: float
    cache_bandwidth: float
    """Bytes from DRAM, and from the L2 cache."""
    registers: int = 64 * 1024
    memory_latency: int = 500


GPUS = {
    gpu.name: gpu
    for gpu in (
        Gpu("sm_75", 40, 64, 1024, 64 * 1024, 5, 20),  # T4
        Gpu("sm_80", 108, 64, 2048, 164 * 1024, 10, 32),  # A100
        Gpu("sm_90", 132, 128, 2048, 228 * 1024, 13, 28),  # H100
    )
}
DEFAULT_GPU = "sm_90"


def nearest_gpu(architecture: int) -> Gpu:
    """The latest that is no later than a device's architecture, such as 86, or else the first."""
    first, *others = GPUS.values()
    return [first, *(gpu for gpu in others if int(gpu.name[3:]) <= architecture)][-1]


def gpu_target(name: str | None = None) -> Gpu:
    name = DEFAULT_GPU if name is None else name
    if name not in GPUS:
        raise Error(f"unknown GPU '{name}', expected {', '.join(GPUS)}{suggestion(name, GPUS)}")
    return GPUS[name]
