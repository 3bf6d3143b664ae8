"""When a buffer's contents matter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import ALIASING_OPS, is_buffer
from irc.dialects.affine import DimOp


class Lifetime(NamedTuple):
    """The numbers of the first and the last op, in program order."""

    first: int
    last: int

    def distance_to(self, other: Lifetime) -> int:
        """It is positive unless the two overlap."""
        return max(self.first - other.last, other.first - self.last)


class Liveness:
    """Numbers the ops of a function. Values whose lifetimes are apart may share memory."""

    def __init__(self, function: Operation) -> None:
        self._spans: dict[Operation, Lifetime] = {}
        self._number(function, 0)

    def of_op(self, op: Operation) -> Lifetime:
        return self._spans[op]

    def of_buffer(self, buffer: SSAValue) -> Lifetime:
        """From the first statement of its block that uses it, through any view, to the last.

        A statement counts as a whole, so what a loop uses from outside lives through all of it.
        """
        allocation = buffer.owner
        assert isinstance(allocation, Operation) and allocation.parent is not None
        statements = map(allocation.parent.find_ancestor_op_in_block, _users(buffer))
        spans = [self._spans[op] for op in statements if op] or [self._spans[allocation]]
        return Lifetime(min(span.first for span in spans), max(span.last for span in spans))

    def _number(self, op: Operation, first: int) -> int:
        last = first
        for region in op.regions:
            for block in region.blocks:
                for inner in block.ops:
                    last = self._number(inner, last + 1)
        self._spans[op] = Lifetime(first, last)
        return last


def _users(buffer: SSAValue) -> Iterator[Operation]:
    """Any op that takes a buffer may give it back."""
    pending, seen = [buffer], set[Operation]()
    while pending:
        for user in {use.operation for use in pending.pop().uses} - seen:
            seen.add(user)
            pending += filter(is_buffer, user.results)
            if not isinstance(user, (*ALIASING_OPS, DimOp)):
                yield user
