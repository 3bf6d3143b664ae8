"""What a launch may ask of a GPU, and where its threads all do the same."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
from xdsl.dialects.func import CallOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of, space_of
from irc.analysis.loops import ancestors, is_defined_in
from irc.dialects.affine import AllocOp, ForOp, IfOp, LoadLike
from irc.dialects.building import error_at, ops_in, ops_of, position_of
from irc.dialects.elements import Array, bytes_of, is_dynamic
from irc.dialects.gpu import AXES, SHARED, BarrierOp, LaunchOp, ShuffleOp
from irc.errors import note
from irc.targets import gpu


def is_shared(buffer: SSAValue) -> bool:
    return space_of(root_of(buffer)) == SHARED


def is_private(buffer: SSAValue, launch: LaunchOp) -> bool:
    """Whether each thread has its own copy of `buffer`."""
    return is_defined_in(root_of(buffer), launch) and not is_shared(buffer)


def shared_buffers(scope: Operation) -> list[SSAValue]:
    return [op.result for op in ops_of(scope, AllocOp) if is_shared(op.result)]


def aligned_bytes(buffers: Iterable[SSAValue]) -> int:
    return sum(-(-bytes_of(b.type) // gpu.WIDEST_ACCESS) * gpu.WIDEST_ACCESS for b in buffers)


def private_bytes(scope: Operation) -> int:
    """The most that one thread's own buffers take at once, each until its block ends."""
    most = 0
    for block in (block for region in scope.regions for block in region.blocks):
        own = (op.result for op in block.ops if isinstance(op, AllocOp))
        inner = max(map(private_bytes, block.ops), default=0)
        most = max(most, inner + sum(bytes_of(b.type) for b in own if not is_shared(b)))
    return most


def check_launch(launch: LaunchOp) -> None:
    check_geometry(launch, [*launch.blocks.values()], [*launch.threads.values()])
    for op in ops_in(launch):
        if isinstance(op, CallOp) or (isinstance(op, ForOp) and op.kind.gpu_axis):
            raise error_at(op, "a launch holds no calls and no bound loops")
        if isinstance(op, AllocOp) and is_dynamic(op.result.type):
            raise error_at(op, "a buffer in a launch has a static shape")
    check_memory(launch, shared=True)
    check_memory(launch, shared=False)
    varying = thread_values(launch)
    for op in ops_of(launch, BarrierOp, ShuffleOp):
        if cause := divergence(op, varying):
            reason = note("this differs between threads", position_of(cause))
            raise error_at(op, f"some threads of the block may not reach '{op.name}'", reason)


def check_geometry(op: Operation, blocks: Sequence[int], threads: Sequence[int]) -> None:
    asked = [(prod(threads), gpu.MAX_THREADS_IN_BLOCK, "threads in a block")]
    for counts, limits, what in (
        (threads, gpu.MAX_THREADS_ALONG, "threads along threadIdx"),
        (blocks, gpu.MAX_BLOCKS_ALONG, "blocks along blockIdx"),
    ):
        asked += zip(counts, limits, (f"{what}.{axis}" for axis in AXES), strict=False)
    for amount, limit, what in asked:
        if amount > limit:
            raise error_at(op, f"the kernel asks for {amount} {what}, over the limit of {limit}")


def thread_indices(launch: LaunchOp) -> dict[Any, Array]:
    """The value of each of the threads' variables, in every thread of a block in turn."""
    axes, counts = zip(*reversed(launch.threads.items()), strict=True)
    return dict(zip(axes, np.unravel_index(np.arange(launch.block_size), counts), strict=True))


def thread_values(launch: LaunchOp) -> set[SSAValue]:
    """The values that may differ between the threads of a block."""
    varying: set[SSAValue] = {axis for axis, count in launch.threads.items() if count > 1}
    for op in ops_in(launch):
        is_own = isinstance(op, LoadLike) and is_private(op.buffer, launch)
        if is_own or not varying.isdisjoint(op.operands):
            varying.update([op.variable] if isinstance(op, ForOp) else op.results)
    return varying


def divergence(op: Operation, varying: set[SSAValue]) -> Operation | None:
    """A loop or a branch around `op` in which threads may go different ways."""
    control = (outer for outer in ancestors(op) if isinstance(outer, ForOp | IfOp))
    return next((outer for outer in control if not varying.isdisjoint(outer.operands)), None)


def check_memory(kernel: Operation, shared: bool) -> None:
    """Checks the block's buffers, or else those of one thread."""
    allocs = (op for op in ops_of(kernel, AllocOp) if not op.operands)
    buffers = {op.result: op for op in allocs if is_shared(op.result) == shared}
    limit = gpu.MAX_SHARED_BYTES if shared else gpu.MAX_LOCAL_BYTES
    if (total := aligned_bytes(buffers)) > limit:
        what = "shared memory" if shared else "local memory in each thread"
        parts = (
            note(f"{buffer.type} takes {bytes_of(buffer.type)} bytes", position_of(op))
            for buffer, op in buffers.items()
        )
        message = f"the kernel asks for {total} bytes of {what}, over the limit of {limit}"
        raise error_at(kernel, message, *parts)
