"""Where each buffer lives: in a result, on the stack, or in the call's workspace."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.liveness import Liveness
from irc.analysis.loops import loops_around
from irc.backends.arena import Arena, Request, pack
from irc.backends.cpu.program import ALIGNMENT
from irc.backends.slots import slots_of
from irc.dialects.affine import AllocOp, ForOp, LoopKind
from irc.dialects.building import ops_in
from irc.dialects.elements import bytes_of, is_dynamic
from irc.targets.cpu import LARGEST_STACK_BUFFER, STACK_BUDGET


class Storage:
    """`slots` numbers the buffers whose addresses the caller passes, as `Program` describes.

    Each arena has a place for each call too, which holds that of the kernel.
    """

    def __init__(self, function: FuncOp, kernels: Mapping[CallOp, Storage] = {}) -> None:
        self.slots, self.constants = slots_of(function)
        ops = list(ops_in(function))
        values = [*function.args, *(result for op in ops for result in op.results)]
        self.is_dynamic = any(is_dynamic(value.type) for value in values)
        allocations = [op for op in ops if isinstance(op, AllocOp) and op.result not in self.slots]
        self.stack = _on_stack(allocations)

        liveness = Liveness(function)
        shared: dict[Hashable, Request] = {
            call: Request(kernel.shared.size, liveness.of_op(call))
            for call, kernel in kernels.items()
        }
        per_worker: dict[Hashable, Request] = {}
        for op in (op for op in allocations if op.result not in self.stack):
            requests, buffer = per_worker if is_in_task(op) else shared, op.result
            # A buffer with a `?` has only its descriptor here, which lasts from call to call.
            requests[buffer] = (
                Request(ALIGNMENT, liveness.of_op(function))
                if is_dynamic(buffer.type)
                else Request(bytes_of(buffer.type), liveness.of_buffer(buffer))
            )
        per_worker |= {
            call: Request(kernel.per_worker.size, liveness.of_op(call))
            for call, kernel in kernels.items()
        }
        self.shared: Arena = pack(shared, ALIGNMENT)
        self.per_worker: Arena = pack(per_worker, ALIGNMENT)

    def is_on_heap(self, op: AllocOp) -> bool:
        """Whether the buffer is reached through a descriptor."""
        return is_dynamic(op.result.type) or (self.is_dynamic and op.result in self.slots)


def descriptors_in(arena: Arena) -> tuple[int, ...]:
    buffers = (key for key in arena.places if isinstance(key, SSAValue))
    return tuple(arena.places[buffer].start for buffer in buffers if is_dynamic(buffer.type))


def is_in_task(op: Operation) -> bool:
    return _task_of(op) is not None


def _task_of(op: Operation) -> ForOp | None:
    return next((loop for loop in loops_around(op) if loop.kind is LoopKind.PARALLEL), None)


def _on_stack(allocations: list[AllocOp]) -> set[SSAValue]:
    chosen: set[SSAValue] = set()
    taken: Counter[ForOp | None] = Counter()
    for op in (op for op in allocations if not is_dynamic(op.result.type)):
        size, frame = bytes_of(op.result.type), _task_of(op)
        if size <= LARGEST_STACK_BUFFER and taken[frame] + size <= STACK_BUDGET:
            taken[frame] += size
            chosen.add(op.result)
    return chosen
