"""The choices that every kind of kernel makes: its grid, its block and its vectors."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from irc.analysis.bindings import kernel_around
from irc.analysis.buffers import accesses_in
from irc.analysis.loops import is_defined_in, most_trips
from irc.analysis.transfers import most_lanes, run_width
from irc.dialects.elements import bytes_of
from irc.dialects.gpu import AXES, WARP
from irc.schedule.lookup import find_loop
from irc.schedule.recorder import StageRecorder
from irc.targets.gpu import MAX_BLOCKS_ALONG, Gpu

BLOCK_THREADS = 256


def bind_grid(steps: StageRecorder, loops: Sequence[str]) -> None:
    """Each loop gets an axis, the last one x. If they are too many or too long, all share x."""
    trips = [most_trips(find_loop(steps.stage, loop)) for loop in reversed(loops)]
    fits = all(n <= most for n, most in zip(trips, MAX_BLOCKS_ALONG, strict=False))
    axes = AXES[: len(loops)][::-1] if fits and len(loops) <= len(AXES) else "x" * len(loops)
    for loop, axis in zip(loops, axes, strict=True):
        steps.do("bind", loop, f"blockIdx.{axis}")


def vector_width(steps: StageRecorder, loop: str) -> int:
    """The longest runs of `loop` that are one aligned access to each of the largest buffers.

    The block's own buffers will lay several rows end to end, so there the runs must fill a row.
    """
    target, kernel = find_loop(steps.stage, loop), kernel_around(steps.stage)
    variable, length = target.variable, int(most_trips(target))
    moving = [access for access in accesses_in(steps.stage) if variable in access.operands]
    largest = max((bytes_of(access.source.type) for access in moving), default=0)
    main = (access for access in moving if 8 * bytes_of(access.source.type) > largest)
    width = min((run_width(access, variable) for access in main), default=1)
    inner = [access for access in moving if access.indices and is_defined_in(access.source, kernel)]
    return gcd(width, length, most_lanes(inner)) if inner else width


def block_size(threads: int, gpu: Gpu) -> int:
    """Smaller blocks spread a small kernel over more multiprocessors."""
    size = BLOCK_THREADS
    while size > 2 * WARP and threads < size * gpu.multiprocessors:
        size //= 2
    return size


def fills(threads: int, gpu: Gpu) -> bool:
    """Whether this many threads are enough to hide the latency of memory."""
    return threads >= gpu.multiprocessors * gpu.resident_threads // 4
