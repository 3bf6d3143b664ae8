"""Where each buffer lives: in a result, on the stack, or in the call's workspace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.analysis.loops import loops_around
from irc.backends.cpu.program import ALIGNMENT
from irc.dialects.affine import AllocOp, LoopKind
from irc.dialects.elements import Array, array_of, bytes_of, is_dynamic

_LARGEST_STACK_BUFFER = 4 * 1024
_STACK_BUDGET = 128 * 1024


@dataclass
class Arena:
    """A buffer with a `?` has only its descriptor here."""

    offsets: dict[SSAValue, int] = field(default_factory=dict)
    size: int = 0

    def add(self, buffer: SSAValue) -> None:
        self.offsets[buffer] = self.size
        size = ALIGNMENT if is_dynamic(buffer.type) else bytes_of(buffer.type)
        self.size += -(-size // ALIGNMENT) * ALIGNMENT

    @property
    def descriptors(self) -> tuple[int, ...]:
        return tuple(at for buffer, at in self.offsets.items() if is_dynamic(buffer.type))


class Storage:
    """`slots` numbers the buffers whose addresses the caller passes, as `Program` describes."""

    def __init__(self, function: FuncOp, results: Sequence[SSAValue]) -> None:
        arguments = function.body.block.args
        self.slots: dict[SSAValue, int] = {value: value.index for value in arguments}
        for slot, value in enumerate(results, len(arguments)):
            if is_buffer(value):
                self.slots[root_of(value)] = slot
        values = [*arguments, *(result for op in function.walk() for result in op.results)]
        self.is_dynamic = any(is_dynamic(value.type) for value in values)
        self.constants: list[Array] = []
        self.stack, self.shared, self.per_worker = Arena(), Arena(), Arena()
        for op in function.walk():
            if isinstance(op, arith.ConstantOp) and is_buffer(op.result):
                self.slots[op.result] = len(arguments) + len(results) + len(self.constants)
                self.constants.append(array_of(op.value))
            elif isinstance(op, AllocOp) and op.result not in self.slots:
                self._arena_for(op).add(op.result)

    def is_on_heap(self, op: AllocOp) -> bool:
        """Whether the buffer is reached through a descriptor."""
        return is_dynamic(op.result.type) or (self.is_dynamic and op.result in self.slots)

    def _arena_for(self, op: AllocOp) -> Arena:
        if not is_dynamic(op.result.type):
            size = bytes_of(op.result.type)
            if size <= _LARGEST_STACK_BUFFER and self.stack.size + size <= _STACK_BUDGET:
                return self.stack
        return self.per_worker if is_in_task(op) else self.shared


def is_in_task(op: Operation) -> bool:
    return any(loop.kind is LoopKind.PARALLEL for loop in loops_around(op))
