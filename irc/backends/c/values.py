"""What each SSA value is called, and which are written out where they are used."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from irc.backends.c.expressions import Expression, cast, listed, simple
from irc.backends.c.writer import Writer
from irc.dialects.indexed import IndexedOp

Lanes = Sequence[Expression]
"""The elements of a vector in row-major order. A scalar has one."""

_LONGEST_FOLDED = 64


class Values:
    """A short value with one use is folded into it, unless memory may change on the way."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._lanes: dict[SSAValue, Lanes] = {}
        self._unread: dict[SSAValue, str] = {}
        """The folded values that read memory and have yet to be used, with their types."""

    def define(self, value: SSAValue, lanes: Lanes, type: str) -> None:
        is_short = all(len(lane.text) <= _LONGEST_FOLDED for lane in lanes)
        if not (is_short and _has_one_plain_use(value)):
            lanes = self.named(lanes, type, value.name_hint)
        elif any(lane.reads for lane in lanes):
            self._unread[value] = type
        self._lanes[value] = lanes

    def take(self, value: SSAValue) -> Lanes:
        self._unread.pop(value, None)
        return self._lanes[value]

    def scalar(self, value: SSAValue) -> Expression:
        return self.take(value)[0]

    def settle(self) -> None:
        """Reads now what is yet to be read. It goes before anything that may write."""
        for value, type in list(self._unread.items()):
            self._lanes[value] = self.named(self.take(value), type, value.name_hint)

    def named(self, lanes: Lanes, type: str, hint: str | None = None) -> Lanes:
        """The lanes in a variable, unless they are as cheap as one."""
        if all(lane.is_simple for lane in lanes):
            return lanes
        name = self._writer.name(hint)
        if len(lanes) == 1:
            self._writer.line(f"const {type} {name} = {lanes[0]};")
            return [simple(name, type)]
        items = listed(cast(type, lane) for lane in lanes)
        self._writer.line(f"const {type} {name}[{len(lanes)}] = {{{items}}};")
        return [simple(f"{name}[{number}]", type) for number in range(len(lanes))]


def _has_one_plain_use(value: SSAValue) -> bool:
    """Whether it has one use, in its own block and not in a subscript."""
    use, owner = value.get_unique_use(), value.owner
    if use is None or not isinstance(owner, Operation) or use.operation.parent is not owner.parent:
        return False
    return not isinstance(use.operation, IndexedOp) or use.index < use.operation.FIXED_OPERANDS
